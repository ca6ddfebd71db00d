// What is settled about the index that some rows are read for.
#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <vector>

#include "mapping/mapping.h"
#include "nearstone/options.h"

namespace nearstone::mapping {

enum class Purpose : std::uint8_t {
  items,       // A value, and perhaps an id and attributes.
  queries,     // A value, and perhaps an id.
  updates,     // An id and attributes. The columns of the index's values are left unused.
  attributes,  // Attributes, and perhaps an id, for values that come from elsewhere.
};

struct Target {
  Purpose purpose = Purpose::items;
  std::optional<Metric> metric{};
  std::optional<ValueType> type{};  // One dense type stands for all.
  std::optional<std::size_t> dimensions{};
  std::optional<Mapping> mapping{};
  std::vector<AttributeInfo> attributes{};  // Those of the index, and of the files read so far.

  // A vector is a latitude and a longitude.
  [[nodiscard]] bool geographic() const { return metric == Metric::haversine; }
  [[nodiscard]] bool may_hold_documents() const { return !type || is_document(*type); }
  [[nodiscard]] bool takes_bits() const {
    return type ? type == ValueType::bits : metric == Metric::jaccard;
  }
};

}  // namespace nearstone::mapping
