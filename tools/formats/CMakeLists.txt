# What the command line and the Python module both write. It uses only the library's public headers.

nearstone_require_files(zlib zlib1g-dev zlib.h z)

add_library(nearstone_formats STATIC
  attribute_fields.cc draft_file.cc escape.cc export_file.cc file_format.cc item_json.cc
  item_writer.cc row_sorter.cc row_writer.cc value_writer.cc)
target_include_directories(nearstone_formats PUBLIC ..)
target_link_libraries(nearstone_formats PUBLIC nearstone::nearstone fmt::fmt
                      PRIVATE icu::icu zlib::zlib)
