#include "lib/metric/values.h"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <limits>

#include "lib/metric/bits.h"
#include "lib/metric/elements.h"
#include "lib/refuse.h"
#include "lib/sets/faults.h"

namespace nearstone::metric {
namespace {

// Rows are checked about so many values at a time.
constexpr std::size_t values_per_check = 2048;

// Integers must arrive unchanged; a real that overflows becomes infinite, for all_finite() to find.
template <class From, class To>
bool narrow(Vector from, To* out) {
  bool unchanged = true;
  for (std::size_t i = 0; i < from.dimensions; ++i) {
    const double number = element<From>(from.data, i);
    if constexpr (std::is_integral_v<To>) {
      const bool fits =
          number >= std::numeric_limits<To>::min() && number <= std::numeric_limits<To>::max();
      out[i] = static_cast<To>(fits ? number : 0);
      unchanged &= out[i] == number;
    } else {
      out[i] = static_cast<To>(number);
    }
  }
  return unchanged;
}

template <class T>
bool all_finite(std::span<const T> values) {
  if constexpr (std::is_floating_point_v<T>) {
    return (Eigen::Map<const Eigen::ArrayX<T>>(values.data(), values.size()) * 0).sum() == 0;
  } else {
    return std::ranges::all_of(values, [](T value) { return Eigen::numext::isfinite(value); });
  }
}

template <class T>
bool suits(Metric metric, std::span<const T> row) {
  if (metric == Metric::haversine) {
    return std::abs(static_cast<double>(row[0])) <= degree_limits[0] &&
           std::abs(static_cast<double>(row[1])) <= degree_limits[1];
  }
  if (metric == Metric::weighted_jaccard)
    return std::ranges::none_of(row, [](T value) { return value < T(0); });
  return std::ranges::any_of(row, [](T value) { return value != T(0); });
}

std::string_view sort_of(ValueType type) {
  switch (type) {
    case ValueType::bits: return "bits";
    case ValueType::set: return "sets";
    case ValueType::weights: return "weighted sets";
    case ValueType::text: return "text";
    default: return "vectors";
  }
}

}  // namespace

void require_dimensions(std::size_t given, std::size_t stored, std::optional<std::uint64_t> row) {
  if (given != stored) {
    refuse(Errc::dimension_mismatch, row,
           fmt::format("the vector has {} values but the index has {} dimensions; give {} "
                       "values for each vector",
                       given, stored, stored));
  }
}

Vector Converter::copy(Vector vector) {
  if (type_ == ValueType::bits) return to_bits(vector, dimensions_, converted_);
  converted_.resize(size_of(type_, vector.dimensions));
  unchanged_ = visit_type(type_, [&]<class To>(To /*zero*/) {
    return visit_type(vector.type, [&]<class From>(From /*zero*/) {
      return narrow<From>(vector, reinterpret_cast<To*>(converted_.data()));
    });
  });
  return {converted_.data(), type_, vector.dimensions};
}

bool Converter::takes(Matrix rows) {
  unchanged_ = true;
  const Vector all = convert({rows.data, rows.type, rows.rows * rows.dimensions});
  return unchanged_ && visit_type(type_, [&]<class T>(T /*zero*/) {
           const std::span values(static_cast<const T*>(all.data), all.dimensions);
           const bool has_rule = ignores_length(metric_) || metric_ == Metric::haversine ||
                                 metric_ == Metric::weighted_jaccard;
           for (std::size_t at = 0; has_rule && at < values.size(); at += rows.dimensions) {
             if (!suits(metric_, values.subspan(at, rows.dimensions))) return false;
           }
           return all_finite(values);
         });
}

void Converter::check_shape(Matrix rows, std::optional<std::uint64_t> first_row) const {
  const bool is_taken = rows.type == type_ || (is_dense(rows.type) && !is_document(type_)) ||
                        (rows.type == ValueType::set && type_ == ValueType::weights);
  if (!is_taken || (is_document(type_) && rows.documents == nullptr && rows.rows > 1) ||
      (!is_document(type_) && rows.documents != nullptr)) {
    refuse(
        Errc::invalid_value, first_row,
        fmt::format("the index holds {0} under {1}, and cannot take {2}; give {0}", sort_of(type_),
                    name_of(metric_), is_taken ? "a matrix of this form" : sort_of(rows.type)));
  }
  if (is_document(type_) ||
      (type_ == ValueType::bits && is_packed(rows.type, rows.dimensions, dimensions_)))
    return;
  require_dimensions(rows.dimensions, dimensions_, first_row);
}

void Converter::check(Matrix rows, std::optional<std::uint64_t> first_row) {
  check_shape(rows, first_row);
  const auto refuse_row = [&](std::size_t row, const std::string& fault) {
    refuse(Errc::invalid_value, first_row ? std::optional(*first_row + row) : std::nullopt, fault);
  };
  if (!is_dense(type_)) {
    for (std::size_t row = 0; row < rows.rows; ++row) {
      const auto fault = type_ == ValueType::bits ? fault_as_bits(rows.row(row), dimensions_)
                                                  : sets::fault_of(rows.row(row));
      if (fault) refuse_row(row, *fault);
    }
    return;
  }
  const std::size_t size = values_per_check / rows.dimensions + 1;
  for (std::size_t row = 0; row < rows.rows; row += size) {
    if (takes(rows.slice(row, std::min(size, rows.rows - row)))) continue;
    while (takes(rows.slice(row, 1))) ++row;
    refuse_row(row, name_fault(rows.row(row)));
  }
}

std::string Converter::name_fault(Vector vector) const {
  std::vector<double> values;
  widen(vector, values);
  for (std::size_t i = 0; i < values.size(); ++i) {
    const auto which = fmt::format("value {} (counting from 0) is {}", i, values[i]);
    if (!std::isfinite(values[i])) return which + "; only finite numbers are allowed";
    if (metric_ == Metric::haversine && std::abs(values[i]) > degree_limits.at(i)) {
      return fmt::format("{}; {}", which, degrees_remedy);
    }
    if (metric_ == Metric::weighted_jaccard && values[i] < 0)
      return which + "; weighted_jaccard takes no negative values";
    if (!Converter(type_, Metric::euclidean, 1).takes({&values[i], ValueType::float64, 1, 1})) {
      return fmt::format(
          "{}, which {} cannot hold; {}", which, name_of(type_),
          type_ == ValueType::float32 ? "scale the values down" : "store the vectors as float32");
    }
  }
  return fmt::format(
      "the vector is all zeros{}, so it has no direction for the metric {}; leave it "
      "out, or use another metric",
      vector.type == type_ ? "" : fmt::format(" as {}", name_of(type_)), name_of(metric_));
}

void widen(Vector vector, double* values) {
  if (vector.type == ValueType::bits) {
    for (std::size_t d = 0; d < vector.dimensions; ++d) values[d] = bit_at(vector.data, d);
    return;
  }
  visit_type(vector.type, [&]<class From>(From /*zero*/) { return narrow<From>(vector, values); });
}

}  // namespace nearstone::metric
