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

bool is_sound(const stored::MetaT& meta) {
  const auto within = [](std::uint8_t number, auto last) {
    return number >= 1 && number <= static_cast<std::uint8_t>(last);
  };
  const auto fits_kind = [&] {
    return Kind{meta.kind} == Kind::kdtree
               ? meta.dimensions <= max_kdtree_dimensions && Metric{meta.metric} != Metric::dot
               : meta.dimensions <= meta.padded_dimensions &&
                     meta.padded_dimensions <= max_dimensions && meta.padded_dimensions % 32 == 0 &&
                     meta.rotation.size() % meta.padded_dimensions == 0 &&
                     meta.origin.size() == meta.dimensions;
  };
  return meta.dimensions >= 1 && fits_kind() && within(meta.kind, Kind::kdtree) &&
         within(meta.family, Family::learned) && within(meta.split_rule, SplitRule::direction) &&
         within(meta.metric, Metric::haversine) && within(meta.value_type, ValueType::float64) &&
         within(meta.id_type, IdType::string) &&
         (Metric{meta.metric} != Metric::haversine || meta.dimensions == 2) &&
         meta.columns.size() == paged_columns.size();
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
  }
  database.put(Column::meta, {{meta_key, pack(record)}, {calibration_key, pack(table)}});
}

Meta read_meta(const Database& database) {
  auto record = unpack<stored::MetaT>(database, meta_key);
  if (!is_sound(record)) database.throw_damaged("its settings contradict each other");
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
            .depth = record.depth};
  for (std::size_t i = 0; i < meta.columns.size(); ++i) {
    const auto& column = *record.columns[i];
    meta.columns.at(i) = {column.pages, column.bytes, column.largest};
  }
  return meta;
}

Calibration read_calibration(const Database& database) {
  Calibration calibration;
  const auto table = unpack<stored::CalibrationT>(database, calibration_key);
  for (const auto& entry : table.efforts) {
    calibration.push_back({entry->k, entry->recall, entry->margin, entry->deviations});
  }
  return calibration;
}

}  // namespace nearstone::storage
