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
constexpr std::size_t buckets_per_task = 8;

// A bucket that keeps its centre. Without a page, it is to be clustered anew.
struct Draft {
  std::optional<storage::Transaction::Revision> page{};
  std::optional<storage::Transaction::Revision> refinements{};
  bool has_thinned = false;
};

class BucketEditor {
 public:
  explicit BucketEditor(Edit& edit)
      : edit_(&edit), space_(edit.meta), usual_(lsh::PageSizes(edit.meta).bucket), router_(edit) {}

  // Changes nothing yet, so threads may share the work.
  [[nodiscard]] Draft draft(std::uint32_t number, BucketChange& change) const {
    if (number == nowhere) return {};
    const storage::Transaction& transaction = edit_->transaction;
    std::ranges::sort(change.removed);
    const std::string page = transaction.read(Column::buckets, number);
    storage::BucketPage bucket = storage::view_bucket(page.data());
    const std::size_t count = bucket.count + change.added.size() - change.removed.size();
    bucket.changes += change.added.size() + change.removed.size();
    // A bulk load leaves some buckets larger, which need not split while they shrink.
    const bool overflows = count > usual_ * 3 / 2 && count > bucket.count;
    if (count == 0 || overflows || is_stale(bucket.changes, count)) return {};

    bucket.all_equal = bucket.all_equal && equal_those_of(bucket, change.added);
    lsh::EditedBucket edited = lsh::edit_bucket(space_, bucket, change.removed, change.added);
    Draft draft{.page = transaction.revise(Column::buckets, number, page, std::move(edited.page)),
                .has_thinned = count < bucket.count && is_thin(edit_->meta, count)};
    if (is_refined()) draft.refinements = revise_refinements(number, bucket.count, edited);
    return draft;
  }

  void apply(std::uint32_t number, const BucketChange& change, Draft draft) {
    storage::Transaction& transaction = edit_->transaction;
    if (!draft.page)
      return regroup(number == nowhere ? std::vector<std::uint32_t>() : dissolve(number, change),
                     change.added);
    transaction.put(Column::buckets, number, std::move(*draft.page));
    if (draft.refinements)
      transaction.put(Column::refinements, number, std::move(*draft.refinements));
    for (const lsh::Arrival& one : change.added) transaction.set(List::places, one.row, number);
    if (draft.has_thinned) edit_->chores.thin.push_back(number);
  }

  void finish() { router_.finish(); }

 private:
  [[nodiscard]] bool is_refined() const { return lsh::has_refinements(edit_->meta); }

  // These pages are large, so only the entries that move are read.
  [[nodiscard]] storage::Transaction::Revision revise_refinements(
      std::uint32_t number, std::size_t count, const lsh::EditedBucket& edited) const {
    const std::size_t padded = space_.padded();
    const std::size_t stride = storage::refinement_stride(padded);
    const std::size_t kept = edited.origins.size();
    std::vector<storage::Splice> moved;
    if (kept < count) {
      edit_->engine.lease()->reader.read_each(
          Column::refinements, {&number, 1}, [&](std::size_t /*index*/, Bytes page) {
            const std::uint8_t* entries = storage::view_refinements(page, count, padded);
            if (entries == nullptr)
              edit_->engine.database().throw_damaged("a bucket and its refinements disagree");
            for (std::size_t i = 0; i < kept; ++i) {
              if (edited.origins[i] == i) continue;
              moved.push_back(
                  {i * stride, stride,
                   std::string(storage::bytes_of(entries + edited.origins[i] * stride, stride))});
            }
          });
    }
    const Bytes added = storage::bytes_of(edited.refinements.data(), edited.refinements.size());
    return edit_->transaction.revise(
        Column::refinements, number, storage::refinement_page_bytes(count, padded),
        storage::splice_refinements(count, kept, moved, added, padded));
  }

  // Vacates a bucket, and returns the rows that it was to keep.
  std::vector<std::uint32_t> dissolve(std::uint32_t number, const BucketChange& change) {
    storage::Transaction& transaction = edit_->transaction;
    const std::string page = transaction.read(Column::buckets, number);
    const storage::BucketPage bucket = storage::view_bucket(page.data());
    std::vector<std::uint32_t> kept;
    for (std::size_t entry = 0; entry < bucket.count; ++entry) {
      if (!std::ranges::binary_search(change.removed, bucket.rows[entry]))
        kept.push_back(bucket.rows[entry]);
    }
    router_.detach(number);
    transaction.vacate(Column::buckets, number, page.size());
    if (is_refined())
      transaction.put(Column::refinements, number, std::string(storage::vacant_page),
                      storage::refinement_page_bytes(bucket.count, space_.padded()));
    return kept;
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
  // A draft may hold whole pages.
  const std::size_t at_once = std::clamp<std::size_t>(32768 / edit.meta.padded_dimensions, 16, 256);
  for (auto next = changes.begin(); next != changes.end();) {
    std::vector<BucketChanges::iterator> some;
    while (next != changes.end() && some.size() < at_once) some.push_back(next++);
    std::vector<Draft> drafts(some.size());
    edit.engine.workers().run_ranges(
        some.size(), buckets_per_task,
        [&](std::size_t first, std::size_t end, std::size_t /*worker*/) {
          for (std::size_t i = first; i < end; ++i)
            drafts[i] = editor.draft(some[i]->first, some[i]->second);
        });
    for (std::size_t i = 0; i < some.size(); ++i)
      editor.apply(some[i]->first, some[i]->second, std::move(drafts[i]));
  }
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
