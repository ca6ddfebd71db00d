#include "tests/stress/model.h"

namespace nearstone::stress {
namespace {

template <class Range>
std::uint64_t hash_of(const Range& range) {
  const auto bytes = std::as_bytes(std::span(range));
  return std::hash<std::string_view>()({reinterpret_cast<const char*>(bytes.data()), bytes.size()});
}

}  // namespace

std::uint64_t fingerprint_of(const Item& item) {
  std::uint64_t hash = mix(item.id.number(), hash_of(item.id.text()));
  for (const std::uint64_t part : {hash_of(item.vector), hash_of(item.text), hash_of(item.weights)})
    hash = mix(hash, part);
  for (const Token& token : item.set) hash = mix(hash, std::hash<Token>()(token));
  return hash;
}

WriteSummary Model::apply(std::span<const Change> changes) {
  WriteSummary summary;
  for (const Change& change : changes) {
    const auto [entry, is_new] = places_.try_emplace(change.id, items_.size());
    const std::size_t place = entry->second;
    if (is_new) {
      items_.push_back(change);
    } else {
      fingerprint_ -= fingerprint_at(place);
    }
    if (change.point) {
      items_[place] = change;
      fingerprint_ += fingerprint_at(place);
      ++(is_new ? summary.added : summary.replaced);
    } else {
      items_[place] = items_.back();
      places_[items_[place].id] = place;
      items_.pop_back();
      places_.erase(entry);
      if (!is_new) ++summary.removed;
    }
  }
  summary.count = size();
  return summary;
}

Point Model::find(const Id& id) const {
  const auto entry = places_.find(id);
  return entry == places_.end() ? nullptr : items_[entry->second].point;
}

std::uint64_t Model::fingerprint_at(std::size_t place) const {
  return fingerprint_of(space_->item(items_[place].id, *items_[place].point));
}

WriteSummary commit(const Space& space, std::span<const Change> changes, Index& index) {
  if (changes.size() == 1) {
    const auto& [id, point] = changes.front();
    return point ? index.add(id, Rows(space, point).first()) : index.remove(id);
  }
  WriteBatch batch = index.batch();
  send(space, changes, batch);
  return batch.commit();
}

void build(const Space& space, std::span<const Change> additions,
           const std::filesystem::path& folder, std::size_t threads) {
  Builder builder(folder, space.settings,
                  {.memory = space.least_memory(), .threads = threads, .force = true});
  send(space, additions, builder);
  builder.finish();
}

}  // namespace nearstone::stress
