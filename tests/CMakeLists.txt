nearstone_require(Catch2 catch2)
nearstone_require(hwy libhwy-dev)

# Attributes and filters with their right answers, for the stress tests too.
add_library(nearstone_oracle STATIC support/conditions.cc support/facts.cc)
target_include_directories(nearstone_oracle PUBLIC ${PROJECT_SOURCE_DIR})
target_link_libraries(nearstone_oracle PUBLIC nearstone::nearstone fmt::fmt)
target_compile_options(nearstone_oracle PRIVATE -O1)

add_executable(nearstone_tests
  lib/attribute_writes_test.cc lib/attributes_test.cc lib/filter_planning_test.cc
  lib/filter_test.cc lib/filtered_search_test.cc
  lib/bits_test.cc lib/box_test.cc lib/brute_force_test.cc lib/builder_test.cc lib/collision_test.cc
  lib/damage_test.cc lib/dedup_test.cc lib/edge_cases_test.cc lib/families_recall_test.cc
  lib/families_settings_test.cc lib/families_test.cc lib/handles_test.cc lib/hash_kernels_test.cc
  lib/hashed_set_test.cc lib/join_test.cc lib/kdtree_cost_test.cc lib/kdtree_recall_test.cc
  lib/kdtree_storage_test.cc lib/kernels_test.cc lib/maintenance_test.cc lib/metrics_test.cc
  lib/names_test.cc lib/recall_test.cc lib/search_test.cc lib/sets_test.cc lib/settings_test.cc
  lib/streaming_test.cc lib/text_test.cc lib/upkeep_test.cc lib/write_test.cc
  storage/page_store_test.cc storage/patch_test.cc storage/posting_pages_test.cc
  storage/spool_test.cc storage/table_pages_test.cc storage/tree_pages_test.cc
  support/dataset.cc support/filtered.cc support/judge.cc support/mirror.cc support/pairs.cc
  support/shapes.cc support/spaces.cc support/support.cc)
target_compile_definitions(nearstone_tests PRIVATE NEARSTONE_CATCH_MAJOR=${Catch2_VERSION_MAJOR})
target_link_libraries(nearstone_tests PRIVATE
  nearstone nearstone_oracle nearstone_storage hwy::hwy Catch2::Catch2WithMain)
set_source_files_properties(lib/hash_kernels_test.cc lib/kernels_test.cc PROPERTIES
  COMPILE_DEFINITIONS "${NEARSTONE_HIGHWAY_DEFINITIONS}")
# The tests spend their time in the library, and compile several times faster so.
target_compile_options(nearstone_tests PRIVATE -O1)

include(Catch)
catch_discover_tests(nearstone_tests)

add_subdirectory(stress)
if(TARGET nearstone_command)
  add_subdirectory(fuzz)
endif()
