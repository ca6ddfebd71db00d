// Checks values, and converts them between element types.
#pragma once

#include <array>
#include <cstddef>
#include <span>
#include <string>
#include <vector>

#include "storage/meta.h"

namespace nearstone::metric {

constexpr bool ignores_length(Metric metric) {
  return metric == Metric::cosine || metric == Metric::angular;
}

// Queries are never narrowed to numbers of less than 32 bits.
constexpr ValueType query_type(ValueType stored) {
  return stored >= ValueType::float64 ? stored : ValueType::float32;
}

inline constexpr std::array<double, 2> degree_limits{90, 180};
inline constexpr std::string_view degrees_remedy =
    "haversine takes the latitude (-90 to 90) and then the longitude (-180 to 180), in degrees";

// Throws Errc::dimension_mismatch unless the two agree.
void require_dimensions(std::size_t given, std::size_t stored,
                        std::optional<std::uint64_t> row = {});

// Brings vectors to one type, and refuses the values that the type or the metric cannot take.
class Converter {
 public:
  Converter(ValueType type, Metric metric, std::size_t dimensions)
      : type_(type), metric_(metric), dimensions_(dimensions) {}
  // For queries.
  explicit Converter(const storage::Meta& meta)
      : Converter(query_type(meta.value_type), meta.metric, meta.dimensions) {}

  // Throws an Error that names the row by its count from `first_row` if there is one.
  void check(Matrix rows, std::optional<std::uint64_t> first_row = {});
  // Of a value that has passed check(). Its own memory if it has the type already, or is a
  // document; valid until the next call.
  Vector convert(Vector value) {
    return is_document(type_) || (value.type == type_ && type_ != ValueType::bits) ? value
                                                                                   : copy(value);
  }

 private:
  Vector copy(Vector vector);
  void check_shape(Matrix rows, std::optional<std::uint64_t> first_row) const;
  bool takes(Matrix rows);
  [[nodiscard]] std::string name_fault(Vector vector) const;

  ValueType type_;
  Metric metric_;
  std::size_t dimensions_;
  std::vector<std::byte> converted_;
  bool unchanged_ = true;  // Whether the integers of the last copy are what was given.
};

// The vector needs no alignment.
void widen(Vector vector, double* values);
inline void widen(Vector vector, std::vector<double>& values) {
  values.resize(vector.dimensions);
  widen(vector, values.data());
}

}  // namespace nearstone::metric
