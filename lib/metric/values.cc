#include "lib/metric/values.h"

#include <fmt/core.h>

#include <Eigen/Core>
#include <algorithm>
#include <cmath>
#include <limits>

#include "lib/simd/kernels.h"

namespace nearstone::metric {
namespace {

template <class T>
std::span<const T> elements(Vector vector) {
  return {static_cast<const T*>(vector.data), vector.dimensions};
}

template <class Visitor>
auto visit_elements(Vector vector, Visitor visitor) {
  switch (vector.type) {
    case ValueType::float32: return visitor(elements<float>(vector));
    case ValueType::float16: return visitor(elements<Eigen::half>(vector));
    case ValueType::uint8: return visitor(elements<std::uint8_t>(vector));
    case ValueType::int8: return visitor(elements<std::int8_t>(vector));
    default: return visitor(elements<double>(vector));
  }
}

struct Survey {
  bool finite;
  bool zero;
};

template <class T>
Survey survey(std::span<const T> values) {
  if constexpr (std::is_same_v<T, float>) {
    const double squared =
        simd::kernels().of(ValueType::float32).squared_length(values.data(), values.size());
    return {std::isfinite(squared), squared == 0};
  } else {
    return {std::ranges::all_of(values, [](T value) { return Eigen::numext::isfinite(value); }),
            std::ranges::all_of(values, [](T value) { return value == T(0); })};
  }
}

// Integers must arrive unchanged; a real that overflows becomes infinite, for survey() to find.
template <class From, class To>
bool narrow(std::span<const From> values, std::span<const To> room) {
  auto* out = const_cast<To*>(room.data());
  bool unchanged = true;
  for (const From value : values) {
    const auto number = static_cast<double>(value);
    if constexpr (std::is_integral_v<To>) {
      const bool fits =
          number >= std::numeric_limits<To>::min() && number <= std::numeric_limits<To>::max();
      *out = static_cast<To>(fits ? number : 0);
      unchanged &= *out++ == number;
    } else {
      *out++ = static_cast<To>(number);
    }
  }
  return unchanged;
}

// Whether `vector` is fit to store as `converted`, which may be the same memory.
Survey convert_into(Vector vector, Vector converted) {
  return visit_elements(converted, [&](auto to) {
    const bool fits = vector.type == converted.type ||
                      visit_elements(vector, [&](auto from) { return narrow(from, to); });
    return fits ? survey(to) : Survey{false, false};
  });
}

std::string name_fault(Vector vector, ValueType type, Metric metric) {
  std::vector<double> values;
  widen(vector, values);
  for (std::size_t i = 0; i < values.size(); ++i) {
    const auto which = fmt::format("value {} (counting from 0) is {}", i, values[i]);
    if (!std::isfinite(values[i])) return which + "; only finite numbers are allowed";
    double room = 0;
    if (!convert_into({&values[i], ValueType::float64, 1}, {&room, type, 1}).finite) {
      return fmt::format(
          "{}, which {} cannot hold; {}", which, name_of(type),
          type == ValueType::float32 ? "scale the values down" : "store the vectors as float32");
    }
  }
  return fmt::format(
      "the vector is all zeros{}, so it has no direction for the metric {}; leave it "
      "out, or use another metric",
      vector.type == type ? "" : fmt::format(" as {}", name_of(type)), name_of(metric));
}

[[noreturn]] void refuse(Errc code, std::optional<std::uint64_t> row, const std::string& cause) {
  throw row ? Error(code, *row, cause) : Error(code, cause);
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

Vector Converter::convert(Vector vector, std::optional<std::uint64_t> row) {
  Vector converted = vector;
  if (vector.type != type_) {
    converted_.resize(vector.dimensions * size_of(type_));
    converted = {converted_.data(), type_, vector.dimensions};
  }
  const Survey found = convert_into(vector, converted);
  if (found.finite && !(found.zero && ignores_length(metric_))) return converted;
  refuse(Errc::invalid_value, row, name_fault(vector, type_, metric_));
}

void widen(Vector vector, std::vector<double>& values) {
  values.resize(vector.dimensions);
  visit_elements(vector, [&](auto from) { return narrow(from, elements<double>(values)); });
}

}  // namespace nearstone::metric
