#include "lib/lsh/encoding.h"

#include <algorithm>
#include <bit>
#include <cmath>
#include <cstring>

namespace nearstone::lsh {
namespace {

// Encodes the residuals of a page's entries one by one.
class ResidualEncoder {
 public:
  ResidualEncoder(const storage::Meta& meta, const Point& centre)
      : is_dot_(meta.metric == Metric::dot), centre_(&centre), sketch_(centre.size() / 8) {}

  // `point` is rotated. `radius` is that of what the entry stands for.
  // Returns the factors of the code.
  storage::Factors add(const float* point, float radius, std::uint8_t* code) {
    last_ = simd::kernels().encode(point, centre_->data(), centre_->size(), sketch_.data(), code);
    squares_ += last_.squared_length + radius * radius;
    ++count_;
    // What matters is the best item below an entry, and a wider entry reaches nearer.
    const float offset = is_dot_ ? -0.4F * radius : last_.squared_length - 0.2F * radius * radius;
    return {offset, gain(last_.with_code)};
  }

  // Of the entry added last.
  [[nodiscard]] std::span<const std::uint8_t> sketch() const { return sketch_; }
  [[nodiscard]] float sketch_gain() const { return gain(last_.with_sketch); }

  [[nodiscard]] float radius() const { return static_cast<float>(std::sqrt(squares_ / count_)); }

 private:
  // <r, u> is about |r|^2 <code, u> / <code, r>, and a squared distance has it twice.
  [[nodiscard]] float gain(float with_code) const {
    return with_code > 0 ? (is_dot_ ? 1.0F : 2.0F) * last_.squared_length / with_code : 0;
  }

  bool is_dot_;
  const Point* centre_;
  std::vector<std::uint8_t> sketch_;
  simd::Encoded last_{};
  double squares_ = 0;
  std::uint32_t count_ = 0;
};

std::uint16_t top_half(float number, std::uint32_t rounding) {
  return (std::bit_cast<std::uint32_t>(number) + rounding) >> 16;
}

const float* centre_of(Record child) { return reinterpret_cast<const float*>(child.data()); }

}  // namespace

EncodedPage encode_bucket(const Space& space, const Cell& cell, storage::Row first_row) {
  const storage::Meta& meta = space.meta();
  const std::span<const Record> items = cell.records;
  const std::size_t count = items.size();
  const std::size_t runs = space.padded() / 8;
  EncodedPage result;
  Point point(space.padded());
  result.centre = cell.centre;
  space.rotate(result.centre.data());

  ResidualEncoder encoder(meta, result.centre);
  std::vector<std::uint8_t> refinements(storage::refinement_bytes(count, space.padded()));
  std::vector<std::uint16_t> offsets(storage::padded_factors(count), top_half(INFINITY, 0));
  std::vector<std::uint16_t> gains(offsets.size());
  std::vector<std::uint8_t> sketches(storage::sketch_bytes(count, space.padded()));
  for (std::size_t i = 0; i < count; ++i) {
    prefetch_value(space, items[std::min(i + 2, count - 1)]);
    space.to_point(items[i].data(), point.data());
    space.rotate(point.data());
    std::uint8_t* entry = &refinements[i * storage::refinement_stride(space.padded())];
    const storage::Factors factors = encoder.add(point.data(), 0, entry + sizeof factors);
    std::memcpy(entry, &factors, sizeof factors);
    // Rounded down: near the centre the error bound is too small to cover an excess.
    offsets[i] = top_half(factors.offset, 0);
    gains[i] = top_half(encoder.sketch_gain(), 0x8000);
    const auto [start, width] = storage::place_of_sketch(i, count, runs);
    std::uint8_t* out = &sketches[start];
    for (const std::uint8_t bits : encoder.sketch()) *std::exchange(out, out + width) = bits;
  }
  const bool all_equal = std::ranges::all_of(items, [&](Record item) {
    return std::memcmp(item.data(), items[0].data(), meta.value_bytes()) == 0;
  });
  result.page =
      storage::encode(storage::BucketPage{first_row, static_cast<std::uint32_t>(count), all_equal,
                                          result.centre, offsets, gains, sketches});
  if (has_refinements(meta))
    result.refinements = storage::encode(storage::RefinementPage{refinements});
  result.radius = encoder.radius();
  return result;
}

EncodedPage encode_node(const storage::Meta& meta, std::span<const Record> children,
                        std::uint32_t level) {
  const std::size_t padded = meta.padded_dimensions;
  EncodedPage result;
  // The median, since one outlier would drag a mean away and blur every other entry.
  std::vector<float> column(children.size());
  for (std::size_t d = 0; d < padded; ++d) {
    std::ranges::transform(children, column.begin(),
                           [&](Record child) { return centre_of(child)[d]; });
    result.centre.push_back(median<float>(column));
  }
  ResidualEncoder encoder(meta, result.centre);
  std::vector<std::uint8_t> codes(storage::code_bytes(children.size(), padded));
  std::vector<float> offsets;
  std::vector<float> gains;
  std::vector<std::uint32_t> pages;
  for (const Record record : children) {
    Child child{};
    std::memcpy(&child, centre_of(record) + padded, sizeof child);
    const storage::Factors factors =
        encoder.add(centre_of(record), child.radius, &codes[pages.size() * padded / 2]);
    offsets.push_back(factors.offset);
    gains.push_back(factors.gain);
    pages.push_back(child.page);
  }
  result.page =
      storage::encode(storage::NodePage{level, result.centre, pages, offsets, gains, codes});
  result.radius = encoder.radius();
  return result;
}

}  // namespace nearstone::lsh
