#include "tests/stress/model.h"

namespace nearstone::stress {
namespace {

template <class Range>
std::uint64_t hash_of(const Range& range) {
  const auto bytes = std::as_bytes(std::span(range));
  return std::hash<std::string_view>()({reinterpret_cast<const char*>(bytes.data()), bytes.size()});
}

// An index refuses a filter on a name that it never met, so the first row of each call has them
// all.
Attributes with_every_name(const Attributes& attributes) {
  Attributes all = test::all_null();
  for (const auto& [name, value] : attributes.entries()) all.add(name, value);
  return all;
}

// To a WriteBatch, or additions to a Builder.
template <class Receiver>
void send_to(Receiver& receiver, const Space& space, std::span<const Change> changes) {
  constexpr std::size_t most_rows = 500;
  for (auto change = changes.begin(); change != changes.end();) {
    const Change& first = *change;
    std::vector<Id> ids;
    std::vector<Point> points;
    std::vector<Attributes> attributes;
    for (; change != changes.end() && change->kind() == first.kind() && ids.size() < most_rows;
         ++change) {
      ids.push_back(change->id);
      points.push_back(change->point);
      if (change->attributes) attributes.push_back(*change->attributes);
    }
    if (first.point) {
      attributes[0] = with_every_name(attributes[0]);
      receiver.add(Rows(space, points).matrix(), ids, attributes);
    } else if constexpr (std::same_as<Receiver, WriteBatch>) {
      switch (first.kind()) {
        case Change::Kind::update: receiver.update(ids, attributes); break;
        case Change::Kind::remove: receiver.remove(ids); break;
        default: receiver.remove_where(first.filter->where);
      }
    }
  }
}

Changes without_vain_updates(std::span<const Change> changes, const Index& index) {
  std::map<Id, bool> is_there;  // Of the ids that earlier changes have named.
  const auto was_there = [&](const Id& id) {
    const std::optional<Item> item = index.get(id);
    return item && !(changes[0].filter && changes[0].filter->keeps(item->attributes));
  };
  Changes kept;
  for (const Change& change : changes) {
    if (change.kind() == Change::Kind::update) {
      if (is_there.contains(change.id) ? !is_there[change.id] : !was_there(change.id)) continue;
    } else if (!change.filter) {
      is_there[change.id] = change.point != nullptr;
    }
    kept.push_back(change);
  }
  return kept;
}

}  // namespace

Change Change::addition(const Id& id, const Point& point, Random& random) {
  return {id, point, std::make_shared<Attributes>(test::draw_attributes(random, 4))};
}

Change Change::update(const Id& id, Random& random) {
  return {id, nullptr, std::make_shared<Attributes>(test::draw_changes(random))};
}

Change Change::purge(Random& random) {
  return {.id = {}, .filter = std::make_shared<test::Filter>(test::draw_narrow_filter(random))};
}

Item Change::item(const Space& space) const {
  Item item = space.item(id, *point);
  item.attributes = *attributes;
  return item;
}

std::uint64_t fingerprint_of(const Item& item) {
  std::uint64_t hash = mix(item.id.number(), hash_of(item.id.text()));
  for (const std::uint64_t part : {hash_of(item.vector), hash_of(item.text), hash_of(item.weights)})
    hash = mix(hash, part);
  for (const Token& token : item.set) hash = mix(hash, std::hash<Token>()(token));
  // Their order does not count.
  std::uint64_t attributes = 0;
  for (const Attributes::Entry& entry : item.attributes.entries())
    attributes += hash_of(Attributes{entry}.bytes());
  return mix(hash, attributes);
}

WriteSummary Model::apply(std::span<const Change> changes) {
  WriteSummary summary;
  for (const Change& change : changes) {
    switch (change.kind()) {
      case Change::Kind::add:
        ++(erase(change.id) ? summary.replaced : summary.added);
        put(change);
        break;
      case Change::Kind::remove: summary.removed += erase(change.id); break;
      case Change::Kind::update:
        if (const Change* old = find(change.id)) {
          const Change item{
              old->id, old->point,
              std::make_shared<Attributes>(test::updated(*old->attributes, *change.attributes))};
          summary.updated += erase(item.id);
          put(item);
        }
        break;
      case Change::Kind::remove_where:
        for (std::size_t place = size(); place-- > 0;) {
          if (change.filter->keeps(*items_[place].attributes))
            summary.removed += erase(items_[place].id);
        }
    }
  }
  summary.count = size();
  return summary;
}

const Change* Model::find(const Id& id) const {
  const auto entry = places_.find(id);
  return entry == places_.end() ? nullptr : &items_[entry->second];
}

void Model::put(const Change& item) {
  places_.emplace(item.id, items_.size());
  items_.push_back(item);
  fingerprint_ += fingerprint_of(item.item(*space_));
}

bool Model::erase(const Id& id) {
  const auto entry = places_.find(id);
  if (entry == places_.end()) return false;
  const std::size_t place = entry->second;
  fingerprint_ -= fingerprint_of(items_[place].item(*space_));
  items_[place] = items_.back();
  places_[items_[place].id] = place;
  items_.pop_back();
  places_.erase(entry);
  return true;
}

void send(const Space& space, std::span<const Change> changes, const Index& index,
          WriteBatch& batch) {
  // A write that failed may appear when the next begins, so only now is the state known.
  send_to(batch, space, without_vain_updates(changes, index));
}

WriteSummary commit(const Space& space, std::span<const Change> changes, Index& index) {
  if (changes.size() == 1 && changes[0].kind() != Change::Kind::update) {
    const auto& [id, point, attributes, filter] = changes[0];
    if (point) return index.add(id, Rows(space, point).first(), with_every_name(*attributes));
    return filter ? index.remove_where(filter->where) : index.remove(id);
  }
  WriteBatch batch = index.batch();
  send(space, changes, index, batch);
  return batch.commit();
}

void build(const Space& space, std::span<const Change> additions,
           const std::filesystem::path& folder, std::size_t threads) {
  Builder builder(folder, space.settings,
                  {.memory = space.least_memory(), .threads = threads, .force = true});
  send_to(builder, space, additions);
  builder.finish();
}

}  // namespace nearstone::stress
