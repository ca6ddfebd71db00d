#include "lib/maintain/derived.h"

#include <fmt/core.h>

#include <bit>
#include <cmath>
#include <map>

#include "lib/kdtree/space.h"
#include "lib/lsh/encoding.h"

namespace nearstone::maintain {
namespace {

using storage::Bytes;
using storage::Column;

constexpr std::uint64_t most_signed_items = 1'000'000;
// Rounding flips a bit that lies on the edge, and another value flips about half.
constexpr std::size_t bits_per_flip = 16;

bool are_close(const void* a, const void* b, std::size_t bytes) {
  return simd::kernels().count_bits(a, b, bytes).different <= 8 * bytes / bits_per_flip;
}

float as_float(std::uint16_t top_half) {
  return std::bit_cast<float>(std::uint32_t{top_half} << 16);
}

}  // namespace

Deriver::Deriver(const storage::Database& database, const storage::Meta& meta)
    : database_(&database), meta_(&meta), maker_(meta.metric, meta.shingle) {
  if (meta.has_tables()) hasher_.emplace(meta);
}

std::string Deriver::read(Column column, std::uint32_t number) const {
  std::string page;
  page.reserve(64);  // On the heap, where it is aligned.
  database_->get_pages(column, {&number, 1},
                       [&](std::uint32_t /*number*/, Bytes bytes) { page = bytes; });
  if (column != Column::originals && !is_sound(column, page, *meta_))
    database_->throw_damaged(
        fmt::format("entry {} of \"{}\" is malformed", number, name_of(column)));
  return page;
}

bool Deriver::agrees(const storage::LeafPage& leaf) const {
  const kdtree::Space space(*meta_);
  std::vector<double> value;
  std::vector<double> point(space.dimensions());
  for (std::size_t i = 0; i < leaf.items.count; ++i) {
    metric::widen(meta_->value_in(leaf.items[i]), value);
    space.to_point(value.data(), point.data());
    const std::size_t block = i / storage::node_width;
    for (std::size_t d = 0; d < value.size(); ++d) {
      const double* ends = &leaf.extents[d * storage::box_stride + block];
      if (value[d] < ends[0] || value[d] > ends[storage::node_width]) return false;
    }
    for (std::size_t d = 0; d < point.size(); ++d) {
      const float stored =
          leaf.points[(block * point.size() + d) * storage::node_width + i % storage::node_width];
      const float* ends = &leaf.boxes[d * storage::box_stride + block];
      if (std::abs(stored - simd::frame_coordinate(point[d], leaf.origin[d])) >
              1e-6 * std::abs(stored) + 1e-14 ||
          stored < ends[0] || stored > ends[storage::node_width])
        return false;
    }
  }
  return true;
}

bool Deriver::agrees(const storage::BucketPage& bucket, std::uint32_t number) const {
  std::map<std::uint32_t, std::string> items;
  for (std::size_t i = 0; i < bucket.count; ++i) items[bucket.rows[i]];
  std::vector<std::uint32_t> rows;
  rows.reserve(items.size());
  for (const auto& [row, item] : items) rows.push_back(row);
  for (std::span<const std::uint32_t> left = rows; !left.empty();) {
    const auto some = left.first(std::min<std::size_t>(left.size(), 32));
    database_->get_pages(Column::items, some,
                         [&](std::uint32_t row, Bytes item) { items[row] = item; });
    left = left.subspan(some.size());
  }
  std::vector<lsh::Arrival> arrivals;
  for (std::size_t i = 0; i < bucket.count; ++i) {
    const Bytes item =
        arrivals.emplace_back(lsh::Arrival{bucket.rows[i], items[bucket.rows[i]]}).item;
    if (item.size() <= meta_->value_bytes()) return false;
    if (bucket.all_equal &&
        meta_->value_in(item).bytes() != meta_->value_in(arrivals[0].item).bytes())
      return false;
  }
  storage::BucketPage empty{};
  empty.centre = bucket.centre;
  const lsh::EditedBucket encoded = lsh::edit_bucket(lsh::Space(*meta_), empty, {}, arrivals);
  const storage::BucketPage fresh = storage::view_bucket(encoded.page.data());
  const std::size_t padded = meta_->padded_dimensions;
  const std::string refinements =
      lsh::has_refinements(*meta_) ? read(Column::refinements, number) : "";
  if (!refinements.empty() &&
      refinements.size() != storage::refinement_page_bytes(bucket.count, padded))
    return false;
  const std::size_t stride = storage::refinement_stride(padded);
  // Of an item that lies at the centre, rounding decides every bit.
  const float least_gain =
      1e-4F * std::sqrt(simd::kernels().dot(bucket.centre.data(), bucket.centre.data(), padded));
  for (std::size_t i = 0; i < bucket.count; ++i) {
    if (std::max(as_float(fresh.gains[i]), as_float(bucket.gains[i])) <= least_gain) continue;
    const auto [first, step] = storage::place_of_sketch(i, bucket.count, padded / 8);
    std::size_t flips = 0;
    for (std::size_t at = first; at < first + padded / 8 * step; at += step)
      flips += std::popcount<std::uint8_t>(fresh.sketches[at] ^ bucket.sketches[at]);
    if (flips > padded / bits_per_flip || std::abs(fresh.gains[i] - bucket.gains[i]) > 8)
      return false;
    if (!refinements.empty() &&
        !are_close(storage::view_refinements(refinements, bucket.count, padded) + i * stride,
                   &encoded.refinements[i * stride], stride))
      return false;
  }
  return true;
}

bool Deriver::agrees_with_entries(const storage::TablePage& page) {
  const storage::Tables& tables = meta_->tables;
  for (std::size_t i = 0; i < page.rows.size(); ++i) {
    const std::uint32_t row = page.rows[i];
    const std::string item = read(Column::items, row);
    if (storage::is_vacant(item)) continue;
    const Vector value = meta_->value_in(item);
    if (is_document(value.type)) {
      const std::string original = read(Column::originals, row);
      if (maker_.make({original.data(), value.type, original.size()}) != value.bytes() ||
          page.sizes[i] != value.dimensions)
        return false;
      maker_.release();
    }
    const hashing::Signature& signature = hasher_->sign(value);
    if (!are_close(signature.data(), &page.sketches[i * tables.sketch_words],
                   8 * tables.sketch_words))
      return false;
    if (tables.refinement_words == 0) continue;
    const std::string refinements = read(Column::refinements, row / storage::refined_rows);
    if (!are_close(&signature[tables.sketch_words], refinement_of(tables, refinements, row),
                   8 * tables.refinement_words))
      return false;
  }
  return true;
}

bool Deriver::agrees(const storage::TablePage& head, std::uint32_t number) {
  if (number % (meta_->rows / most_signed_items + 1) != 0) return true;
  for (std::size_t i = 0; i < head.fences.size(); ++i) {
    if (!agrees_with_entries(storage::view_table_page(read(Column::chains, head.chain[i]).data())))
      return false;
  }
  return agrees_with_entries(head);
}

}  // namespace nearstone::maintain
