nearstone_require(Catch2 catch2)
nearstone_require(hwy libhwy-dev)

add_executable(nearstone_tests
  lib/box_test.cc lib/brute_force_test.cc lib/builder_test.cc lib/damage_test.cc
  lib/edge_cases_test.cc lib/kdtree_cost_test.cc lib/kdtree_recall_test.cc
  lib/kdtree_storage_test.cc lib/kernels_test.cc lib/metrics_test.cc lib/names_test.cc
  lib/recall_test.cc lib/search_test.cc lib/settings_test.cc lib/streaming_test.cc
  storage/page_store_test.cc storage/spool_test.cc storage/tree_pages_test.cc
  support/judge.cc support/shapes.cc support/support.cc)
target_compile_definitions(nearstone_tests PRIVATE NEARSTONE_CATCH_MAJOR=${Catch2_VERSION_MAJOR})
target_link_libraries(nearstone_tests PRIVATE nearstone nearstone_storage hwy::hwy Catch2::Catch2WithMain)
set_source_files_properties(lib/kernels_test.cc PROPERTIES
  COMPILE_DEFINITIONS "${NEARSTONE_HIGHWAY_DEFINITIONS}")
# The tests spend their time in the library, and compile several times faster so.
target_compile_options(nearstone_tests PRIVATE -O1)

include(Catch)
catch_discover_tests(nearstone_tests)
