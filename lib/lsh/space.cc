#include "lib/lsh/space.h"

#include <bit>
#include <cmath>

#include "lib/metric/values.h"

namespace nearstone::lsh {
namespace {

double factor_of(const storage::Meta& meta, const simd::ValueKernels& kernels, const void* value) {
  if (!metric::ignores_length(meta.metric)) return 1;
  return 1 / std::sqrt(kernels.squared_length(value, meta.dimensions));
}

}  // namespace

void train_space(storage::Meta& meta, std::span<const storage::Record> sample) {
  Random random(meta.seed);
  // Where each round covers only part of a point, one more is needed to mix it as well.
  meta.rotation = draw_signs(
      (std::has_single_bit(meta.padded_dimensions) ? 3 : 4) * meta.padded_dimensions, random);
  meta.origin.assign(meta.dimensions, 0);
  if (sample.empty()) return;

  const std::size_t count = sample.size();
  const simd::ValueKernels& kernels = simd::kernels().of(meta.value_type);
  std::vector<std::vector<double>> values(count);
  for (std::size_t i = 0; i < count; ++i) {
    const char* value = sample[i].data();
    metric::widen({value, meta.value_type, meta.dimensions}, values[i]);
    const double factor = factor_of(meta, kernels, value);
    for (double& coordinate : values[i]) coordinate *= factor;
  }
  std::vector<double> column(count);
  std::vector<double> squared_lengths(count);
  for (std::size_t d = 0; d < meta.dimensions; ++d) {
    for (std::size_t i = 0; i < count; ++i) column[i] = values[i][d];
    meta.origin[d] = median<double>(column);
    for (std::size_t i = 0; i < count; ++i) {
      squared_lengths[i] += std::pow(values[i][d] - meta.origin[d], 2);
    }
  }
  std::erase(squared_lengths, 0);
  meta.scale = squared_lengths.empty() ? 1 : 1 / std::sqrt(median<double>(squared_lengths));
}

float Space::to_point(const void* value, ValueType type, float* point) const {
  const simd::ValueKernels& kernels = simd::kernels().of(type);
  std::fill(point + meta_->dimensions, point + padded(), 0.0F);
  return kernels.to_point(value, meta_->dimensions, factor_of(*meta_, kernels, value),
                          meta_->origin.data(), meta_->scale, point);
}

void Space::rotate(float* point) const {
  simd::kernels().rotate(point, padded(), meta_->rotation.data(),
                         meta_->rotation.size() / padded());
}

}  // namespace nearstone::lsh
