nearstone_require(hwy libhwy-dev)
nearstone_require(TBB libtbb-dev)
nearstone_require(Eigen3 libeigen3-dev)
nearstone_require_files(icu libicu-dev unicode/ustring.h icuuc)

add_library(nearstone STATIC
  api/builder.cc api/handle.cc api/index.cc api/maintenance.cc api/names.cc api/requests.cc
  api/results.cc api/values.cc api/writing.cc
  attributes/encoder.cc attributes/evaluator.cc attributes/filter.cc attributes/keys.cc
  attributes/lexer.cc attributes/matches.cc attributes/parser.cc attributes/partial_matches.cc
  attributes/reading.cc attributes/record.cc attributes/timestamps.cc
  hashing/darts.cc hashing/design.cc hashing/hasher.cc hashing/odds.cc hashing/planner.cc
  hashing/probe_order.cc hashing/screen.cc hashing/search.cc hashing/table_walk.cc
  join/dedup.cc join/join.cc
  kdtree/branch.cc kdtree/cutter.cc kdtree/divider.cc kdtree/locate.cc kdtree/query_order.cc
  kdtree/regroup.cc kdtree/search.cc kdtree/space.cc kdtree/tracer.cc
  lsh/bucket_walk.cc lsh/clustering.cc lsh/encoding.cc lsh/filer.cc lsh/kmeans.cc lsh/query_point.cc
  lsh/router.cc lsh/scorer.cc lsh/search.cc lsh/space.cc lsh/tracer.cc
  maintain/backup.cc maintain/derived.cc maintain/postings_audit.cc maintain/rebuild.cc
  maintain/stored_items.cc maintain/verify.cc
  metric/bits.cc metric/box.cc metric/exact.cc metric/sphere.cc metric/values.cc
  query/answers.cc query/calibration.cc query/collector.cc query/delivery.cc query/dump.cc
  query/effort.cc query/engine.cc query/exact_scan.cc query/filtered_effort.cc query/overflow.cc
  query/planning.cc query/recall.cc query/recent_matches.cc query/resources.cc query/sample.cc
  query/shares.cc query/shown.cc query/stored_queries.cc query/workers.cc
  sets/faults.cc sets/hashed_set.cc sets/postings.cc sets/shingler.cc sets/tokens.cc
  simd/kernels.cc
  update/attribute_editor.cc update/bucket_editor.cc update/chores.cc update/retraining.cc
  update/router_editor.cc update/table_editor.cc update/tree_editor.cc update/updater.cc
  update/writer.cc
  write/build.cc write/change.cc write/input.cc write/list_writer.cc write/load.cc
  write/load_attributes.cc write/load_buckets.cc write/load_tables.cc write/load_tree.cc
  write/partition.cc write/settings.cc write/table_filler.cc write/tables.cc)
add_library(nearstone::nearstone ALIAS nearstone)
target_compile_features(nearstone PUBLIC cxx_std_20)
target_compile_definitions(nearstone PRIVATE NEARSTONE_VERSION="${PROJECT_VERSION}")
target_include_directories(nearstone PUBLIC include)
target_link_libraries(nearstone PRIVATE nearstone_storage hwy::hwy TBB::tbb Eigen3::Eigen icu::icu)
# No code reads errno after a square root, and without this each one is a branch.
target_compile_options(nearstone PRIVATE -fno-math-errno)

# The kernels need vectors of 16 to 64 bytes whose size is known when compiling, so SVE and RVV
# give way to NEON and to the emulated target. Highway avoids that one under GCC for faults of the
# vectoriser, which is therefore off; the tests check every target.
set(NEARSTONE_HIGHWAY_DEFINITIONS HWY_WANT_AVX3_DL HWY_BROKEN_EMU128=0
    "HWY_DISABLED_TARGETS=(HWY_SVE|HWY_SVE2|HWY_SVE_256|HWY_SVE2_128|HWY_RVV)" CACHE INTERNAL "")
set_source_files_properties(simd/kernels.cc PROPERTIES
  COMPILE_DEFINITIONS "${NEARSTONE_HIGHWAY_DEFINITIONS}" COMPILE_OPTIONS -fno-tree-vectorize)
