#include "lib/maintain/rebuild.h"

#include <fmt/format.h>

#include "lib/api/requests.h"
#include "lib/attributes/reading.h"
#include "lib/maintain/stored_items.h"
#include "lib/query/calibration.h"
#include "lib/query/ids.h"
#include "lib/refuse.h"
#include "lib/write/build.h"
#include "lib/write/settings.h"
#include "storage/damage.h"
#include "storage/id_table.h"

namespace nearstone::maintain {
namespace {

namespace fs = std::filesystem;
using storage::Bytes;
using storage::Column;
using storage::Meta;

// Hands an index's items to a load, and reports how far it has come.
class Feeder {
 public:
  Feeder(write::Input& input, const Meta& from, bool may_repeat, const ProgressCallback& progress)
      : input_(&input), from_(&from), may_repeat_(may_repeat), progress_(&progress) {}

  void add(const StoredItem& item, Bytes attributes) {
    if (count_++ % 4096 == 0) query::report(*progress_, {"reading", count_, from_->count});
    input_->add_stored(item.key, item.value, attributes, *from_, may_repeat_);
  }

  void add_all(const storage::Database& database) {
    std::uint64_t next = 0;
    attributes::RecordReader records(database, *from_->schema);
    read_items(database, *from_, next, [&](const StoredItem& item) {
      add(item, records.at(item.row, item.key));
      return true;
    });
    if (count_ != from_->count) database.throw_damaged("some of its items are missing");
  }

  [[nodiscard]] std::uint64_t count() const { return count_; }

 private:
  write::Input* input_;
  const Meta* from_;
  bool may_repeat_;
  const ProgressCallback* progress_;
  std::uint64_t count_ = 0;
};

// About the most that writing these items under those settings takes, spill files included.
std::uint64_t disk_for(const Meta& from, std::uint64_t bytes_on_disk, const Meta& to,
                       std::size_t memory) {
  const std::uint64_t key = from.longest_id + 16;
  std::uint64_t items = from.count * (to.value_bytes() + key);
  if (is_document(from.value_type)) {
    // The originals are what the paged columns leave of the whole.
    items = bytes_on_disk;
    for (const Column column : {Column::buckets, Column::chains})
      items -= std::min(items, from.size(column).bytes);
  }
  const std::uint64_t derived = to.kind == Kind::kdtree ? 6 * to.point_dimensions()
                                : to.has_tables()
                                    ? (to.given.tables ? to.tables.count : 16) * 40 + 128
                                    : to.padded_dimensions * 2 / 3 + 16;
  // The attributes are among what the paged columns leave. They are sorted twice on their way.
  std::uint64_t attributes = from.schema->fields.empty() ? 0 : bytes_on_disk;
  for (const storage::ColumnSize& size : from.columns)
    attributes -= std::min(attributes, size.bytes);
  return 3 * attributes + from.size(Column::postings).bytes + (items > memory / 2 ? 2 : 1) * items +
         from.count * (derived + key) + storage::mib;
}

// The user's queries, unless the new settings would refuse them.
std::string carry_queries(const Meta& from, Bytes queries, const Meta& to) {
  if (queries.empty()) return {};
  try {
    api::check_queries(to, query::view_queries(from, queries));
  } catch (const Error&) {
    return {};
  }
  return query::choose_queries(to, query::view_queries(from, queries));
}

Footprint footprint_of(const Meta& meta, const fs::path& generation) {
  return {meta.count, storage::Listing(generation).bytes, meta.buckets(), meta.leaves()};
}

// Tries ever rougher ways to open the items, and says what each may cost.
Remains open_remains(storage::WriterLock& lock, std::optional<storage::NewGeneration>& copy,
                     bool salvages, std::size_t memory, std::vector<std::string>& damage) {
  try {
    return {lock.current(), storage::Access::read, memory};
  } catch (const storage::Damage& error) {
    if (!salvages)
      throw storage::Damage(
          lock.folder(),
          fmt::format("{}, so only salvage (--salvage) can compact it", error.fault()));
    damage.emplace_back(error.fault());
  }
  try {
    Remains remains(lock.current(), storage::Access::salvage, memory);
    damage.emplace_back("the writes from the damaged place in the log on are lost");
    return remains;
  } catch (const storage::Damage&) {
    damage.emplace_back(
        "what a lost file held is missing, so an item may be absent, be there although it was "
        "removed, or have an earlier value, or earlier attributes or none");
  }
  copy.emplace(lock).copy_current();
  storage::Database::repair(copy->path());
  return {copy->path(), storage::Access::salvage, memory};
}

void report_dropped(const Remains& remains, const std::vector<bool>& was_read,
                    const fs::path& compacted, const CompactOptions& options,
                    CompactSummary& summary) {
  const storage::Database kept(compacted, {.cache_bytes = storage::mib});
  const bool are_legible = remains.for_each_id([&](Bytes key, storage::Row row) {
    // Where newer ids are lost, an item may have been read in another row.
    if ((number_of(row) < was_read.size() && was_read[number_of(row)]) || find_row(kept, key))
      return;
    ++summary.dropped;
    if (options.on_dropped) options.on_dropped(query::id_of(key, remains.meta().id_type));
  });
  if (!are_legible) summary.damage.emplace_back("the ids of some dropped items may be unknown");
  if (summary.before.count > summary.after.count)
    summary.dropped = std::max(summary.dropped, summary.before.count - summary.after.count);
}

// A type that holds the values of both.
ValueType wider(ValueType a, ValueType b) {
  if (a == b || !is_dense(a) || !is_dense(b)) return std::max(a, b);
  return std::max(a, b) == ValueType::float64 ? ValueType::float64 : ValueType::float32;
}

}  // namespace

std::uint64_t disk_to_rebuild(const storage::Database& database, const Meta& meta,
                              std::size_t memory) {
  return disk_for(meta, database.bytes(), meta, memory);
}

WriteSummary rebuild(const storage::Database& database, const Meta& meta, write::Input& input,
                     const fs::path& generation, const BuildOptions& resources) {
  const Meta to = input.meta();
  input.set_buffer(write::room_to_build(generation, resources).buffer);
  Feeder(input, meta, false, resources.progress).add_all(database);
  return write::build(generation, input, carry_queries(meta, storage::read_queries(database), to),
                      resources)
      .summary;
}

CompactSummary compact(storage::WriterLock& lock, const storage::NewGeneration& next,
                       const CompactOptions& options, const BuildOptions& resources) {
  CompactSummary summary;
  std::optional<storage::NewGeneration> copy;
  std::optional<Remains> remains =
      open_remains(lock, copy, options.salvage, resources.memory, summary.damage);
  const Meta meta = remains->meta();
  summary.before = footprint_of(meta, lock.current());
  write::Input input(write::changed(meta, options.settings),
                     write::room_to_build(next.path(), resources), meta);
  const Meta to = input.meta();
  storage::require_disk_space(lock.folder(),
                              disk_for(meta, summary.before.bytes, to, resources.memory));

  Feeder feeder(input, meta, copy.has_value(), resources.progress);
  std::vector<bool> was_read;
  std::vector<std::string> faults =
      remains->for_each_item([&](const StoredItem& item, Bytes attributes) {
        feeder.add(item, attributes);
        if (!options.salvage) return;
        if (number_of(item.row) >= was_read.size()) was_read.resize(number_of(item.row) + 1ULL);
        was_read[number_of(item.row)] = true;
      });
  summary.before.count = remains->count().value_or(feeder.count());
  if (faults.empty() && feeder.count() < remains->count().value_or(UINT64_MAX))
    faults.push_back(remains->count() ? fmt::format("it has {} items in place of {}",
                                                    feeder.count(), summary.before.count)
                                      : "nothing says how many items it should have");
  if (!faults.empty() && !options.salvage) {
    throw Error(Errc::corrupt,
                fmt::format("items of the index {} are damaged: {}; restore it from a backup, or "
                            "compact it with salvage (--salvage), which drops them",
                            lock.folder().string(), faults[0]));
  }
  std::ranges::move(faults, std::back_inserter(summary.damage));
  const std::string queries = carry_queries(meta, remains->queries(), to);
  if (summary.damage.empty()) remains.reset();
  summary.after =
      footprint_of(write::build(next.path(), input, queries, resources).meta, next.path());
  if (remains) report_dropped(*remains, was_read, next.path(), options, summary);
  return summary;
}

BuildSummary merge(std::span<const fs::path> sources, const fs::path& generation,
                   const MergeOptions& options, const BuildOptions& resources) {
  if (sources.empty()) refuse("there is nothing to merge; name at least one index");
  std::vector<std::pair<storage::Database, Meta>> all;
  for (const fs::path& source : sources) {
    const storage::Database database =
        storage::open_current(source, {.cache_bytes = resources.memory / 32 / sources.size()});
    all.emplace_back(database, storage::read_meta(database));
  }
  // The settings, as wide as any source needs them.
  Meta common = all[0].second;
  for (std::size_t i = 1; i < all.size(); ++i) {
    const Meta& meta = all[i].second;
    api::check_comparable(common, meta, sources[0].string(), sources[i].string());
    if (common.given.id_type && meta.given.id_type && meta.id_type != common.id_type) {
      refuse(
          fmt::format("the ids of {} are of type {}, and those before it of type {}; export one, "
                      "and build it with the other's",
                      sources[i].string(), name_of(meta.id_type), name_of(common.id_type)));
    }
    if (meta.given.id_type)
      std::tie(common.id_type, common.given.id_type) = std::pair(meta.id_type, true);
    if (meta.given.value_type) {
      common.value_type =
          common.given.value_type ? wider(common.value_type, meta.value_type) : meta.value_type;
      common.given.value_type = true;
    }
    common.highest_id = std::max(common.highest_id, meta.highest_id);
  }
  if (common.value_type == ValueType::float64) common.kind = Kind::kdtree;
  write::Input input(write::changed(common, options.settings),
                     write::room_to_build(generation, resources), common);
  for (const auto& [database, meta] : all) input.add_names(*meta.schema);
  const Meta to = input.meta();
  std::uint64_t disk = 0;
  std::uint64_t rows = 0;
  for (const auto& [database, meta] : all) {
    disk += disk_for(meta, database.listing().bytes, to, resources.memory / all.size());
    rows += meta.count;
  }
  if (rows > max_items)
    refuse(fmt::format("an index holds at most {} items, and these have {}", max_items, rows));
  storage::require_disk_space(generation.parent_path(), disk);
  const std::string queries = carry_queries(all[0].second, storage::read_queries(all[0].first), to);

  if (options.on_clash == Clash::first) std::ranges::reverse(all);
  for (const auto& [database, meta] : all)
    Feeder(input, meta, all.size() > 1, resources.progress).add_all(database);
  all.clear();
  if (options.on_clash == Clash::refuse) {
    input.on_clash = [&](Bytes key) {
      throw Error(
          Errc::already_exists,
          fmt::format("several of the indexes have the id {:?}; say which wins with on_clash "
                      "(--on-clash first or last)",
                      query::id_of(key, to.id_type).to_string()));
    };
  }
  const std::uint64_t count = write::build(generation, input, queries, resources).meta.count;
  return {count, rows - count, storage::Listing(generation).bytes};
}

}  // namespace nearstone::maintain
