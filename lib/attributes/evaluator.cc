#include "lib/attributes/evaluator.h"

#include <array>
#include <map>

#include "lib/attributes/keys.h"
#include "lib/attributes/reading.h"
#include "lib/simd/kernels.h"

namespace nearstone::attributes {
namespace {

using storage::chunk_rows;
using storage::PostingKey;
using Kind = Filter::Kind;
using ChunkBits = Evaluator::ChunkBits;

// Enough pages to read at once, and little memory for each level of OR.
constexpr std::size_t slab_chunks = 64;

bool is_clear(std::span<const std::uint64_t> words) {
  return std::ranges::all_of(words, [](std::uint64_t word) { return word == 0; });
}

// The bytes after a key's are zero, so the last can make the bound that comes next.
PostingKey after(PostingKey key) {
  key.back() |= 1;
  return key;
}

std::vector<Span> spans_of(std::span<const KeyRange> ranges) {
  std::vector<Span> spans;
  // Makes a bound that is exact for all keys but the doubtful ones.
  const auto bound_of = [&](Bytes edge, bool is_low) {
    const bool is_after = edge.ends_with('\0');
    if (is_after) edge.remove_suffix(1);
    const PostingKey key = cut_key(edge.substr(0, max_whole_key));
    if (edge.size() <= max_whole_key) return is_after ? after(key) : key;
    PostingKey end = key;
    end.back() = ~std::uint64_t{0};
    spans.push_back({after(key), end, true});
    return is_low ? end : after(key);
  };
  for (const KeyRange& range : ranges) {
    if (range.is_point()) {
      const PostingKey key = cut_key(range.low);
      spans.push_back({key, after(key), range.low.size() > max_whole_key});
      continue;
    }
    const PostingKey low = bound_of(range.low, true);
    const PostingKey high =
        range.high ? bound_of(*range.high, false) : PostingKey{~std::uint64_t{0}};
    if (low < high) spans.push_back({low, high, false});
  }
  std::ranges::sort(spans, {}, &Span::low);
  return spans;
}

void set_bits(std::span<const std::uint16_t> rows, ChunkBits& bits) {
  if (rows.size() < 96) {
    for (const std::uint16_t row : rows) bits[row / 64] |= std::uint64_t{1} << row % 64;
    return;
  }
  // Stores to bytes do not wait for each other, as changes to one word do.
  std::array<std::uint8_t, chunk_rows> marks{};
#pragma GCC unroll 8
  for (const std::uint16_t row : rows) marks[row] = 1;
  simd::kernels().add_marks(marks.data(), marks.size(), bits.data());
}

// Each side skips ahead in the other, so a long list costs no more than the page has keys.
template <class Visitor>
void for_each_run(const storage::PostingPage& page, std::span<const Span> spans, Visitor visit) {
  for (std::size_t first = 0; !spans.empty();) {
    first = page.lower_bound(first, spans[0].low);
    if (first == page.counts.size()) return;
    const PostingKey key = page.key(first);
    if (key >= spans[0].high) {
      spans = {std::ranges::upper_bound(spans, key, {}, &Span::high), spans.end()};
      continue;
    }
    const bool is_one = first + 1 == page.counts.size() || page.key(first + 1) >= spans[0].high;
    const std::size_t end = is_one ? first + 1 : page.lower_bound(first, spans[0].high);
    visit(page.rows_of(first, end), spans[0].is_doubtful);
    first = end;
    spans = spans.subspan(1);
  }
}

// `rows` are distinct.
void add_rows(std::span<const std::uint16_t> rows, ChunkBits& bits) {
  rows.size() == chunk_rows ? bits.fill(~std::uint64_t{0}) : set_bits(rows, bits);
}

}  // namespace

void Evaluator::find(const Filter& filter, storage::PageReader& reader, std::size_t first_chunk,
                     Words rows) {
  reader_ = &reader;
  for (std::size_t chunk = first_chunk; !rows.empty(); chunk += slab_chunks) {
    const Words slab = rows.first(std::min(slab_chunks * chunk_words, rows.size()));
    const std::uint64_t count =
        std::min<std::uint64_t>(meta_->rows - chunk * chunk_rows, 64 * slab.size());
    std::ranges::fill(slab.first(count / 64), ~std::uint64_t{0});
    std::ranges::fill(slab.subspan(count / 64), 0);
    if (count % 64 != 0) slab[count / 64] = (std::uint64_t{1} << count % 64) - 1;
    narrow(filter, chunk, slab);
    rows = rows.subspan(slab.size());
  }
}

void Evaluator::narrow(const Filter& filter, std::size_t first_chunk, Words rows) {
  if (filter.kind == Kind::all_of) {
    for (const Filter& part : filter.parts) narrow(part, first_chunk, rows);
  } else if (filter.kind == Kind::any_of) {
    unite(filter.parts, first_chunk, rows);
  } else {
    test(filter, first_chunk, rows);
  }
}

void Evaluator::unite(std::span<const Filter> parts, std::size_t first_chunk, Words rows) {
  std::vector<std::uint64_t> unmatched(rows.begin(), rows.end());
  std::vector<std::uint64_t> matched;
  for (const Filter& part : parts) {
    narrow(part, first_chunk, matched = unmatched);
    for (std::size_t i = 0; i < rows.size(); ++i) unmatched[i] &= ~matched[i];
  }
  for (std::size_t i = 0; i < rows.size(); ++i) rows[i] &= ~unmatched[i];
}

void Evaluator::test(const Filter& filter, std::size_t first_chunk, Words rows) {
  const auto chunk_of = [&](std::size_t chunk) {
    return rows.subspan(chunk * chunk_words, chunk_words);
  };
  std::vector<std::uint32_t> pages;
  std::vector<std::size_t> chunks;
  pages.reserve(rows.size() / chunk_words);
  chunks.reserve(pages.capacity());
  for (std::size_t chunk = 0; chunk < rows.size() / chunk_words; ++chunk) {
    const std::uint32_t page = meta_->directory->page_of(filter.field, first_chunk + chunk);
    if (page == storage::nowhere) {
      if (filter.kind != Kind::missing) std::ranges::fill(chunk_of(chunk), 0);
    } else if (!is_clear(chunk_of(chunk))) {
      pages.push_back(page);
      chunks.push_back(chunk);
    }
  }
  if (pages.empty()) return;

  const auto [known, is_new] = spans_.try_emplace(&filter);
  if (is_new) known->second = spans_of(filter.ranges);
  std::vector<std::pair<std::size_t, ChunkBits>> doubts;
  ChunkBits unknown{};
  reader_->read_each(storage::Column::postings, pages,
                     [&, known = known](std::size_t i, Bytes page) {
                       if (test_page(filter, known->second, storage::view_postings(page),
                                     chunk_of(chunks[i]), unknown))
                         doubts.emplace_back(chunks[i], unknown);
                     });
  for (const auto& [chunk, doubtful] : doubts)
    test_records(filter, (first_chunk + chunk) * chunk_rows, doubtful, chunk_of(chunk));
}

bool Evaluator::test_page(const Filter& filter, std::span<const Span> spans,
                          const storage::PostingPage& page, Words rows, ChunkBits& doubtful) const {
  if (page.has_overflowed()) {
    std::ranges::copy(rows, doubtful.begin());
    std::ranges::fill(rows, 0);
    return true;
  }
  const bool is_list = meta_->schema->fields[filter.field].type == AttributeType::list;
  ChunkBits inside{};
  bool has_doubts = false;
  // A list is only asked for single keys, so no run has a row twice.
  for_each_run(page, spans, [&](std::span<const std::uint16_t> run, bool is_doubtful) {
    if (is_doubtful && !std::exchange(has_doubts, true)) doubtful = {};
    add_rows(run, is_doubtful ? doubtful : inside);
  });
  if (filter.kind != Kind::inside) {
    const std::size_t keys = page.counts.size();
    ChunkBits present{};
    // The last key of a page of lists is the one that they all have.
    add_rows(is_list && keys > 0 ? page.rows_of(keys - 1, keys) : page.rows, present);
    for (std::size_t i = 0; i < chunk_words; ++i)
      inside[i] = filter.kind == Kind::missing ? ~present[i] : present[i] & ~inside[i];
  }
  for (std::size_t i = 0; has_doubts && i < chunk_words; ++i) {
    inside[i] &= ~doubtful[i];
    doubtful[i] &= rows[i];
  }
  for (std::size_t i = 0; i < chunk_words; ++i) rows[i] &= inside[i];
  return has_doubts;
}

void Evaluator::test_records(const Filter& filter, std::uint32_t first_row,
                             const ChunkBits& doubtful, Words rows) const {
  std::vector<std::uint32_t> unknown;
  for (std::uint32_t i = 0; i < chunk_rows; ++i) {
    if ((doubtful[i / 64] >> i % 64 & 1) != 0) unknown.push_back(first_row + i);
  }
  std::vector<bool> passes(unknown.size(), filter.passes(std::nullopt));
  read_records(reader_->store().database(), *meta_->schema, unknown,
               [&](std::size_t i, Bytes record) { passes[i] = filter.matches(record); });
  for (std::size_t i = 0; i < unknown.size(); ++i)
    rows[unknown[i] % chunk_rows / 64] |= std::uint64_t{passes[i]} << unknown[i] % 64;
}

}  // namespace nearstone::attributes
