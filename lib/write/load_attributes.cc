// The bulk load of the attributes and their postings.

#include "lib/attributes/keys.h"
#include "lib/attributes/reading.h"
#include "lib/write/load.h"

namespace nearstone::write {
namespace {

using storage::Bytes;
using storage::chunk_rows;
using storage::Column;
using storage::Posting;
using storage::Spool;

// Takes the records by row, and writes the pages of each chunk once it is complete.
class PostingWriter {
 public:
  explicit PostingWriter(Load& load)
      : load_(&load),
        table_(load.database, Column::postings, load.plan.table),
        records_(load.database.path(), load.plan.sorter) {}

  void add(std::uint32_t row, Bytes record) {
    if (row / chunk_rows != chunk_) write_chunk();
    chunk_ = row / chunk_rows;
    records_.append(storage::bytes_of(&row, 1), record);
  }

  void finish() {
    write_chunk();
    load_->finish_table(Column::postings, table_);
    load_->meta.directory = std::make_shared<storage::Directory>(std::move(directory_));
  }

 private:
  using Lists = std::vector<std::vector<Posting>>;

  // Those of the fields from `first` on, as many as fit.
  Lists gather(std::size_t first) {
    Lists lists(load_->meta.schema->fields.size() - first);
    const std::size_t most = load_->plan.sorter / sizeof(Posting);
    std::size_t held = 0;
    for (Spool::Reader reader(records_, load_->plan.pages); const auto entry = reader.next();) {
      const auto row = storage::load<std::uint32_t>(entry->data());
      attributes::for_each_field(entry->bytes().substr(sizeof row), [&](std::size_t field,
                                                                        attributes::Cell cell) {
        if (field - first >= lists.size() || lists[field - first].size() > storage::max_postings)
          return;
        held -= lists[field - first].size();
        attributes::add_postings(cell, row, true, lists[field - first]);
        held += lists[field - first].size();
        for (; held > most && lists.size() > 1; lists.pop_back()) held -= lists.back().size();
      });
    }
    return lists;
  }

  void write_chunk() {
    load_->report({"indexing attributes", std::uint64_t{chunk_} * chunk_rows, load_->meta.count});
    for (std::size_t field = 0;
         records_.count() > 0 && field < load_->meta.schema->fields.size();) {
      Lists lists = gather(field);
      std::vector<std::string> pages(lists.size());
      load_->workers.run(lists.size(), [&](std::size_t i, std::size_t /*worker*/) {
        if (lists[i].size() > storage::max_postings) {
          pages[i] = storage::overflowed_postings();
        } else if (!lists[i].empty()) {
          attributes::settle(lists[i]);
          pages[i] = *storage::edit_postings(storage::vacant_page, lists[i]);
        }
      });
      for (const std::string& page : pages) {
        if (!page.empty()) directory_.set(field, chunk_, table_.append(page));
        ++field;
      }
    }
    if (records_.spilled()) records_ = Spool(load_->database.path(), load_->plan.sorter);
    records_.clear();
  }

  Load* load_;
  storage::TableWriter table_;
  storage::Directory directory_;
  std::uint32_t chunk_ = 0;
  Spool records_;  // Of that chunk, each after its row.
};

}  // namespace

void load_attributes(Load& load, Spool records) {
  if (load.meta.schema->fields.empty()) return;
  storage::Sorter by_row(load.database.path(), load.plan.records / 2);
  Spool::Reader rows(load.rows_by_id, load.plan.pages);
  std::uint64_t done = 0;
  for (Spool::Reader reader(records, load.plan.pages); const auto record = reader.next();) {
    const Bytes row = rows.next()->bytes();
    if (!record->bytes().empty()) by_row.add(row, record->bytes());
    if (++done % 65536 == 0) load.tick();
  }

  storage::TableWriter table(load.database, Column::attributes, load.plan.table);
  const storage::Write spare = storage::schema_records(*load.meta.schema)[1];
  table.put(spare.key, spare.value);
  PostingWriter postings(load);
  by_row.drain([&](Bytes row, Bytes record) {
    table.put(row, record);
    postings.add(storage::from_big_endian<std::uint32_t>(row), attributes::without_owner(record));
  });
  table.finish();
  postings.finish();
}

}  // namespace nearstone::write
