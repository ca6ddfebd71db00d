#include "lib/attributes/matches.h"

#include <cstring>
#include "lib/attributes/evaluator.h"
#include "lib/simd/kernels.h"
#include "storage/posting_pages.h"

namespace nearstone::attributes {
namespace {

using storage::Column;
using storage::List;

constexpr std::size_t words_per_page = storage::list_page_entries / 64;

std::size_t count_of(std::span<const std::uint64_t> words) {
  return simd::kernels().count_bits(words.data(), words.data(), words.size_bytes()).either;
}

// Whether any of the numbers on this page of a list is among them.
bool touches(const Bitmap& numbers, std::size_t page) {
  std::uint64_t any = 0;
  for (const std::uint64_t word :
       std::span(numbers.words).subspan(page * words_per_page, words_per_page))
    any |= word;
  return any != 0;
}

// Adds to `to` what the list says of each of `from`, all of which are below `size`.
void follow(storage::PageReader& reader, const storage::Meta& meta, List list, const Bitmap& from,
            std::uint64_t size, Bitmap& to) {
  const Column column = place_in(list, 0).column;
  std::vector<std::uint32_t> firsts;
  std::vector<std::uint32_t> pages;
  const auto read = [&] {
    reader.read_each(column, pages, [&](std::size_t i, Bytes page) {
      if (storage::is_vacant(page)) return;
      const auto add = [&](std::uint32_t number) {
        const std::uint32_t entry = storage::entry_of(page, number - firsts[i]);
        if (entry / 64 < to.words.size()) to.insert(entry);
      };
      for (std::uint64_t first = firsts[i]; first - firsts[i] < storage::list_page_entries;
           first += 64) {
        if (from.words[first / 64] == 0) continue;
        const char* entries = &page[4 * (first - firsts[i])];
        const bool are_equal = std::memcmp(entries, entries + 4, 4 * 63UL) == 0;
        are_equal ? add(first) : from.for_each(first, first + 64, add);
      }
    });
    firsts.clear();
    pages.clear();
  };
  for (std::uint64_t first = 0; first < size; first += storage::list_page_entries) {
    const std::uint32_t page = place_in(list, first).page;
    if (!touches(from, first / storage::list_page_entries) || page >= meta.size(column).pages)
      continue;
    firsts.push_back(first);
    pages.push_back(page);
    if (pages.size() == 1024) read();
  }
  read();
}

}  // namespace

Bitmap::Bitmap(std::uint64_t size, bool is_cleared) {
  const std::size_t count = storage::round_up(size + 1, storage::chunk_rows) / 64;
  memory = std::make_unique_for_overwrite<std::uint64_t[]>(count);
  words = {memory.get(), count};
  if (is_cleared) std::ranges::fill(words, 0);
}

std::size_t Matches::memory_for(const storage::Meta& meta) {
  return (meta.rows + meta.size(meta.cell_column()).pages + meta.size(Column::nodes).pages) / 8 +
         2048;
}

Matches::Matches(const Filter& filter, const storage::Meta& meta, storage::PageReader& reader)
    : Matches(meta) {
  Evaluator(meta).find(filter, reader, 0, rows_.words);
  count_ = count_of(rows_.words);
  if (filter.matches({})) count_ -= std::min(count_, meta.rows - meta.count);
}

std::uint32_t Matches::sampled_chunk() const { return rows_.words.size() / chunk_words / 2; }

bool Matches::are_dense() const {
  return count_of(rows_.words.subspan(sampled_chunk() * chunk_words, chunk_words)) >=
         storage::chunk_rows / 64;
}

std::size_t Matches::select(storage::Rows rows, std::size_t count, std::uint64_t* bits) const {
  for (std::size_t first = 0; first < count; first += 64) {
    const std::size_t size = std::min<std::size_t>(count - first, 64);
    std::uint64_t word = 0;
    if (rows.listed != nullptr) {
      for (std::size_t i = 0; i < size; ++i) word |= std::uint64_t{contains(rows[first + i])} << i;
    } else {
      const std::uint32_t row = rows[first];
      word = rows_.words[row / 64] >> row % 64;
      if (row % 64 + size > 64) word |= rows_.words[row / 64 + 1] << (64 - row % 64);
      word &= ~std::uint64_t{0} >> (64 - size);
    }
    bits[first / 64] = word;
  }
  return count_of({bits, (count + 63) / 64});
}

// While rows lie as a bulk load gave them out, those near in number share a cell.
void Matches::locate(const storage::Meta& meta, storage::PageReader& reader) const {
  const std::lock_guard lock(mutex_);
  if (is_located_) return;
  const std::size_t pages = meta.size(Column::places).pages;
  std::size_t touched = 0;
  for (std::size_t page = 0; page < std::min(pages, rows_.words.size() / words_per_page); ++page)
    touched += touches(rows_, page) ? 1 : 0;
  const bool are_scattered = meta.changes_since_training > meta.rows / 8;
  if (2 * touched <= pages || (are_scattered && count_ <= meta.rows / 16)) {
    const std::uint64_t cell_count = meta.size(meta.cell_column()).pages;
    const std::uint64_t node_count = meta.size(Column::nodes).pages;
    Bitmap cells(cell_count, true);
    follow(reader, meta, List::places, rows_, meta.rows, cells);
    if (meta.kind == Kind::kdtree) {
      Bitmap nodes(node_count, true);
      follow(reader, meta, List::cell_parents, cells, cell_count, nodes);
      for (std::size_t known = 0; known != count_of(nodes.words);) {
        known = count_of(nodes.words);
        follow(reader, meta, List::node_parents, nodes, node_count, nodes);
      }
      nodes_ = std::move(nodes);
    }
    cells_ = std::move(cells);
  }
  is_located_ = true;
}

}  // namespace nearstone::attributes
