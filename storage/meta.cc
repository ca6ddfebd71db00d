#include "storage/meta.h"

#include <fmt/core.h>
#include <meta_generated.h>

#include "storage/database.h"
#include "storage/flat.h"

namespace nearstone::storage {
namespace {

constexpr Bytes meta_key = "index";
constexpr Bytes calibration_key = "calibration";

template <class Record>
std::string pack(const Record& record) {
  flatbuffers::FlatBufferBuilder builder;
  return finish(builder, Record::TableType::Pack(builder, &record));
}

template <class Record>
Record unpack(const Database& database, Bytes key) {
  const std::string bytes = database.get(Column::meta, key).value_or("");
  if (!verifies<typename Record::TableType>(bytes)) {
    database.throw_damaged(fmt::format("the record \"{}\" is missing or malformed", key));
  }
  Record record;
  flatbuffers::GetRoot<typename Record::TableType>(bytes.data())->UnPackTo(&record);
  return record;
}

template <class Enum>
bool is_within(Enum value, Enum last) {
  return value >= Enum{1} && value <= last;
}

bool has_sound_space(const Meta& meta) {
  return meta.dimensions <= meta.padded_dimensions && meta.padded_dimensions <= max_dimensions &&
         meta.padded_dimensions % 32 == 0 && meta.rotation.size() % meta.padded_dimensions == 0 &&
         meta.origin.size() == meta.dimensions;
}

bool has_sound_tables(const Meta& meta) {
  const Tables& tables = meta.tables;
  const std::size_t hashes = tables.functions();
  const auto has_functions = [&] {
    switch (meta.family) {
      case Family::hyperplane:
        return is_dense(meta.value_type) && tables.centre.size() == meta.dimensions &&
               tables.signs.size() / hyperplane_rounds >= round_up(hashes, meta.padded_dimensions);
      case Family::pstable:
        return is_dense(meta.value_type) && tables.planes.size() / (meta.dimensions + 1) >= hashes;
      case Family::bits:
        return meta.value_type == ValueType::bits && tables.numbers.size() + 63 >= hashes &&
               std::ranges::all_of(tables.numbers, [&](auto d) { return d < meta.dimensions; });
      default:
        return tables.hashes <= max_key_minima && tables.crowds.size() == tables.hashes &&
               tables.numbers.size() >= hashes && tables.numbers.size() % 128 == 0;
    }
  };
  return is_within(tables.count, max_tables) && is_within(tables.hashes, max_key_bits) &&
         is_within(tables.sketch_words, max_sketch_words) &&
         tables.refinement_words <= (is_dense(meta.value_type) ? max_refinement_words : 0) &&
         tables.heads * tables.count == meta.size(Column::buckets).pages && has_functions();
}

bool is_sound(const Meta& meta) {
  const bool compares_sets = meta.metric >= Metric::jaccard;
  const auto fits_type = [&] {
    if (is_document(meta.value_type)) return meta.dimensions == 0 && compares_sets;
    const bool compares_bits = meta.metric == Metric::hamming || meta.metric == Metric::jaccard;
    return is_within(meta.dimensions, max_dimensions) &&
           compares_bits == (meta.value_type == ValueType::bits) &&
           (meta.metric != Metric::haversine || meta.dimensions == 2);
  };
  const auto fits_kind = [&] {
    if (meta.kind == Kind::kdtree) {
      return meta.dimensions <= max_kdtree_dimensions && meta.metric != Metric::dot &&
             meta.metric < Metric::hamming;
    }
    return (!is_dense(meta.value_type) || has_sound_space(meta)) &&
           compares_sets == (meta.family == Family::minhash) &&
           (meta.has_tables() ? has_sound_tables(meta) : is_dense(meta.value_type));
  };
  return is_within(meta.kind, Kind::kdtree) && is_within(meta.family, Family::minhash) &&
         is_within(meta.split_rule, SplitRule::direction) &&
         is_within(meta.metric, Metric::weighted_jaccard) &&
         is_within(meta.value_type, ValueType::text) && is_within(meta.id_type, IdType::string) &&
         is_within(meta.shingle.unit, Shingle::Unit::chars) &&
         is_within(meta.shingle.length, Shingle::max_length) && fits_type() && fits_kind();
}

// Between the stored record and ours, either way.
template <class From, class To>
void copy_tables(From from, To& to) {
  to.count = from.count;
  to.hashes = from.hashes;
  to.sketch_words = from.sketch_words;
  to.refinement_words = from.refinement_words;
  to.heads = from.heads;

  to.common_limit = from.common_limit;
  to.crowds = std::move(from.crowds);
  to.signs = std::move(from.signs);
  to.centre = std::move(from.centre);
  to.planes = std::move(from.planes);
  to.bin_width = from.bin_width;
  to.numbers = std::move(from.numbers);
}

}  // namespace

void write_meta(Database& database, const Meta& meta, const Calibration& calibration) {
  stored::MetaT record;
  record.kind = static_cast<std::uint8_t>(meta.kind);
  record.family = static_cast<std::uint8_t>(meta.family);
  record.split_rule = static_cast<std::uint8_t>(meta.split_rule);
  record.metric = static_cast<std::uint8_t>(meta.metric);
  record.value_type = static_cast<std::uint8_t>(meta.value_type);
  record.id_type = static_cast<std::uint8_t>(meta.id_type);
  record.dimensions = meta.dimensions;
  record.p = meta.p;
  record.count = meta.count;
  record.longest_id = meta.longest_id;
  record.seed = meta.seed;
  record.mapping = meta.mapping;
  record.origin = meta.origin;
  record.scale = meta.scale;
  record.padded_dimensions = meta.padded_dimensions;
  record.rotation = meta.rotation;
  record.depth = meta.depth;
  record.shingle_unit = static_cast<std::uint8_t>(meta.shingle.unit);
  record.shingle_length = meta.shingle.length;
  record.tables = std::make_unique<stored::TablesT>();
  copy_tables(meta.tables, *record.tables);
  for (const ColumnSize& size : meta.columns) {
    auto& column = *record.columns.emplace_back(std::make_unique<stored::ColumnSizeT>());
    column.pages = size.pages;
    column.bytes = size.bytes;
    column.largest = size.largest;
  }
  stored::CalibrationT table;
  for (const CalibratedEffort& effort : calibration) {
    auto& entry = *table.efforts.emplace_back(std::make_unique<stored::EffortT>());
    entry.k = effort.k;
    entry.recall = effort.recall;
    entry.margin = effort.margin;
    entry.deviations = effort.deviations;
    entry.ratio = effort.ratio;
  }
  database.put(Column::meta, {{meta_key, pack(record)}, {calibration_key, pack(table)}});
}

Meta read_meta(const Database& database) {
  auto record = unpack<stored::MetaT>(database, meta_key);

  Meta meta{.kind = Kind{record.kind},
            .family = Family{record.family},
            .split_rule = SplitRule{record.split_rule},
            .metric = Metric{record.metric},
            .value_type = ValueType{record.value_type},
            .id_type = IdType{record.id_type},
            .dimensions = record.dimensions,
            .p = record.p,
            .count = record.count,
            .longest_id = record.longest_id,
            .seed = record.seed,
            .mapping = std::move(record.mapping),
            .origin = std::move(record.origin),
            .scale = record.scale,
            .padded_dimensions = record.padded_dimensions,
            .rotation = std::move(record.rotation),
            .depth = record.depth,
            .shingle = {Shingle::Unit{record.shingle_unit}, record.shingle_length}};
  if (record.tables) copy_tables(std::move(*record.tables), meta.tables);
  for (std::size_t i = 0; i < std::min(meta.columns.size(), record.columns.size()); ++i) {
    const auto& column = *record.columns[i];
    meta.columns.at(i) = {column.pages, column.bytes, column.largest};
  }
  if (record.columns.size() != meta.columns.size() || !is_sound(meta))
    database.throw_damaged("its settings contradict each other");
  return meta;
}

Calibration read_calibration(const Database& database) {
  Calibration calibration;
  const auto table = unpack<stored::CalibrationT>(database, calibration_key);
  for (const auto& entry : table.efforts) {
    calibration.push_back(
        {entry->k, entry->recall, entry->margin, entry->deviations, entry->ratio});
  }
  return calibration;
}

}  // namespace nearstone::storage
