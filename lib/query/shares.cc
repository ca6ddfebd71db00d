#include "lib/query/shares.h"

#include <fmt/core.h>

#include <thread>

#include "lib/hashing/design.h"
#include "lib/query/exact_scan.h"
#include "storage/posting_pages.h"

namespace nearstone::query {
namespace {

using storage::mib;

// The allowance beyond the budget pays for so much of the answers, the marks and the matches.
constexpr std::size_t free_answer_memory = 4 * mib;
constexpr std::size_t free_mark_memory = 2 * mib;
constexpr std::size_t free_match_memory = 2 * mib;
constexpr std::size_t budget_per_mark_byte = 16;

std::size_t mark_memory(const storage::Meta& meta) {
  return meta.rows / 8 - std::min<std::size_t>(meta.rows / 8, free_mark_memory);
}

// There is room for two at least, or else no filter is taken.
std::size_t match_memory(const storage::Meta& meta, std::size_t total) {
  const std::size_t each = meta.schema->fields.empty() ? 0 : mark_memory(meta);
  return each > total / budget_per_mark_byte ? 0 : std::clamp(total / 32, 2 * each, 8 * each);
}

// The hash functions, the directory of two versions, and the longest item, when it serves as a
// query.
std::size_t fixed_memory(const storage::Meta& meta) {
  return hashing::function_memory(meta.family, meta.dimensions, meta.tables.count) +
         8 * meta.schema->fields.size() * (meta.rows / storage::chunk_rows) +
         meta.size(storage::Column::items).largest;
}

std::size_t slot_memory(const storage::Meta& meta) {
  if (meta.has_tables()) return hashing::Search::memory_for(meta);
  return meta.kind == Kind::lsh ? lsh::Search::memory_for(meta) : kdtree::Search::memory_for(meta);
}

std::size_t context_memory(const storage::Meta& meta, std::size_t slots) {
  return storage::PageReader::memory_for(meta) + slots * slot_memory(meta) +
         (meta.kind == Kind::lsh ? ExactScan::memory_per_thread(meta) : 0);
}

// Scratch may take an eighth of the budget; beyond the first, a context gives way to the caches.
std::size_t take_contexts(storage::Budget& budget, std::size_t each, std::size_t threads) {
  const std::size_t count = std::clamp<std::size_t>(
      budget.total() / 8 / each, std::min<std::size_t>(threads, budget.total() >= 4 * each ? 2 : 1),
      4 * std::max(std::thread::hardware_concurrency(), 1U));
  budget.take(count * each);
  return count;
}

}  // namespace

std::size_t Shares::least_memory(const storage::Meta& meta) {
  return context_memory(meta, 1) + ExactScan::least_memory(meta) + fixed_memory(meta) + 4 * mib;
}

Shares::Shares(const storage::Meta& meta, storage::Budget& budget, std::size_t threads)
    : total(budget.total()),
      slots(std::clamp<std::size_t>(total / 64 / slot_memory(meta), 1, max_slots)),
      contexts(take_contexts(budget, context_memory(meta, slots), threads)),
      batch(budget.take(std::max(ExactScan::least_memory(meta), std::min(total / 32, 32 * mib)))),
      answers(free_answer_memory + budget.take(std::min(total / 64, 28 * mib))),
      spares(budget.take(std::min(total / 64, 32 * mib))),
      matches(free_match_memory + budget.take(match_memory(meta, total))),
      has_marks(mark_memory(meta) <= total / budget_per_mark_byte) {
  budget.take(fixed_memory(meta) + (has_marks ? mark_memory(meta) : 0));
}

void Shares::require_marks(const storage::Meta& meta, std::string_view needed_by) const {
  if (has_marks) return;
  // RocksDB's indexes may take a quarter of what the user gives.
  throw Error(Errc::memory_too_small,
              fmt::format("{} needs a bit of memory for each of the {} items; give at least {}MiB",
                          needed_by, meta.rows,
                          mark_memory(meta) * budget_per_mark_byte * 4 / 3 / mib + 1));
}

}  // namespace nearstone::query
