// Reads and writes the records that meta.fbs describes.
#pragma once

#include <algorithm>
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

inline constexpr std::size_t max_tables = 64;
inline constexpr std::size_t max_key_bits = 32;   // Of the families whose hashes are bits.
inline constexpr std::size_t max_key_minima = 5;  // Of minhash.
inline constexpr std::size_t max_sketch_words = 8;
// With fewer, a vector along an axis would lie exactly on some of the hyperplanes.
inline constexpr std::size_t hyperplane_rounds = 5;

inline constexpr std::size_t max_refinement_words = 16;

struct Tables {
  // The hashes that a signature is made from.
  [[nodiscard]] std::size_t functions() const {
    return std::max(64 * (sketch_words + refinement_words), count * hashes);
  }

  std::size_t count = 0;
  std::size_t hashes = 0;
  std::size_t sketch_words = 0;
  std::size_t refinement_words = 0;
  std::uint64_t heads = 0;

  std::uint32_t common_limit = 0;
  std::vector<float> crowds;
  std::vector<std::int8_t> signs;
  std::vector<double> centre;
  std::vector<float> planes;
  double bin_width = 0;
  std::vector<std::uint32_t> numbers;
};

// The length that begins a document's value.
using DocumentSize = std::uint32_t;

inline Bytes document_in(Bytes item) {
  return {item.data() + sizeof(DocumentSize), load<DocumentSize>(item.data())};
}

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
  Shingle shingle{};
  Tables tables{};

  [[nodiscard]] const ColumnSize& size(Column column) const { return columns.at(index_of(column)); }
  [[nodiscard]] std::size_t point_dimensions() const {
    return metric == Metric::haversine ? 3 : dimensions;
  }
  [[nodiscard]] bool has_tables() const { return kind == Kind::lsh && family != Family::learned; }
  // Of a vector; 0 if the values are documents.
  [[nodiscard]] std::size_t value_bytes() const { return size_of(value_type, dimensions); }

  // The parts of an item.
  [[nodiscard]] Vector value_in(Bytes item) const {
    if (!is_document(value_type)) return {item.data(), value_type, dimensions};
    return {document_in(item).data(), value_type, document_in(item).size()};
  }
  [[nodiscard]] Bytes key_in(Bytes item) const {
    return {value_in(item).bytes().end(), item.end()};
  }
};

struct CalibratedEffort {
  std::uint32_t k;
  double recall;
  float margin;
  float deviations;
  float ratio;
};
using Calibration = std::vector<CalibratedEffort>;

// Both are on disk when this returns.
void write_meta(Database& database, const Meta& meta, const Calibration& calibration);

Meta read_meta(const Database& database);
Calibration read_calibration(const Database& database);

}  // namespace nearstone::storage
