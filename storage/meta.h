// Reads and writes the records that meta.fbs describes.
#pragma once

#include <array>
#include <cstdint>
#include <string>
#include <vector>

#include "nearstone/options.h"
#include "storage/keys.h"

namespace nearstone::storage {

class Database;

struct ColumnSize {
  std::uint64_t pages = 0;
  std::uint64_t bytes = 0;
  std::uint64_t largest = 0;
};

struct Meta {
  Kind kind = Kind::lsh;
  Family family = Family::learned;
  SplitRule split_rule = SplitRule::widest;
  Metric metric = Metric::euclidean;
  ValueType value_type = ValueType::float32;
  IdType id_type = IdType::uint64;
  std::size_t dimensions = 0;
  double p = 0;
  std::uint64_t count = 0;
  std::uint32_t longest_id = 0;
  std::uint64_t seed = 0;
  std::string mapping;
  std::vector<double> origin;
  double scale = 1;
  std::size_t padded_dimensions = 0;
  std::vector<std::int8_t> rotation;
  std::uint32_t depth = 0;
  std::array<ColumnSize, paged_columns.size()> columns{};

  [[nodiscard]] const ColumnSize& size(Column column) const { return columns.at(index_of(column)); }
  [[nodiscard]] std::size_t point_dimensions() const {
    return metric == Metric::haversine ? 3 : dimensions;
  }
  [[nodiscard]] std::size_t value_bytes() const { return dimensions * size_of(value_type); }
};

struct CalibratedEffort {
  std::uint32_t k;
  double recall;
  float margin;
  float deviations;
};
using Calibration = std::vector<CalibratedEffort>;

// Both are on disk when this returns.
void write_meta(Database& database, const Meta& meta, const Calibration& calibration);

Meta read_meta(const Database& database);
Calibration read_calibration(const Database& database);

}  // namespace nearstone::storage
