#include "storage/posting_pages.h"

#include <posting_pages_generated.h>

#include <algorithm>
#include <numeric>
#include <vector>

#include "storage/flat.h"

namespace nearstone::storage {
namespace {

constexpr std::size_t keys_per_mark = 64;
// One fetch has room for it.
constexpr std::size_t max_page_bytes = 500'000;

std::uint32_t sum_of(std::span<const std::uint16_t> counts) {
  return std::accumulate(counts.begin(), counts.end(), std::uint32_t{0});
}

std::vector<std::uint32_t> marks_of(std::span<const std::uint16_t> counts) {
  std::vector<std::uint32_t> marks{0};
  for (; counts.size() >= keys_per_mark; counts = counts.subspan(keys_per_mark))
    marks.push_back(marks.back() + sum_of(counts.first(keys_per_mark)));
  return marks;
}

std::size_t width_of(const PostingKey& key) {
  for (std::size_t word = key.size(); word-- > 0;) {
    if (key[word] != 0) return 8 * word + 8 - std::countr_zero(key[word]) / 8;
  }
  return 0;
}

// Copies a page key by key, so that the runs between changes cost a memcpy each.
class Merger {
 public:
  Merger(const PostingPage& old, std::span<const Posting> changes) : old_(old), width_(old.width) {
    for (const Posting& change : changes) width_ = std::max(width_, width_of(change.key));
    keys_.reserve((old.counts.size() + changes.size()) * width_);
    counts_.reserve(old.counts.size() + changes.size());
    rows_.reserve(old.rows.size() + changes.size());
  }

  // Of one key, above those so far.
  bool change(std::span<const Posting> changes) {
    const PostingKey& key = changes[0].key;
    copy_until(old_.lower_bound(next_key_, key));
    std::span<const std::uint16_t> had;
    if (next_key_ < old_.counts.size() && old_.key(next_key_) == key)
      had = take_rows(next_key_ + 1);

    const std::size_t before = rows_.size();
    for (const Posting& one : changes) {
      const auto place = std::ranges::lower_bound(had, one.row);
      rows_.insert(rows_.end(), had.begin(), place);
      if (one.is_added == (place != had.end() && *place == one.row)) return false;
      if (one.is_added) rows_.push_back(one.row);
      had = {one.is_added ? place : place + 1, had.end()};
    }
    rows_.insert(rows_.end(), had.begin(), had.end());
    if (rows_.size() == before) return true;

    counts_.push_back(rows_.size() - before);
    for (std::size_t at = 0; at < width_; at += 8)
      keys_ += BigEndian(key[at / 8]).bytes().substr(0, width_ - at);
    return true;
  }

  std::string finish() {
    copy_until(old_.counts.size());
    if (rows_.empty()) return std::string(vacant_page);
    const std::size_t bytes = keys_.size() + 3 * counts_.size() + 2 * rows_.size() + 128;
    if (bytes > max_page_bytes || rows_.size() > max_postings) return overflowed_postings();

    FlatBufferBuilder builder(bytes);
    const auto rows = put<std::uint16_t>(builder, rows_);
    const auto counts = put<std::uint16_t>(builder, counts_);
    const auto keys =
        builder.CreateVector(reinterpret_cast<const std::uint8_t*>(keys_.data()), keys_.size());
    const auto marks = put<std::uint32_t>(builder, marks_of(counts_));
    return storage::finish(builder,
                           stored::CreatePostingPage(builder, width_, keys, counts, marks, rows));
  }

 private:
  std::span<const std::uint16_t> take_rows(std::size_t end) {
    const std::size_t count = sum_of(old_.counts.first(end).subspan(next_key_));
    next_key_ = end;
    return old_.rows.subspan(std::exchange(next_row_, next_row_ + count), count);
  }

  void copy_until(std::size_t end) {
    if (end == next_key_) return;
    const std::size_t step = width_ == old_.width ? end - next_key_ : 1;
    for (std::size_t i = next_key_; i < end; i += step)
      keys_.append(old_.keys + i * old_.width, step * old_.width).append(width_ - old_.width, '\0');
    counts_.insert(counts_.end(), old_.counts.begin() + next_key_, old_.counts.begin() + end);
    const std::span<const std::uint16_t> rows = take_rows(end);
    rows_.insert(rows_.end(), rows.begin(), rows.end());
  }

  PostingPage old_;
  std::size_t width_;
  std::size_t next_key_ = 0;
  std::size_t next_row_ = 0;
  std::string keys_;
  std::vector<std::uint16_t> counts_;
  std::vector<std::uint16_t> rows_;
};

}  // namespace

PostingKey to_posting_key(Bytes bytes) {
  PostingKey key{};
  for (std::size_t at = 0; at < bytes.size(); at += 8)
    key[at / 8] = from_big_endian<std::uint64_t>(bytes.substr(at));
  return key;
}

// The first 8 bytes settle most steps. A sound page has that many after any key's start.
std::size_t PostingPage::lower_bound(std::size_t first, const PostingKey& bound) const {
  const std::uint64_t mask = ~std::uint64_t{0} << 8 * (8 - std::min<std::size_t>(width, 8));
  const bool is_longer = width_of(bound) > width;
  const auto is_below = [&](std::size_t index) {
    const std::uint64_t head = swap_bytes(load<std::uint64_t>(keys + index * width)) & mask;
    if (head != bound[0]) return head < bound[0];
    return width <= 8 ? is_longer : key(index) < bound;
  };
  // Values that follow the items' places, or their time, lie wholly to one side in most pages.
  if (first == counts.size() || !is_below(first)) return first;
  if (is_below(counts.size() - 1)) return counts.size();
  for (std::size_t count = counts.size() - first; count > 0;) {
    const std::size_t half = count / 2;
    __builtin_prefetch(keys + (first + half / 2) * width);
    __builtin_prefetch(keys + (first + half + half / 2) * width);
    first += is_below(first + half) ? count - half : 0;
    count = half;
  }
  return first;
}

std::span<const std::uint16_t> PostingPage::rows_of(std::size_t first, std::size_t end) const {
  if (first == end) return {};
  const auto start_of_key = [&](std::size_t index) {
    return marks[index / keys_per_mark] + sum_of(counts.first(index).last(index % keys_per_mark));
  };
  return rows.first(start_of_key(end)).subspan(start_of_key(first));
}

bool is_sound_posting_page(Bytes page) {
  if (is_vacant(page)) return true;
  if (!verifies<stored::PostingPage>(page)) return false;
  const auto& table = *flatbuffers::GetRoot<stored::PostingPage>(page.data());
  const Bytes keys = view_bytes(table.keys());
  const auto counts = view(table.counts());
  const auto rows = view(table.rows());
  if (table.width() == 0) return counts.empty() && rows.empty();
  std::uint16_t all_rows = 0;
  for (const std::uint16_t row : rows) all_rows |= row;
  return table.width() <= max_posting_key_bytes && !keys.empty() &&
         keys.size() == counts.size() * table.width() && page.end() - keys.end() >= 8 &&
         std::accumulate(counts.begin(), counts.end(), std::uint64_t{0}) == rows.size() &&
         all_rows < chunk_rows && std::ranges::equal(view(table.marks()), marks_of(counts));
}

PostingPage view_postings(Bytes page) {
  if (is_vacant(page)) return {};
  const auto& table = *flatbuffers::GetRoot<stored::PostingPage>(page.data());
  return {table.width(), reinterpret_cast<const char*>(start_of(table.keys())),
          view(table.counts()), start_of(table.marks()), view(table.rows())};
}

std::string overflowed_postings() {
  FlatBufferBuilder builder;
  return finish(builder, stored::CreatePostingPage(builder));
}

std::optional<std::string> edit_postings(Bytes page, std::span<const Posting> changes) {
  const PostingPage old = view_postings(page);
  if (old.has_overflowed()) return std::string(page);
  Merger merger(old, changes);
  for (auto first = changes.begin(); first != changes.end();) {
    const auto end = std::find_if(first + 1, changes.end(),
                                  [&](const Posting& one) { return one.key != first->key; });
    if (!merger.change({first, end})) return std::nullopt;
    first = end;
  }
  return merger.finish();
}

}  // namespace nearstone::storage
