// Checks vectors, and converts them between element types.
#pragma once

#include <cstddef>
#include <span>
#include <string>
#include <vector>

#include "nearstone/options.h"
#include "nearstone/values.h"

namespace nearstone::metric {

constexpr bool ignores_length(Metric metric) {
  return metric == Metric::cosine || metric == Metric::angular;
}

// Throws Errc::dimension_mismatch unless the two agree.
void require_dimensions(std::size_t given, std::size_t stored,
                        std::optional<std::uint64_t> row = {});

// Brings vectors to one type, and refuses those that the type or the metric cannot take.
class Converter {
 public:
  Converter(ValueType type, Metric metric) : type_(type), metric_(metric) {}

  // The vector's own memory if it has that type already; valid until the next call.
  // Throws Errc::invalid_value, naming `row` if there is one.
  Vector convert(Vector vector, std::optional<std::uint64_t> row = {});
  // The same, for a vector that convert() has taken before.
  Vector convert_again(Vector vector) { return vector.type == type_ ? vector : convert(vector); }

 private:
  ValueType type_;
  Metric metric_;
  std::vector<std::byte> converted_;
};

void widen(Vector vector, std::vector<double>& values);

}  // namespace nearstone::metric
