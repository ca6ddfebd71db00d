// What an index ought to hold: a plain map from ids to points.
#pragma once

#include <map>

#include "tests/stress/space.h"

namespace nearstone::stress {

struct Change {
  Id id;
  Point point;  // Null for a removal.
};
using Changes = std::vector<Change>;

// The sum of these over all items tells states apart.
std::uint64_t fingerprint_of(const Item& item);

class Model {
 public:
  explicit Model(const Space& space) : space_(&space) {}

  WriteSummary apply(std::span<const Change> changes);

  [[nodiscard]] const Space& space() const { return *space_; }
  // In no order.
  [[nodiscard]] const Changes& items() const { return items_; }
  [[nodiscard]] std::size_t size() const { return items_.size(); }
  // Null if the id is absent.
  [[nodiscard]] Point find(const Id& id) const;
  [[nodiscard]] std::uint64_t fingerprint() const { return fingerprint_; }

 private:
  [[nodiscard]] std::uint64_t fingerprint_at(std::size_t place) const;

  const Space* space_;
  Changes items_;
  std::map<Id, std::size_t> places_;
  std::uint64_t fingerprint_ = 0;
};

// Hands the changes, in their order, to a WriteBatch, or additions to a Builder.
template <class Receiver>
void send(const Space& space, std::span<const Change> changes, Receiver& receiver) {
  constexpr std::size_t most_rows = 500;
  for (auto change = changes.begin(); change != changes.end();) {
    const bool removes = !change->point;
    std::vector<Id> ids;
    std::vector<Point> points;
    for (; change != changes.end() && !change->point == removes && ids.size() < most_rows;
         ++change) {
      ids.push_back(change->id);
      points.push_back(change->point);
    }
    if (!removes) {
      receiver.add(Rows(space, points).matrix(), ids);
    } else if constexpr (std::same_as<Receiver, WriteBatch>) {
      receiver.remove(ids);
    }
  }
}

// One atomic write.
WriteSummary commit(const Space& space, std::span<const Change> changes, Index& index);
// Replaces any index in `folder`.
void build(const Space& space, std::span<const Change> additions,
           const std::filesystem::path& folder, std::size_t threads = 1);

}  // namespace nearstone::stress
