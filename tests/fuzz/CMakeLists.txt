# The program of `tools/dev fuzz`. Only the parsers are compiled again, with instruments. Their
# objects stand before the ordinary libraries, from which the linker then takes just the rest.

nearstone_require(simdjson libsimdjson-dev)
nearstone_require(TBB libtbb-dev)

set(parsers
  lib/attributes/encoder.cc lib/attributes/evaluator.cc lib/attributes/filter.cc
  lib/attributes/keys.cc lib/attributes/lexer.cc lib/attributes/parser.cc lib/attributes/record.cc
  lib/attributes/timestamps.cc
  storage/id_table.cc storage/journal.cc storage/meta.cc storage/pages.cc storage/patch.cc
  storage/posting_pages.cc storage/table_pages.cc storage/tree_pages.cc
  tools/cli/input/array_reader.cc tools/cli/input/batch.cc tools/cli/input/dates.cc
  tools/cli/input/npy_reader.cc tools/cli/input/vecs_reader.cc)
list(TRANSFORM parsers PREPEND ${PROJECT_SOURCE_DIR}/)
add_library(nearstone_fuzzed OBJECT EXCLUDE_FROM_ALL ${parsers})
target_include_directories(nearstone_fuzzed PUBLIC ${PROJECT_SOURCE_DIR}/tools/cli)
target_include_directories(nearstone_fuzzed SYSTEM PRIVATE
  $<TARGET_PROPERTY:nearstone_storage,INCLUDE_DIRECTORIES>)
target_link_libraries(nearstone_fuzzed PUBLIC nearstone_mapping nearstone_storage)
# Or clang-tidy would check each of them twice.
set_target_properties(nearstone_fuzzed PROPERTIES EXPORT_COMPILE_COMMANDS OFF)

add_library(nearstone_command_parts STATIC EXCLUDE_FROM_ALL $<TARGET_OBJECTS:nearstone_command>)
target_link_libraries(nearstone_command_parts PRIVATE
  nearstone_mapping icu::icu libcsv::libcsv simdjson::simdjson TBB::tbb zlib::zlib)

add_executable(nearstone_fuzz EXCLUDE_FROM_ALL
  arrays.cc attributes.cc main.cc meta.cc pages.cc patches.cc specimens.cc timestamps.cc)
target_link_libraries(nearstone_fuzz PRIVATE
  nearstone_fuzzed nearstone_command_parts nearstone_model)
set_target_properties(nearstone_fuzzed nearstone_fuzz PROPERTIES
  CXX_COMPILER_LAUNCHER ${CMAKE_CURRENT_SOURCE_DIR}/with-clang
  CXX_LINKER_LAUNCHER ${CMAKE_CURRENT_SOURCE_DIR}/with-clang)
