#include "lib/update/bucket_editor.h"

#include <algorithm>

#include "lib/lsh/filer.h"

namespace nearstone::update {
namespace {

using storage::Bytes;
using storage::Column;
using storage::List;
using storage::nowhere;
using storage::Record;

constexpr std::size_t items_per_task = 64;

class BucketEditor {
 public:
  explicit BucketEditor(Edit& edit)
      : edit_(&edit), space_(edit.meta), usual_(lsh::PageSizes(edit.meta).bucket), router_(edit) {}

  void change(std::uint32_t number, BucketChange& change) {
    if (number == nowhere) return regroup({}, change.added);
    storage::Transaction& transaction = edit_->transaction;
    std::ranges::sort(change.removed);
    const std::string page = transaction.read(Column::buckets, number);
    const std::string refinements =
        is_refined() ? transaction.read(Column::refinements, number) : std::string();
    storage::BucketPage bucket = storage::view_bucket(page.data());
    const std::size_t count = bucket.count + change.added.size() - change.removed.size();
    bucket.changes += change.added.size() + change.removed.size();
    if (count > 0 && count <= usual_ * 3 / 2 + (bucket.count > count ? usual_ : 0) &&
        !is_stale(bucket.changes, count)) {
      bucket.all_equal = bucket.all_equal && equal_those_of(bucket, change.added);
      lsh::EncodedPage edited = lsh::edit_bucket(space_, bucket, entries_of(refinements, bucket),
                                                 change.removed, change.added);
      transaction.edit(Column::buckets, number, page, std::move(edited.page));
      if (is_refined())
        transaction.edit(Column::refinements, number, refinements, std::move(edited.refinements));
      for (const lsh::Arrival& one : change.added) transaction.set(List::places, one.row, number);
      if (count < bucket.count && is_thin(edit_->meta, count)) edit_->chores.thin.push_back(number);
      return;
    }

    std::vector<std::uint32_t> kept;
    for (std::size_t entry = 0; entry < bucket.count; ++entry) {
      if (!std::ranges::binary_search(change.removed, bucket.rows[entry]))
        kept.push_back(bucket.rows[entry]);
    }
    router_.detach(number);
    transaction.vacate(Column::buckets, number, page.size());
    if (is_refined())
      transaction.put(Column::refinements, number, std::string(storage::vacant_page),
                      refinements.size());
    regroup(kept, change.added);
  }

  void finish() { router_.finish(); }

 private:
  [[nodiscard]] bool is_refined() const { return lsh::has_refinements(edit_->meta); }

  [[nodiscard]] const std::uint8_t* entries_of(Bytes refinements,
                                               const storage::BucketPage& bucket) const {
    if (!is_refined()) return nullptr;
    const auto* entries = storage::view_refinements(refinements, bucket.count, space_.padded());
    if (entries == nullptr)
      edit_->engine.database().throw_damaged("a bucket and its refinements disagree");
    return entries;
  }

  [[nodiscard]] bool equal_those_of(const storage::BucketPage& bucket,
                                    std::span<const lsh::Arrival> added) const {
    if (added.empty()) return true;
    const std::uint32_t row = bucket.rows[0];
    bool equal = false;
    read_items(*edit_, {&row, 1}, [&](std::size_t /*index*/, Bytes item) {
      equal = std::ranges::all_of(added, [&](const lsh::Arrival& one) {
        return one.item.starts_with(item.substr(0, edit_->meta.value_bytes()));
      });
    });
    return equal;
  }

  // Makes new buckets of these items. A record is a value and then its row.
  void regroup(std::span<const std::uint32_t> kept, std::span<const lsh::Arrival> added) {
    if (kept.empty() && added.empty()) return;
    storage::Transaction& transaction = edit_->transaction;
    const std::size_t bytes = edit_->meta.value_bytes();
    storage::Spool spool(
        {}, (kept.size() + added.size()) * Record::frame_size(bytes + sizeof(storage::Row)));
    const auto append = [&](std::uint32_t row, Bytes item) {
      spool.append(item.substr(0, bytes), storage::bytes_of(&row, 1));
    };
    read_items(*edit_, kept, [&](std::size_t i, Bytes item) { append(kept[i], item); });
    for (const auto& [row, item] : added) append(row, item);

    std::vector<Record> records = spool.load();
    for (const lsh::Cell& cell : cluster(*edit_, edit_->meta, records, usual_)) {
      const std::uint32_t number = transaction.take_page(Column::buckets);
      std::vector<std::uint32_t> rows;
      for (const Record record : cell.records) {
        rows.push_back(storage::load<std::uint32_t>(record.data() + bytes));
        transaction.set(List::places, rows.back(), number);
      }
      lsh::EncodedPage encoded = lsh::encode_bucket(space_, cell, {0, rows.data()});
      transaction.put(Column::buckets, number, std::move(encoded.page));
      if (is_refined())
        transaction.put(Column::refinements, number, std::move(encoded.refinements));
      router_.attach(number, encoded.centre);
      edit_->chores.moved.push_back(number);
    }
  }

  Edit* edit_;
  lsh::Space space_;
  std::size_t usual_;
  RouterEditor router_;
};

std::vector<std::uint32_t> find_homes(query::Engine& engine, std::span<const Record> items) {
  std::vector<std::uint32_t> homes(items.size(), nowhere);
  if (engine.meta().count == 0) return homes;
  engine.workers().run_ranges(items.size(), items_per_task,
                              [&](std::size_t first, std::size_t end, std::size_t /*worker*/) {
                                lsh::Filer filer(engine.meta());
                                const query::Engine::Lease lease = engine.lease();
                                for (std::size_t i = first; i < end; ++i)
                                  homes[i] = filer.nearest_bucket(lease->reader,
                                                                  filer.point_of(items[i].data()));
                              });
  return homes;
}

}  // namespace

void read_items(const Edit& edit, std::span<const std::uint32_t> rows,
                const std::function<void(std::size_t, Bytes)>& visit) {
  edit.engine.lease()->reader.read_each(Column::items, rows, [&](std::size_t i, Bytes item) {
    if (storage::is_vacant(item))
      edit.engine.database().throw_damaged("a bucket names a vacant row");
    visit(i, item);
  });
}

void edit_buckets(Edit& edit, BucketChanges& changes) {
  BucketEditor editor(edit);
  for (auto& [number, change] : changes) editor.change(number, change);
  editor.finish();
}

void change_buckets(Edit& edit, std::span<const Departure> departures, const Newcomers& newcomers) {
  BucketChanges changes;
  for (const auto& [row, key_bytes, cell] : departures) {
    changes[cell].removed.push_back(row);
    edit.transaction.put(Column::items, row, std::string(storage::vacant_page),
                         edit.meta.value_bytes() + key_bytes);
  }
  for (std::size_t i = 0; i < newcomers.rows.size(); ++i)
    edit.transaction.put(Column::items, newcomers.rows[i],
                         std::string(newcomers.records[i].bytes()));
  const std::vector<std::uint32_t> homes = find_homes(edit.engine, newcomers.records);
  for (std::size_t i = 0; i < homes.size(); ++i)
    changes[homes[i]].added.push_back({newcomers.rows[i], newcomers.records[i].bytes()});
  edit_buckets(edit, changes);
}

}  // namespace nearstone::update
