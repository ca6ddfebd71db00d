// Reads the elements of a value, whatever their type and alignment.
#pragma once

#include <Eigen/Core>

#include "nearstone/values.h"
#include "storage/keys.h"

namespace nearstone::metric {

// Calls `visitor` with a zero of the C++ type.
template <class Visitor>
auto visit_type(ValueType type, Visitor visitor) {
  switch (type) {
    case ValueType::float32: return visitor(float{});
    case ValueType::float16: return visitor(Eigen::half{});
    case ValueType::uint8: return visitor(std::uint8_t{});
    case ValueType::int8: return visitor(std::int8_t{});
    default: return visitor(double{});
  }
}

// Calls `visitor` with the number, as a constant if it is that of a map or of space, so that loops
// over so few dimensions are unrolled.
template <class Visitor>
auto visit_dimensions(std::size_t dimensions, Visitor visitor) {
  if (dimensions == 2) return visitor(std::integral_constant<std::size_t, 2>());
  if (dimensions == 3) return visitor(std::integral_constant<std::size_t, 3>());
  return visitor(dimensions);
}

template <class Value>
double element(const void* values, std::size_t index) {
  return static_cast<double>(storage::load<Value>(values, index));
}

}  // namespace nearstone::metric
