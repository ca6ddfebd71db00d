#include "lib/query/recent_matches.h"
#include <chrono>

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

bool RecentMatches::drop_oldest() {
  const std::lock_guard lock(mutex_);
  if (entries_.empty()) return false;
  entries_.pop_back();
  return true;
}

// A join needs two at once. Others may be held by an export, or by a call that waits for this one,
// so the wait ends after far longer than a search of so many items takes.
std::shared_ptr<void> RecentMatches::reserve(std::size_t bytes) {
  const auto has_room = [&] { return use_->bytes + bytes <= std::max(memory_, 2 * bytes); };
  const auto latest = std::chrono::steady_clock::now() + std::chrono::nanoseconds(100 * bytes);
  std::unique_lock lock(use_->mutex);
  while (!has_room() && std::chrono::steady_clock::now() < latest) {
    lock.unlock();
    const bool has_dropped = drop_oldest();
    lock.lock();
    if (!has_dropped) use_->lessened.wait_for(lock, std::chrono::milliseconds(1), has_room);
  }
  use_->bytes += bytes;
  lock.unlock();
  return {nullptr, [use = use_, bytes](void* /*nothing*/) {
            const std::lock_guard releasing(use->mutex);
            use->bytes -= bytes;
            use->lessened.notify_all();
          }};
}

SharedMatches RecentMatches::add(
    std::string key, std::size_t bytes,
    const std::function<std::unique_ptr<attributes::Matches>()>& make) {
  struct Held {
    std::shared_ptr<void> room;
    std::unique_ptr<attributes::Matches> matches;
  };
  const auto held = std::make_shared<Held>(Held{reserve(bytes + key.size()), make()});
  SharedMatches matches(held, held->matches.get());
  const std::lock_guard lock(mutex_);
  entries_.push_front({std::move(key), matches});
  if (entries_.size() > most_entries) entries_.pop_back();
  return matches;
}

}  // namespace nearstone::query
