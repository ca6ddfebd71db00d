#include "lib/update/updater.h"

#include <fmt/core.h>

#include <algorithm>
#include <numeric>

#include "lib/query/calibration.h"
#include "lib/update/attribute_editor.h"
#include "storage/id_table.h"

namespace nearstone::update {
namespace {

using storage::Bytes;
using storage::Durability;
using storage::kib;
using storage::mib;

// Moving items overfills some buckets, whose splits call for more moves. That dies out quickly.
constexpr int tidying_rounds = 2;

// The net effect of some changes.
struct Outcome {
  std::vector<Departure> departures;
  Newcomers newcomers;
};

// What is known of the ids, of which numbers above the highest need not be looked for.
std::vector<storage::IdEntry> look_up(const query::Engine& engine, std::span<const Bytes> keys) {
  const storage::Meta& meta = engine.meta();
  const storage::BigEndian highest(meta.highest_id.value_or(0));
  const auto end =
      meta.id_type == IdType::uint64 ? std::ranges::upper_bound(keys, highest.bytes()) : keys.end();
  std::vector<storage::IdEntry> entries = find_ids(engine.database(), {keys.begin(), end});
  entries.resize(keys.size());
  return entries;
}

// Gives out rows, and changes the ids, the attributes and the count.
Outcome settle_ids(Edit& edit, AttributeEditor& attributes, std::span<const write::Change> changes,
                   WriteSummary& summary) {
  std::vector<std::uint32_t> order(changes.size());
  std::iota(order.begin(), order.end(), 0);
  const auto key_of = [&](std::uint32_t i) { return changes[i].key; };
  if (!std::ranges::is_sorted(order, {}, key_of)) std::ranges::stable_sort(order, {}, key_of);
  std::vector<Bytes> keys;
  for (const std::uint32_t i : order) {
    if (keys.empty() || keys.back() != key_of(i)) keys.push_back(key_of(i));
  }

  Outcome outcome;
  storage::Transaction& transaction = edit.transaction;
  const bool reuses_rows = !edit.meta.has_tables();
  auto next = order.begin();
  for (storage::IdEntry entry : look_up(edit.engine, keys)) {
    const Bytes key = key_of(*next);
    const std::optional<storage::Row> old_row = entry.row;
    const std::string old_attributes(old_row ? attributes.record_of(*old_row) : Bytes());
    write::Fate fate{old_row.has_value(), old_attributes};
    const write::Change* last = nullptr;  // That is no update.
    for (; next != order.end() && key_of(*next) == key; ++next) {
      fate.take(changes[*next], edit.meta.id_type, summary);
      if (changes[*next].kind != write::Change::Kind::update) last = &changes[*next];
    }
    if (last == nullptr) {
      attributes.change(*old_row, key, old_attributes, fate.attributes);
      continue;
    }
    if (old_row) {
      Departure& gone = outcome.departures.emplace_back(
          Departure{number_of(*old_row), static_cast<std::uint32_t>(key.size())});
      if (reuses_rows) gone.cell = transaction.at(storage::List::places, gone.row);
      if (reuses_rows && !fate.is_there) transaction.vacate(*old_row);
      if (!reuses_rows || !fate.is_there) entry.row.reset();
    }
    if (fate.is_there) {
      if (!entry.row) entry.row = transaction.take_row();
      outcome.newcomers.rows.push_back(number_of(*entry.row));
      outcome.newcomers.records.push_back(last->record);
      edit.meta.longest_id = std::max<std::uint32_t>(edit.meta.longest_id, key.size());
    }
    const bool has_moved = entry.row != old_row;
    if (has_moved) transaction.write(id_record(key, entry));
    if (has_moved && old_row) attributes.change(*old_row, key, old_attributes, {});
    if (entry.row)
      attributes.change(*entry.row, key, has_moved ? Bytes() : old_attributes, fate.attributes);
  }
  edit.meta.count += outcome.newcomers.rows.size() - outcome.departures.size();
  // Vacant rows of a classic family may take the numbers in between.
  if (edit.meta.count > max_items || edit.meta.rows >= storage::nowhere) {
    throw Error(
        Errc::invalid_value,
        fmt::format("an index holds at most {} items; compact it, or split the data", max_items));
  }
  return outcome;
}

}  // namespace

Allowance::Allowance(std::size_t memory)
    : commit(std::clamp(storage::Budget(memory).total() / 32, 512 * kib, 16 * mib)),
      log(std::max(commit / 2, 512 * kib)),
      index_cache(storage::Budget(memory).total() / 12),
      engine(storage::Budget(memory).total() - index_cache - 6 * commit) {}

Updater::Updater(const std::filesystem::path& generation, const OpenOptions& options,
                 std::shared_ptr<storage::Counters> counters, Durability durability,
                 Publish publish)
    : allowance_(options.memory),
      durability_(durability),
      publish_(std::move(publish)),
      database_(generation, {.access = storage::Access::write,
                             .cache_bytes = allowance_.index_cache,
                             .direct_io = options.direct_io,
                             .log_bytes = allowance_.log}),
      means_{allowance_.engine, options.threads, true, std::move(counters)} {
  engine_ = std::make_shared<query::Engine>(database_, storage::read_meta(database_),
                                            storage::read_calibration(database_), means_);
  publish_(engine_);
}

void Updater::set_engine_memory(std::size_t memory) {
  memory = memory == 0 ? allowance_.engine : memory;
  if (std::exchange(means_.memory, memory) == memory) return;
  publish_(engine_ = std::make_shared<query::Engine>(*engine_, database_, engine_->meta(),
                                                     engine_->calibration(), std::nullopt, means_));
}

// Losing upkeep loses nothing, and the next sync takes it along.
void Updater::commit(Edit& edit, storage::Calibration calibration, bool is_upkeep) {
  const std::vector<storage::PageChange> changes = edit.transaction.commit(
      database_, is_upkeep ? std::min(durability_, Durability::logged) : durability_);
  const auto earlier = engine_;  // The edit refers to it.
  publish_(engine_ = std::make_shared<query::Engine>(*earlier, database_, std::move(edit.meta),
                                                     std::move(calibration), changes, means_));
  std::ranges::copy(edit.chores.moved, std::back_inserter(chores_.moved));
  std::ranges::copy(edit.chores.thin, std::back_inserter(chores_.thin));
}

bool Updater::apply(std::span<const write::Change> changes, const write::Input& input,
                    WriteSummary& summary) {
  Edit edit(*engine_, changes.size() <= 1 ? SIZE_MAX : allowance_.commit);
  storage::Meta& meta = edit.meta;
  WriteSummary counted = summary;
  try {
    AttributeEditor attributes(edit);
    const auto [departures, newcomers] = settle_ids(edit, attributes, changes, counted);
    const bool has_new_attributes = attributes.finish(input.schema());
    const std::size_t changed = departures.size() + newcomers.rows.size();
    if (changed > 0) {
      (meta.has_tables()        ? change_tables
       : meta.kind == Kind::lsh ? change_buckets
                                : change_tree)(edit, departures, newcomers);
    }
    meta.changes_since_training += changed;
    meta.changes_since_calibration += changed;
    const bool is_remapped = meta.mapping != input.mapping();
    if (is_remapped) {
      meta.mapping = input.mapping();
      edit.transaction.write(index_record(meta));
    }
    // A later piece of the same input must still look for the ids that this one has added.
    if (std::exchange(meta.highest_id, input.highest_id()) != meta.highest_id || changed > 0 ||
        is_remapped || has_new_attributes)
      commit(edit, engine_->calibration(), false);
  } catch (const storage::TooManyChanges&) {
    return false;
  }
  summary = counted;
  summary.count = engine_->meta().count;
  summary.first_new_id = input.first_new_id();
  return true;
}

void Updater::tidy() {
  // Each chore may move a bucket's worth of items, and change the pages around.
  const std::size_t at_once = std::max<std::size_t>(
      allowance_.commit / 512 /
          (engine_->meta().value_bytes() + engine_->meta().padded_dimensions + 64),
      1);
  for (int round = 0; round < tidying_rounds; ++round) {
    for (Chores due = std::exchange(chores_, {}); !due.empty();) {
      Chores some;
      for (const auto list : {&Chores::thin, &Chores::moved}) {
        for (; !(due.*list).empty() && some.thin.size() + some.moved.size() < at_once;
             (due.*list).pop_back())
          (some.*list).push_back((due.*list).back());
      }
      Edit edit(*engine_, SIZE_MAX);
      do_chores(edit, some);
      commit(edit, engine_->calibration(), true);
    }
  }
  chores_ = {};
}

bool Updater::needs_calibration() const {
  const storage::Meta& meta = engine_->meta();
  return engine_->approximates() && !meta.has_tables() &&
         (meta.calibrated_count <= query::most_searched_exactly ||
          meta.changes_since_calibration >=
              std::max(meta.calibrated_count / 2, query::most_searched_exactly));
}

void Updater::calibrate(Bytes queries, const ProgressCallback& progress, bool is_upkeep) {
  storage::Calibration calibration = query::calibrate(*engine_, queries, progress);
  Edit edit(*engine_, SIZE_MAX);
  edit.transaction.write(storage::calibration_record(calibration));
  if (!is_upkeep) edit.transaction.write(storage::queries_record(queries));
  edit.meta.calibrated_count = edit.meta.count;
  edit.meta.changes_since_calibration = 0;
  commit(edit, std::move(calibration), is_upkeep);
}

}  // namespace nearstone::update
