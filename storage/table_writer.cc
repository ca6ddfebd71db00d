#include "storage/table_writer.h"

#include <fmt/core.h>
#include <rocksdb/sst_file_writer.h>

#include "storage/budget.h"
#include "storage/database_state.h"

namespace nearstone::storage {

struct TableWriter::Output {
  rocksdb::SstFileWriter file;
  std::uint64_t bytes = 0;
};

TableWriter::TableWriter(Database& database, Column column, std::size_t memory,
                         TableOptions options)
    : database_(&database),
      column_(column),
      file_limit_(memory * (data_per_index_byte / 2)),
      options_(options) {}

TableWriter::~TableWriter() = default;

void TableWriter::put(Bytes key, Bytes value) {
  const Database::State& state = *database_->state_;
  if (!output_) {
    rocksdb::EnvOptions file_options(state.options);
    file_options.bytes_per_sync = 8 * mib;  // The disk works while we do, not only at the end.
    rocksdb::Options options = state.options;
    // At 100, RocksDB would never end a block early.
    if (options_.is_uneven)
      change_tables(options, [](auto& table) { table.block_size_deviation = 99; });
    // NOLINTNEXTLINE(modernize-make-unique): the writer cannot be moved into an aggregate.
    output_.reset(new Output{{file_options, options, state.handle(column_),
                              /*invalidate_page_cache=*/false}});
    files_.push_back(state.path / fmt::format("{}-{}-{}.load", name_of(column_),
                                              options_.first_page, files_.size()));
    state.check(output_->file.Open(files_.back()), "write");
  }
  state.check(output_->file.Put(key, value), "write");
  ++size_.pages;
  size_.bytes += value.size();
  size_.largest = std::max<std::uint64_t>(size_.largest, value.size());
  output_->bytes += key.size() + value.size();
  if (output_->bytes >= file_limit_) close();
}

std::uint32_t TableWriter::append(Bytes page) {
  const auto number = static_cast<std::uint32_t>(options_.first_page + size_.pages);
  put(BigEndian(number).bytes(), page);
  return number;
}

void TableWriter::close() {
  if (!output_) return;
  database_->state_->check(output_->file.Finish(), "write");
  output_.reset();
}

ColumnSize TableWriter::finish() {
  close();
  if (!files_.empty()) {
    const Database::State& state = *database_->state_;
    rocksdb::IngestExternalFileOptions options;
    options.move_files = true;
    options.write_global_seqno = false;
    state.check(state.db->IngestExternalFile(state.handle(column_), files_, options), "write");
    // RocksDB overlooks a failure to read a file's first or last key, and then hides its entries.
    state.check_reads("write");
  }
  return size_;
}

}  // namespace nearstone::storage
