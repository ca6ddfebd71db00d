#include "lib/metric/box.h"

#include <fmt/core.h>

#include <cmath>
#include <limits>

#include "lib/metric/elements.h"
#include "lib/metric/values.h"
#include "lib/refuse.h"

namespace nearstone::metric {

void Box::start(Vector min, Vector max, std::optional<std::uint64_t> row) {
  widen(min, min_);
  widen(max, max_);
  const bool is_earth = metric_ == Metric::haversine;
  wraps_ = is_earth && min_[1] > max_[1];
  for (std::size_t d = 0; d < min_.size(); ++d) {
    const auto ends = [&] {
      return fmt::format("in dimension {} (counting from 0) the box runs from {} to {}", d, min_[d],
                         max_[d]);
    };
    if (std::isnan(min_[d]) || std::isnan(max_[d])) {
      refuse(Errc::invalid_value, row, ends() + "; give numbers, or inf to open a side");
    }
    if (min_[d] > max_[d] && !(is_earth && d == 1)) {
      refuse(Errc::invalid_argument, row, ends() + "; min must not lie above max");
    }
    for (const double end : {min_[d], max_[d]}) {
      if (is_earth && std::isfinite(end) && std::abs(end) > degree_limits.at(d)) {
        refuse(Errc::invalid_value, row, fmt::format("{}; {}", ends(), degrees_remedy));
      }
    }
  }
  // So that a stored value, as it is printed, lies within a box that ends at it.
  visit_type(stored_, [&]<class Value>(Value /*zero*/) {
    if constexpr (!std::is_integral_v<Value>) {
      for (auto* ends : {&min_, &max_}) {
        for (double& end : *ends) end = static_cast<double>(static_cast<Value>(end));
      }
    }
  });
}

void Box::to(std::span<const storage::Bytes> items, double* distances) const {
  static constexpr std::array<double, 2> distance{std::numeric_limits<double>::infinity(), 0};
  visit_type(stored_, [&]<class Value>(Value /*zero*/) {
    visit_dimensions(
        min_.size(), [&, min = min_.data(), max = max_.data(), wraps = wraps_](auto dimensions) {
          for (const storage::Bytes item : items) {
            // Counting has no branch to mispredict. A range that wraps is met by one
            // of its two ends.
            std::size_t met = 0;
            std::size_t last = 0;
            for (std::size_t d = 0; d < dimensions; ++d) {
              const double value = element<Value>(item.data(), d);
              last = std::size_t{value >= min[d]} + std::size_t{value <= max[d]};
              met += last;
            }
            *distances++ = distance[met + (wraps && last == 1 ? 1 : 0) == 2 * dimensions];
          }
        });
  });
}

}  // namespace nearstone::metric
