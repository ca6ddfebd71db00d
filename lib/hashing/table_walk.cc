#include "lib/hashing/table_walk.h"

#include <algorithm>
#include <bit>

namespace nearstone::hashing {

using storage::Column;

// So many words of sketches are on their way from memory during a scan.
constexpr std::size_t prefetched_words = 768;

void TableWalk::start(Vector query, std::size_t pages) {
  pass_size_ = pages;
  kernels_ = &simd::kernels();
  signature_ = &hasher_.sign(query);
  ranked_ = scanned_ = 0;
  unvisited_ = {};
  pending_.clear();
}

void TableWalk::rank_hashes(std::size_t table) {
  ranked_ |= std::uint64_t{1} << table;
  const std::size_t hashes = meta_->tables.hashes;
  std::array<std::uint32_t, simd::short_sort> order;  // NOLINT(*-member-init)
  for (std::size_t i = 0; i < hashes; ++i) {
    const auto margin = std::bit_cast<std::uint32_t>(hasher_.margins()[table * hashes + i]);
    order[i] = (margin & ~(storage::max_key_bits - 1)) | i;
  }
  kernels_->sort_short(order.data(), hashes);
  for (std::size_t i = 0; i < hashes; ++i) by_margin_[table][i] = order[i] % storage::max_key_bits;
}

void TableWalk::add_probe(std::size_t table, Flips flips, std::size_t prefix) {
  const storage::Tables& tables = meta_->tables;
  std::uint64_t key = 0;
  std::uint64_t open = 0;
  if (meta_->family == Family::minhash) {
    key = key_of(*meta_, signature_->data(), table);
    open = open_bits(prefix);
  } else {
    std::uint32_t mask = flips.ranks;
    if (mask != 0 && !hasher_.margins().empty()) {
      if ((ranked_ >> table & 1) == 0) rank_hashes(table);
      for (std::uint32_t ranks = std::exchange(mask, 0); ranks != 0; ranks &= ranks - 1)
        mask |= 1U << by_margin_[table][std::countr_zero(ranks)];
    }
    key = key_of_bits(bits_at(signature_->data(), table * tables.hashes, tables.hashes) ^ mask);
  }
  pending_.push_back({key & ~open, key | open, head_of(tables, table, key), 1, Column::buckets});
}

// Since a head leads to its chain, the heads of one table are enough.
void TableWalk::add_sweep() {
  pending_.assign(1, {0, ~std::uint64_t{0}, 0, static_cast<std::uint32_t>(meta_->tables.heads),
                      Column::buckets});
}

void TableWalk::open(Visit& visit) {
  const storage::TablePage page = storage::view_table_page(visit.page);
  const Probe& probe = visit.probe;
  const auto [below, within] = [&] {
    if (page.keys.size() > 16) {
      const auto first = std::ranges::lower_bound(page.keys, probe.low);
      return std::pair<std::size_t, std::size_t>(
          first - page.keys.begin(),
          std::upper_bound(first, page.keys.end(), probe.high) - page.keys.begin());
    }
    std::pair<std::size_t, std::size_t> counts{0, 0};
    for (const std::uint64_t key : page.keys) {
      counts.first += key < probe.low ? 1 : 0;
      counts.second += key <= probe.high ? 1 : 0;
    }
    return counts;
  }();
  const std::size_t first = page.starts[below];
  const std::size_t words = meta_->tables.sketch_words;
  visit.count = page.starts[within] - first;
  visit.sketches = page.sketches + first * words;
  visit.rows = page.rows.data() + first;
  visit.sizes = page.sizes == nullptr ? nullptr : page.sizes + first;

  if (page.fences.empty() || within < page.keys.size() || probe.column == Column::chains) return;
  // The page before the first fence that is high enough may end with such keys.
  const std::uint32_t from =
      std::max<std::ptrdiff_t>(
          std::ranges::lower_bound(page.fences, probe.low) - page.fences.begin(), 1) -
      1;
  const std::uint32_t end = std::ranges::upper_bound(page.fences, probe.high) - page.fences.begin();
  const std::size_t before = pending_.size();
  storage::for_each_run(page.chain, from, end, [&](std::uint32_t number, std::uint32_t pages) {
    pending_.push_back({probe.low, probe.high, number, pages, Column::chains});
  });
  std::reverse(pending_.begin() + static_cast<std::ptrdiff_t>(before), pending_.end());
}

void TableWalk::begin_pass(const storage::PageReader& reader) {
  std::size_t count = 0;
  for (; count < pass_size_ && !pending_.empty(); ++count) {
    Probe& next = pending_.back();
    visits_[count].probe = {next.low, next.high, next.page, 1, next.column};
    reader.prefetch_slot(next.column, next.page++);
    if (--next.pages == 0) pending_.pop_back();
  }
  unvisited_ = std::span(visits_).first(count);
  pass_size_ = std::min(2 * pass_size_, pages_per_pass);
}

// Each step is taken for all the pages before the next, so that their cache misses overlap.
bool TableWalk::pass(storage::PageReader& reader, std::uint32_t limit,
                     std::vector<Candidate>& found) {
  if (!is_in_pass()) begin_pass(reader);
  const std::size_t header_bytes = meta_->family == Family::minhash ? 1024 : 192;
  std::size_t ready = unvisited_.size();
  for (std::size_t i = 0; Visit & visit : unvisited_) {
    if (const storage::Page page = reader.find(visit.probe.column, visit.probe.page)) {
      storage::prefetch(visit.page = page.data(), header_bytes);
    } else {
      ready = std::min(ready, i);
      reader.want(visit.probe.column, visit.probe.page);
    }
    ++i;
  }
  for (Visit& visit : unvisited_.first(ready)) open(visit);
  scan(unvisited_.first(ready), limit, found);
  unvisited_ = unvisited_.subspan(ready);
  return !is_in_pass();
}

void TableWalk::scan(std::span<const Visit> visits, std::uint32_t limit,
                     std::vector<Candidate>& found) {
  const std::size_t words = meta_->tables.sketch_words;
  std::array<std::uint32_t, storage::max_table_entries> near;  // NOLINT(*-member-init)
  auto ahead = visits.begin();
  std::size_t words_ahead = 0;
  for (const Visit& visit : visits) {
    for (; ahead != visits.end() && words_ahead < prefetched_words; ++ahead) {
      if (ahead->count == 0) continue;
      storage::prefetch(ahead->sketches, 8 * words * ahead->count);
      __builtin_prefetch(ahead->rows);
      words_ahead += words * ahead->count;
    }
    words_ahead -= words * visit.count;
    scanned_ += visit.count;
    const std::size_t passed = kernels_->near_sketches(visit.sketches, visit.count, words,
                                                       signature_->data(), limit, near.data());
    for (const std::uint32_t entry : std::span(near).first(passed)) {
      const std::uint32_t place = entry & 0xFFFF;
      Candidate& one = found.emplace_back();
      one.different = entry >> 16;
      one.row = visit.rows[place];
      if (visit.sizes != nullptr) one.size = visit.sizes[place];
    }
  }
}

bool TableWalk::refine(storage::PageReader& reader, std::span<Candidate>& candidates) const {
  const storage::Tables& tables = meta_->tables;
  const auto page_of = [](const Candidate& one) { return one.row / storage::refined_rows; };
  constexpr std::size_t group = 64;
  std::array<const char*, group> refinements;  // NOLINT(*-member-init)
  for (std::size_t count = group; count == group;) {
    for (count = 0; count < std::min(group, candidates.size()); ++count) {
      const storage::Page page = reader.find(Column::refinements, page_of(candidates[count]));
      if (!page) break;
      refinements[count] = refinement_of(tables, page.bytes(), candidates[count].row);
      for (std::size_t word = 0; word < tables.refinement_words; word += 8)
        __builtin_prefetch(refinements[count] + 8 * word);
    }
    for (std::size_t i = 0; i < count; ++i) {
      candidates[i].different +=
          kernels_
              ->count_bits(refinements[i], &(*signature_)[tables.sketch_words],
                           8 * tables.refinement_words)
              .different;
    }
    candidates = candidates.subspan(count);
  }
  for (const Candidate& one : candidates) {
    if (!reader.find(Column::refinements, page_of(one)) &&
        !reader.want(Column::refinements, page_of(one)))
      break;
  }
  return candidates.empty();
}

}  // namespace nearstone::hashing
