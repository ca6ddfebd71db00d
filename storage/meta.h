// Reads and writes the records that meta.fbs describes.
#pragma once

#include <algorithm>
#include <array>
#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "nearstone/options.h"
#include "storage/database.h"
#include "storage/lists.h"
#include "storage/schema.h"

namespace nearstone::storage {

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
  std::shared_ptr<const std::vector<float>> planes;  // Too large to copy for each version.
  double bin_width = 0;
  std::vector<std::uint32_t> numbers;
};

// The length that begins a document's value.
using DocumentSize = std::uint32_t;

inline Bytes document_in(Bytes item) {
  return {item.data() + sizeof(DocumentSize), load<DocumentSize>(item.data())};
}

struct Given {
  bool value_type = true;
  bool id_type = true;
  bool tables = false;
  bool hashes = false;
  bool bin_width = false;
};

struct Tally {
  [[nodiscard]] const ColumnSize& size(Column column) const { return columns.at(index_of(column)); }
  [[nodiscard]] std::uint32_t vacant(List list) const {
    return vacancies.at(static_cast<std::size_t>(list));
  }

  std::uint64_t version = 0;
  std::uint64_t count = 0;
  std::uint64_t rows = 0;
  std::uint32_t longest_id = 0;
  std::optional<std::uint64_t> highest_id;
  std::uint32_t root = 0;
  std::uint32_t depth = 0;
  std::array<ColumnSize, paged_columns.size()> columns{};
  std::array<std::uint32_t, vacancy_lists> vacancies{};
  std::uint64_t journal_entries = 0;
  std::uint64_t trained_count = 0;
  std::uint64_t changes_since_training = 0;
  std::uint64_t calibrated_count = 0;
  std::uint64_t changes_since_calibration = 0;
};

struct Meta : Tally {
  Kind kind = Kind::lsh;
  Family family = Family::learned;
  SplitRule split_rule = SplitRule::widest;
  Metric metric = Metric::euclidean;
  ValueType value_type = ValueType::float32;
  IdType id_type = IdType::uint64;
  std::size_t dimensions = 0;
  double p = 0;
  std::uint64_t seed = 0;
  std::string mapping;
  std::vector<double> origin;
  double scale = 1;
  std::size_t padded_dimensions = 0;
  std::vector<std::int8_t> rotation;
  Shingle shingle{};
  Tables tables{};
  Given given{};

  // Shared by the versions in which they do not change.
  std::shared_ptr<const Schema> schema = std::make_shared<Schema>();
  std::shared_ptr<const Directory> directory = std::make_shared<Directory>();

  [[nodiscard]] std::size_t point_dimensions() const {
    return metric == Metric::haversine ? 3 : dimensions;
  }
  [[nodiscard]] bool has_tables() const { return kind == Kind::lsh && family != Family::learned; }
  [[nodiscard]] std::uint64_t buckets() const {
    return kind == Kind::lsh ? size(Column::buckets).pages - vacant(List::vacant_cells) : 0;
  }
  [[nodiscard]] std::uint64_t leaves() const {
    return kind == Kind::kdtree ? size(Column::leaves).pages - vacant(List::vacant_cells) : 0;
  }
  [[nodiscard]] Column cell_column() const {
    return kind == Kind::kdtree ? Column::leaves : Column::buckets;
  }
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

Write index_record(const Meta& meta);
Write tally_record(const Tally& tally);
// The record, and its spare.
std::array<Write, 2> schema_records(const Schema& schema);
Write directory_record(const Directory& directory);
Write calibration_record(const Calibration& calibration);
// Empty `queries` stand for none.
Write queries_record(Bytes queries);
// Without what was drawn or trained, which is enough to read the items.
std::string spare_settings(Meta meta);

Meta read_meta(const Database& database);
Meta read_spare_settings(const Database& database);
std::shared_ptr<const Schema> read_spare_schema(const Database& database);
Calibration read_calibration(const Database& database);
std::string read_queries(const Database& database);

}  // namespace nearstone::storage
