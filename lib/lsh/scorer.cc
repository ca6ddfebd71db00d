#include "lib/lsh/scorer.h"

#include <algorithm>
#include <limits>

namespace nearstone::lsh {

using simd::panel_width;

void Scorer::reset(std::size_t count, std::size_t padded) {
  padded_ = padded;
  panels_.assign(storage::round_up(count, panel_width) * padded, 0);
  biases_.assign(storage::round_up(count, 16), std::numeric_limits<float>::infinity());
  moved_.resize(padded);
}

void Scorer::set_column(std::size_t column, const float* point) {
  float* out = &panels_[column / panel_width * panel_width * padded_ + column % panel_width];
  for (std::size_t d = 0; d < padded_; ++d) out[d * panel_width] = point[d];
}

// With m = c - o, |x - c|^2 / 2 is |m|^2 / 2 + <o, m> - <x, m>, plus a term without c.
void Scorer::set_centre(std::size_t column, const float* centre, const float* origin) {
  std::transform(centre, centre + padded_, origin, moved_.begin(), std::minus());
  set_column(column, moved_.data());
  const auto dot = simd::kernels().dot;
  biases_[column] =
      dot(moved_.data(), moved_.data(), padded_) / 2 + dot(origin, moved_.data(), padded_);
}

}  // namespace nearstone::lsh
