// Multiplies many points by a fixed set of others, as a matrix product.
#pragma once

#include <algorithm>
#include <cstddef>
#include <span>
#include <vector>

#include "lib/simd/kernels.h"

namespace nearstone::lsh {

class Scorer {
 public:
  // Starts over with `count` columns, which score infinity until they are set.
  void reset(std::size_t count, std::size_t padded);
  void set_column(std::size_t column, const float* point);
  // Sets it so that scores order the columns by their distance from a row. Precision is best for
  // rows near `origin`, which must be the same for all columns.
  void set_centre(std::size_t column, const float* centre, const float* origin);

  // A multiple of 16.
  [[nodiscard]] std::size_t stride() const { return biases_.size(); }

  // scores[row * stride() + column] = bias - <row, column>, for the columns from `first`, a
  // multiple of simd::panel_width, and with `count` in place of stride(). Both buffers have room
  // for whole groups of rows.
  void score(const float* rows, std::size_t row_count, std::size_t first, std::size_t count,
             const float* biases, float* scores) const {
    simd::kernels().score_rows(rows, row_count, padded_, panels_.data() + first * padded_, biases,
                               count, scores);
  }
  void score(const float* rows, std::size_t row_count, float* scores) const {
    score(rows, row_count, 0, stride(), biases_.data(), scores);
  }

 private:
  std::size_t padded_ = 0;
  std::vector<float> panels_;
  std::vector<float> biases_;
  std::vector<float> moved_;
};

}  // namespace nearstone::lsh
