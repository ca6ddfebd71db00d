// Finds the rows that match a filter, by their postings.
#pragma once

#include <array>
#include <map>
#include <span>
#include <vector>

#include "lib/attributes/filter.h"
#include "storage/page_store.h"
#include "storage/posting_pages.h"

namespace nearstone::attributes {

inline constexpr std::size_t chunk_words = storage::chunk_rows / 64;

// Of the keys in postings, from `low` up to but not including `high`.
struct Span {
  storage::PostingKey low;
  storage::PostingKey high;
  bool is_doubtful;  // Its keys were cut, so only the records can tell.
};

class Evaluator {
 public:
  using Words = std::span<std::uint64_t>;
  using ChunkBits = std::array<std::uint64_t, chunk_words>;

  explicit Evaluator(const storage::Meta& meta) : meta_(&meta) {}

  // Writes a bit for each row of whole chunks. The filter must last for as long as this is used.
  void find(const Filter& filter, storage::PageReader& reader, std::size_t first_chunk, Words rows);

 private:
  // These clear the bits of the rows that do not match.
  void narrow(const Filter& filter, std::size_t first_chunk, Words rows);
  void unite(std::span<const Filter> parts, std::size_t first_chunk, Words rows);
  void test(const Filter& filter, std::size_t first_chunk, Words rows);
  // Returns whether it has cleared any without knowing, which are then `doubtful`.
  bool test_page(const Filter& filter, std::span<const Span> spans,
                 const storage::PostingPage& page, Words rows, ChunkBits& doubtful) const;
  void test_records(const Filter& filter, std::uint32_t first_row, const ChunkBits& doubtful,
                    Words rows) const;

  const storage::Meta* meta_;
  storage::PageReader* reader_ = nullptr;
  std::map<const Filter*, std::vector<Span>> spans_;
};

}  // namespace nearstone::attributes
