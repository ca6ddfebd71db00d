#include "lib/maintain/backup.h"

#include "lib/query/workers.h"
#include "storage/budget.h"
#include "storage/table_writer.h"

namespace nearstone::maintain {

using storage::Column;

void copy_entries(const storage::Database& from, const std::filesystem::path& generation,
                  std::size_t memory, const ProgressCallback& progress) {
  const bool of_documents = is_document(storage::read_meta(from).value_type);
  const std::uint64_t total = storage::Listing(from.path()).bytes;
  storage::Database to(generation,
                       {.access = storage::Access::create, .cache_bytes = storage::mib});
  std::uint64_t done = 0;
  std::uint64_t reported = 0;
  for (std::size_t i = 0; i < storage::column_names.size(); ++i) {
    const auto column = static_cast<Column>(i);
    storage::TableWriter table(
        to, column, memory / 100,
        {.is_uneven = of_documents && (column == Column::items || column == Column::originals)});
    from.scan(column, {}, [&](storage::Bytes key, storage::Bytes value) {
      if (done >= reported) {
        query::report(progress, {"copying", done, std::max(done, total)});
        reported = done + 4 * storage::mib;
      }
      table.put(key, value);
      done += key.size() + value.size();
      return true;
    });
    table.finish();
  }
}

}  // namespace nearstone::maintain
