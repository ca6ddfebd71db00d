#include "storage/journal.h"

#include <algorithm>

namespace nearstone::storage {
namespace {

constexpr std::uint64_t kept_entries = 8192;
constexpr std::size_t pages_per_entry = 64;
constexpr std::size_t name_bytes = 1 + sizeof(std::uint32_t);

std::string key_of(std::uint64_t entry) {
  return "journal" + std::string(BigEndian<std::uint32_t>(entry % kept_entries).bytes());
}

}  // namespace

void add_to_journal(std::span<const PageChange> changes, Tally& tally, std::vector<Write>& writes) {
  for (std::size_t i = 0; i < changes.size(); ++i) {
    if (i % pages_per_entry == 0) writes.push_back({Column::meta, key_of(tally.journal_entries++)});
    writes.back().value += static_cast<char>(changes[i].column);
    writes.back().value += bytes_of(&changes[i].number, 1);
  }
}

std::optional<std::vector<PageChange>> read_journal(const Database& database, const Tally& from,
                                                    const Tally& to) {
  if (to.version < from.version || to.journal_entries - from.journal_entries > kept_entries)
    return std::nullopt;
  std::vector<std::pair<Column, std::uint32_t>> names;
  for (std::uint64_t entry = from.journal_entries; entry < to.journal_entries; ++entry) {
    const auto stored = database.get(Column::meta, key_of(entry));
    if (!stored) return std::nullopt;
    for (std::size_t at = 0; at + name_bytes <= stored->size(); at += name_bytes) {
      const auto column = load<Column>(&(*stored)[at]);
      if (column > paged_columns.back()) return std::nullopt;
      names.emplace_back(column, load<std::uint32_t>(&(*stored)[at + 1]));
    }
  }
  std::ranges::sort(names);
  std::vector<PageChange> changes;
  for (std::size_t i = 0; i < names.size(); ++i) {
    if (i == 0 || names[i] != names[i - 1]) changes.push_back({names[i].first, names[i].second});
  }
  return changes;
}

}  // namespace nearstone::storage
