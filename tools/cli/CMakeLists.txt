# The nearstone command. It uses only the library's public headers.

nearstone_require(CLI11 libcli11-dev)
nearstone_require(FastFloat libfast-float-dev)
nearstone_require(simdjson libsimdjson-dev)
nearstone_require(TBB libtbb-dev)
nearstone_require_files(libcsv libcsv-dev csv.h csv)

add_executable(nearstone_command
  commands/box.cc
  commands/build.cc
  commands/change.cc
  commands/common.cc
  commands/dump.cc
  commands/export.cc
  commands/get.cc
  commands/info.cc
  commands/loading.cc
  commands/maintenance.cc
  commands/memory_part.cc
  commands/mistakes.cc
  commands/pairs.cc
  commands/recall.cc
  commands/row_query.cc
  commands/search.cc
  commands/shown.cc
  declare_reading.cc
  declare_writing.cc
  input/array_reader.cc
  input/attribute_columns.cc
  input/attribute_file.cc
  input/attribute_sample.cc
  input/batch.cc
  input/bits.cc
  input/byte_source.cc
  input/cell_values.cc
  input/column.cc
  input/csv_rows.cc
  input/dates.cc
  input/declare_options.cc
  input/decoder.cc
  input/folder_reader.cc
  input/folder_walk.cc
  input/formats.cc
  input/formatted_number.cc
  input/id_file.cc
  input/inputs.cc
  input/json_lines_reader.cc
  input/json_object.cc
  input/line_reader.cc
  input/npy_reader.cc
  input/numbers.cc
  input/parallel_reader.cc
  input/reading_room.cc
  input/record_reader.cc
  input/row_sample.cc
  input/schema.cc
  input/string_list.cc
  input/table_layout.cc
  input/table_reader.cc
  input/text_reader.cc
  input/token_parser.cc
  input/typed_query.cc
  input/vecs_reader.cc
  interrupt.cc
  main.cc
  option_values.cc
  output/filter_pointer.cc
  output/progress_bar.cc
  output/streams.cc
  request.cc
  words.cc
)
target_include_directories(nearstone_command PRIVATE .)
target_link_libraries(nearstone_command PRIVATE
  nearstone_mapping CLI11::CLI11 FastFloat::fast_float icu::icu libcsv::libcsv
  simdjson::simdjson TBB::tbb zlib::zlib)
set_target_properties(nearstone_command PROPERTIES
  OUTPUT_NAME nearstone RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR})

include(GNUInstallDirs)
install(TARGETS nearstone_command)
