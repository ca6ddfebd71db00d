#include "lib/lsh/encoding.h"

#include <algorithm>
#include <bit>
#include <cmath>
#include <cstring>
#include <numeric>

#include "storage/budget.h"

namespace nearstone::lsh {
namespace {

// Encodes the residuals of a page's entries one by one.
class ResidualEncoder {
 public:
  ResidualEncoder(const storage::Meta& meta, std::span<const float> centre)
      : is_dot_(meta.metric == Metric::dot), centre_(centre), sketch_(centre.size() / 8) {}

  // `point` is rotated. `radius` is that of what the entry stands for.
  // Returns the factors of the code.
  storage::Factors add(const float* point, float radius, std::uint8_t* code) {
    last_ = simd::kernels().encode(point, centre_.data(), centre_.size(), sketch_.data(), code);
    squares_ += last_.squared_length + radius * radius;
    ++count_;
    // What matters is the best item below an entry, and a wider entry reaches nearer.
    const float offset = is_dot_ ? -0.4F * radius : last_.squared_length - 0.2F * radius * radius;
    return {offset, gain(last_.with_code)};
  }

  // Of the entry added last.
  [[nodiscard]] std::span<const std::uint8_t> sketch() const { return sketch_; }
  [[nodiscard]] float square() const { return last_.squared_length; }
  [[nodiscard]] float sketch_gain() const { return gain(last_.with_sketch); }

  [[nodiscard]] float radius() const { return static_cast<float>(std::sqrt(squares_ / count_)); }

 private:
  // <r, u> is about |r|^2 <code, u> / <code, r>, and a squared distance has it twice.
  [[nodiscard]] float gain(float with_code) const {
    return with_code > 0 ? (is_dot_ ? 1.0F : 2.0F) * last_.squared_length / with_code : 0;
  }

  bool is_dot_;
  std::span<const float> centre_;
  std::vector<std::uint8_t> sketch_;
  simd::Encoded last_{};
  double squares_ = 0;
  std::uint32_t count_ = 0;
};

std::uint16_t top_half(float number, std::uint32_t rounding) {
  return (std::bit_cast<std::uint32_t>(number) + rounding) >> 16;
}

const float* centre_of(Record child) { return reinterpret_cast<const float*>(child.data()); }

// Long vectors get fewer entries, so that no page is too large for a small budget.
std::size_t entries_within(std::size_t usual, std::size_t padded) {
  return std::clamp<std::size_t>(usual * 1536 / padded, 16, usual);
}

// Moves the last entry into the place of each that is `removed`.
template <class Move>
void remove_entries(std::vector<std::uint32_t>& names, std::span<const std::uint32_t> removed,
                    Move move) {
  for (std::size_t entry = removed.empty() ? 0 : names.size(); entry-- > 0;) {
    if (!std::ranges::binary_search(removed, names[entry])) continue;
    move(names.size() - 1, entry);
    names[entry] = names.back();
    names.pop_back();
  }
}

// Until the page is made, the last block of sketches is as wide as the others.
class BucketDraft {
 public:
  // With room for so many more entries.
  BucketDraft(const Space& space, const storage::BucketPage& old, std::size_t more)
      : space_(space),
        page_(old),
        runs_(space.padded() / 8),
        stride_(storage::refinement_stride(space.padded())),
        encoder_(space.meta(), old.centre),
        point_(space.padded()),
        rows_(old.count),
        origins_(old.count),
        offsets_(old.offsets.begin(), old.offsets.begin() + old.count),
        gains_(old.gains.begin(), old.gains.begin() + old.count),
        sketches_(storage::round_up(old.count + more, sketch_block) * runs_ + sketch_block) {
    for (std::size_t i = 0; i < old.count; ++i) rows_[i] = old.rows[i];
    std::iota(origins_.begin(), origins_.end(), 0);
    refinements_.reserve(storage::refinement_bytes(more, space.padded()));
    refinements_.resize(more * stride_);
    if (old.count == 0) return;
    const auto [start, width] = last_block();
    std::copy_n(old.sketches.data(), start, sketches_.data());
    for (std::size_t run = 0; run < runs_; ++run)
      std::copy_n(&old.sketches[start + run * width], width,
                  &sketches_[start + run * sketch_block]);
  }

  void add(const char* value, std::uint32_t row) {
    space_.to_point(value, point_.data());
    space_.rotate(point_.data());
    std::uint8_t* entry = &refinements_[(rows_.size() - origins_.size()) * stride_];
    const storage::Factors factors = encoder_.add(point_.data(), 0, entry + sizeof factors);
    std::memcpy(entry, &factors, sizeof factors);
    // Rounded down: near the centre the error bound is too small to cover an excess.
    offsets_.push_back(top_half(factors.offset, 0));
    gains_.push_back(top_half(encoder_.sketch_gain(), 0x8000));
    std::uint8_t* out = sketch_of(rows_.size());
    for (const std::uint8_t bits : encoder_.sketch())
      *std::exchange(out, out + sketch_block) = bits;
    rows_.push_back(row);
  }

  void remove(std::span<const std::uint32_t> rows) {
    remove_entries(rows_, rows, [&](std::size_t last, std::size_t entry) {
      offsets_[entry] = offsets_[last];
      gains_[entry] = gains_[last];
      origins_[entry] = origins_[last];
      for (std::size_t at = 0; at < runs_ * sketch_block; at += sketch_block)
        sketch_of(entry)[at] = sketch_of(last)[at];
    });
    offsets_.resize(rows_.size());
    gains_.resize(rows_.size());
    origins_.resize(rows_.size());
  }

  [[nodiscard]] float radius() const { return encoder_.radius(); }

  // Of at least one entry.
  EditedBucket finish(float radius) {
    const std::size_t count = page_.count = rows_.size();
    const auto [start, width] = last_block();
    for (std::size_t run = 0; run < runs_; ++run)
      std::memmove(&sketches_[start + run * width], &sketches_[start + run * sketch_block], width);
    sketches_.resize(start + runs_ * width);
    sketches_.resize(storage::sketch_bytes(count, space_.padded()));
    offsets_.resize(storage::padded_factors(count), top_half(INFINITY, 0));
    gains_.resize(offsets_.size());
    const bool is_run = page_.changes == 0 &&
                        std::ranges::adjacent_find(rows_, [](std::uint32_t a, std::uint32_t b) {
                          return b != a + 1;
                        }) == rows_.end();
    page_.rows = is_run ? storage::Rows{rows_[0]} : storage::Rows{0, rows_.data()};
    page_.offsets = offsets_;
    page_.gains = gains_;
    page_.sketches = sketches_;
    page_.radius = radius;
    return {storage::encode(page_), std::move(origins_), std::move(refinements_)};
  }

 private:
  static constexpr std::size_t sketch_block = storage::sketch_block;

  std::uint8_t* sketch_of(std::size_t entry) {
    return &sketches_[entry / sketch_block * sketch_block * runs_ + entry % sketch_block];
  }
  [[nodiscard]] storage::SketchPlace last_block() const {
    return storage::place_of_sketch((rows_.size() - 1) / sketch_block * sketch_block, rows_.size(),
                                    runs_);
  }

  Space space_;
  storage::BucketPage page_;
  std::size_t runs_;
  std::size_t stride_;
  ResidualEncoder encoder_;
  Point point_;
  std::vector<std::uint32_t> rows_;
  std::vector<std::uint16_t> origins_;
  std::vector<std::uint16_t> offsets_;
  std::vector<std::uint16_t> gains_;
  std::vector<std::uint8_t> sketches_;
  std::vector<std::uint8_t> refinements_;
};

// A node that had no entries gets its radius.
EncodedPage change_node(const storage::Meta& meta, const storage::NodePage& old,
                        std::span<const std::uint32_t> removed, std::span<const Record> added) {
  const std::size_t stride = meta.padded_dimensions / 2;
  std::vector<std::uint32_t> pages(old.children.begin(), old.children.end());
  std::vector<float> offsets(old.offsets.begin(), old.offsets.end());
  std::vector<float> gains(old.gains.begin(), old.gains.end());
  std::vector<float> squares(old.squares, old.squares + pages.size());
  std::vector<std::uint8_t> codes(old.codes.begin(), old.codes.end());
  const std::array factors{&offsets, &gains, &squares};
  remove_entries(pages, removed, [&](std::size_t last, std::size_t entry) {
    for (std::vector<float>* all : factors) (*all)[entry] = (*all)[last];
    std::memmove(&codes[entry * stride], &codes[last * stride], stride);
  });
  for (std::vector<float>* all : factors) all->resize(pages.size());
  codes.resize(pages.size() * stride);
  codes.resize(storage::code_bytes(pages.size() + added.size(), meta.padded_dimensions));

  ResidualEncoder encoder(meta, old.centre);
  for (const Record record : added) {
    const Child child = child_in(record);
    const auto [offset, gain] =
        encoder.add(centre_of(record), child.radius, &codes[pages.size() * stride]);
    offsets.push_back(offset);
    gains.push_back(gain);
    squares.push_back(encoder.square());
    pages.push_back(child.page);
  }
  const float radius = old.children.empty() ? encoder.radius() : old.radius;
  return {storage::encode(storage::NodePage{old.level, old.centre, pages, offsets, gains, codes,
                                            squares.data(), radius, old.changes}),
          {},
          {old.centre.begin(), old.centre.end()},
          radius};
}

}  // namespace

PageSizes::PageSizes(const storage::Meta& meta)
    : bucket(entries_within(256, meta.padded_dimensions)),
      node(entries_within(96, meta.padded_dimensions)),
      root(std::clamp<std::size_t>(storage::mib / meta.padded_dimensions, 2 * node,
                                   storage::max_page_entries)) {}

void add_child(storage::Spool& children, std::span<const float> centre, Child child) {
  children.append(storage::bytes_of(centre.data(), centre.size()), storage::bytes_of(&child, 1));
}

Child child_in(Record record) { return storage::load<Child>(record.bytes().end() - sizeof(Child)); }

storage::Meta space_of_children(const storage::Meta& meta) {
  storage::Meta centres;
  centres.dimensions = centres.padded_dimensions = meta.padded_dimensions;
  centres.origin.resize(meta.padded_dimensions);
  return centres;
}

EncodedPage encode_bucket(const Space& space, const Cell& cell, storage::Rows rows) {
  const std::span<const Record> items = cell.records;
  Point centre = cell.centre;
  space.rotate(centre.data());
  storage::BucketPage empty{};
  empty.centre = centre;
  empty.all_equal = std::ranges::all_of(items, [&](Record item) {
    return std::memcmp(item.data(), items[0].data(), space.meta().value_bytes()) == 0;
  });
  BucketDraft draft(space, empty, items.size());
  for (std::size_t i = 0; i < items.size(); ++i) {
    prefetch_value(space, items[std::min(i + 2, items.size() - 1)]);
    draft.add(items[i].data(), rows[i]);
  }
  EditedBucket made = draft.finish(draft.radius());
  made.refinements.resize(storage::refinement_bytes(items.size(), space.padded()));
  return {std::move(made.page),
          has_refinements(space.meta()) ? storage::encode(storage::RefinementPage{made.refinements})
                                        : "",
          std::move(centre), draft.radius()};
}

EditedBucket edit_bucket(const Space& space, const storage::BucketPage& old,
                         std::span<const std::uint32_t> removed, std::span<const Arrival> added) {
  BucketDraft draft(space, old, added.size());
  draft.remove(removed);
  for (const auto& [row, item] : added) draft.add(item.data(), row);
  return draft.finish(old.radius);
}

EncodedPage encode_node(const storage::Meta& meta, std::span<const Record> children,
                        std::uint32_t level) {
  // The median, since one outlier would drag a mean away and blur every other entry.
  Point centre(meta.padded_dimensions);
  std::vector<float> column(children.size());
  for (std::size_t d = 0; d < centre.size(); ++d) {
    std::ranges::transform(children, column.begin(),
                           [&](Record child) { return centre_of(child)[d]; });
    centre[d] = median<float>(column);
  }
  storage::NodePage empty{};
  empty.level = level;
  empty.centre = centre;
  return change_node(meta, empty, {}, children);
}

std::string edit_node(const storage::Meta& meta, const storage::NodePage& old,
                      std::span<const std::uint32_t> removed, std::span<const Record> added) {
  return change_node(meta, old, removed, added).page;
}

}  // namespace nearstone::lsh
