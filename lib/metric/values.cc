#include "lib/metric/values.h"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <limits>

#include "lib/metric/elements.h"
#include "lib/refuse.h"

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
  return std::ranges::any_of(row, [](T value) { return value != T(0); });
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
  converted_.resize(vector.dimensions * size_of(type_));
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
           const bool has_rule = ignores_length(metric_) || metric_ == Metric::haversine;
           for (std::size_t at = 0; has_rule && at < values.size(); at += rows.dimensions) {
             if (!suits(metric_, values.subspan(at, rows.dimensions))) return false;
           }
           return all_finite(values);
         });
}

void Converter::check(Matrix rows, std::optional<std::uint64_t> first_row) {
  const std::size_t size = values_per_check / rows.dimensions + 1;
  for (std::size_t row = 0; row < rows.rows; row += size) {
    if (takes(rows.slice(row, std::min(size, rows.rows - row)))) continue;
    while (takes(rows.slice(row, 1))) ++row;
    refuse(Errc::invalid_value, first_row ? std::optional(*first_row + row) : std::nullopt,
           name_fault(rows.row(row)));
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
    if (!Converter(type_, Metric::euclidean).takes({&values[i], ValueType::float64, 1, 1})) {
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
  visit_type(vector.type, [&]<class From>(From /*zero*/) { return narrow<From>(vector, values); });
}

}  // namespace nearstone::metric
