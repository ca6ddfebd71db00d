nearstone_require(RocksDB librocksdb-dev)
nearstone_require(FlatBuffers "libflatbuffers-dev flatbuffers-compiler" NAMES FlatBuffers flatbuffers)
nearstone_require_files(uring liburing-dev liburing.h uring)
nearstone_require_files(xxhash libxxhash-dev xxhash.h "")
nearstone_require(hwy libhwy-dev)
find_package(Threads REQUIRED)

# Generated headers assert the exact FlatBuffers version, so they are made at build time.
set(generated ${CMAKE_CURRENT_BINARY_DIR}/generated)
foreach(schema meta pages posting_pages table_pages tree_pages)
  add_custom_command(
    OUTPUT ${generated}/${schema}_generated.h
    COMMAND flatbuffers::flatc --cpp --gen-object-api -o ${generated}
            ${CMAKE_CURRENT_SOURCE_DIR}/${schema}.fbs
    DEPENDS ${schema}.fbs)
endforeach()

get_target_property(flatbuffers_headers flatbuffers::flatbuffers INTERFACE_INCLUDE_DIRECTORIES)
add_library(nearstone_storage STATIC
  budget.cc database.cc database_state.cc environment.cc file.cc folder.cc fork_guard.cc id_table.cc
  journal.cc log_check.cc meta.cc page_cache.cc page_caches.cc page_store.cc pages.cc
  parallel_reads.cc patch.cc posting_pages.cc region.cc sorter.cc spool.cc table_pages.cc
  table_writer.cc transaction.cc tree_pages.cc write_guard.cc
  ${generated}/meta_generated.h ${generated}/pages_generated.h ${generated}/posting_pages_generated.h
  ${generated}/table_pages_generated.h ${generated}/tree_pages_generated.h)
target_include_directories(nearstone_storage PUBLIC ${PROJECT_SOURCE_DIR} ${PROJECT_SOURCE_DIR}/lib/include)
target_include_directories(nearstone_storage SYSTEM PRIVATE ${generated} ${flatbuffers_headers})
target_link_libraries(nearstone_storage
  PUBLIC fmt::fmt hwy::hwy hwy::hwy_contrib Threads::Threads xxhash::xxhash
  PRIVATE $<IF:$<TARGET_EXISTS:RocksDB::rocksdb-shared>,RocksDB::rocksdb-shared,RocksDB::rocksdb>
          uring::uring)
