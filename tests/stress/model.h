// What an index ought to hold: a plain map from ids to items.
#pragma once

#include <map>

#include "tests/stress/space.h"
#include "tests/support/conditions.h"

namespace nearstone::stress {

struct Change {
  enum class Kind : std::uint8_t { add, update, remove, remove_where };

  // With seeded attributes.
  static Change addition(const Id& id, const Point& point, Random& random);
  static Change update(const Id& id, Random& random);
  // Of a few items. It must begin its batch.
  static Change purge(Random& random);

  [[nodiscard]] Kind kind() const {
    return point        ? Kind::add
           : attributes ? Kind::update
           : filter     ? Kind::remove_where
                        : Kind::remove;
  }
  // Of an addition.
  [[nodiscard]] Item item(const Space& space) const;

  Id id;
  Point point{};
  std::shared_ptr<const Attributes> attributes{};
  std::shared_ptr<const test::Filter> filter{};
};
using Changes = std::vector<Change>;

// The sum of these over all items tells states apart.
std::uint64_t fingerprint_of(const Item& item);

class Model {
 public:
  explicit Model(const Space& space) : space_(&space) {}

  // It passes over an update of an id that is absent.
  WriteSummary apply(std::span<const Change> changes);

  [[nodiscard]] const Space& space() const { return *space_; }
  // In no order.
  [[nodiscard]] const Changes& items() const { return items_; }
  [[nodiscard]] std::size_t size() const { return items_.size(); }
  // Null if the id is absent.
  [[nodiscard]] const Change* find(const Id& id) const;
  [[nodiscard]] std::uint64_t fingerprint() const { return fingerprint_; }

 private:
  void put(const Change& item);
  bool erase(const Id& id);

  const Space* space_;
  Changes items_;
  std::map<Id, std::size_t> places_;
  std::uint64_t fingerprint_ = 0;
};

// Hands the changes to the batch, in their order. It leaves out the updates of ids that are absent
// at their turn, which would fail it.
void send(const Space& space, std::span<const Change> changes, const Index& index,
          WriteBatch& batch);
// One atomic write of those.
WriteSummary commit(const Space& space, std::span<const Change> changes, Index& index);
// Replaces any index in `folder`.
void build(const Space& space, std::span<const Change> additions,
           const std::filesystem::path& folder, std::size_t threads = 1);

}  // namespace nearstone::stress
