#include "lib/query/recent_matches.h"

namespace nearstone::query {
namespace {

// A stream of new filters passes through them all, and more would push the pages of the index out
// of the processor's cache.
constexpr std::size_t most_entries = 16;

}  // namespace

std::string RecentMatches::key_of(const Where& where, std::uint64_t version) {
  std::string key;
  const auto add_number = [&](std::uint64_t number) { key += storage::bytes_of(&number, 1); };
  add_number(version);
  add_number(where.text->size());
  key += *where.text;
  for (const Parameter& parameter : where.parameters) {
    add_number(parameter.values.size());
    for (const Value& value : parameter.values) attributes::append_cell(value, key);
  }
  return key;
}

SharedMatches RecentMatches::find(const std::string& key) {
  const std::lock_guard lock(mutex_);
  const auto found = std::ranges::find(entries_, key, &Entry::key);
  if (found == entries_.end()) return nullptr;
  entries_.splice(entries_.begin(), entries_, found);
  return found->matches;
}

void RecentMatches::keep(std::string key, SharedMatches matches, std::size_t bytes) {
  bytes += key.size();
  const std::lock_guard lock(mutex_);
  entries_.push_front({std::move(key), std::move(matches), bytes});
  for (held_ += bytes; held_ > memory_ || entries_.size() > most_entries; entries_.pop_back())
    held_ -= entries_.back().bytes;
}

}  // namespace nearstone::query
