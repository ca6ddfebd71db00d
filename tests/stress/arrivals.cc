#include "tests/stress/arrivals.h"

#include <algorithm>

namespace nearstone::stress {

void Arrivals::aim_at(std::size_t size, Order order) {
  size_ = size;
  order_ = Order::mixed;
  std::vector<Point> points(order == Order::sorted ? size : order == Order::tied ? 4 : 0);
  for (Point& one : points) one = point();
  std::ranges::sort(points, [](const Point& a, const Point& b) { return *a > *b; });
  prepared_ = std::move(points);
  order_ = order;
}

std::size_t Arrivals::gap() const {
  return std::max(size_, model_.size()) - std::min(size_, model_.size());
}

Point Arrivals::point() {
  if (order_ == Order::tied && random_.one_in(2)) return random_.pick(prepared_);
  if (order_ == Order::sorted && !prepared_.empty()) {
    Point next = prepared_.back();
    prepared_.pop_back();
    return next;
  }
  const std::uint64_t region = random_.skewed(64) - 1;
  return model_.space().point(order_ == Order::shifted ? region + 128 : region, random_);
}

// Mostly rising, but also one that may have been used and removed.
Id Arrivals::new_id() {
  return model_.space().id(random_.one_in(8) ? random_.below(next_key_ + 1) : next_key_++);
}

Changes Arrivals::changes(std::size_t count) {
  const std::uint64_t removals_in_10 = model_.size() < size_ ? 1 : 8;
  Changes changes;
  if (random_.one_in(count == 1 ? 100 : 10)) changes.push_back(Change::purge(random_));
  while (changes.size() < count) {
    const bool removes = random_.below(10) < removals_in_10;
    for (std::size_t run = random_.skewed(count - changes.size()); run > 0; --run) {
      const bool takes_old = model_.size() > 0 && random_.below(10) < (removes ? 9U : 2U);
      Id id = takes_old ? random_.pick(model_.items()).id : new_id();
      if (!changes.empty() && random_.one_in(20)) {
        if (const Change& earlier = random_.pick(changes); !earlier.filter) id = earlier.id;
      }
      changes.push_back(removes ? Change{id} : addition(id));
      if (model_.size() == 0 || !random_.one_in(6)) continue;
      const Change update =
          Change::update(random_.one_in(4) ? id : random_.pick(model_.items()).id, random_);
      if (count == 1) return {update};
      changes.push_back(update);
    }
  }
  return changes;
}

Changes Arrivals::additions(std::size_t count) {
  Changes changes(count);
  for (Change& change : changes) change = addition(new_id());
  return changes;
}

Changes Arrivals::hole(std::size_t count) {
  if (model_.size() == 0) return {};
  const Point centre = random_.pick(model_.items()).point;
  std::vector<std::pair<double, Id>> nearest;
  nearest.reserve(model_.size());
  for (const Change& item : model_.items())
    nearest.emplace_back(model_.space().distance(*centre, *item.point), item.id);
  std::ranges::sort(nearest);
  Changes changes(std::min(count, nearest.size()));
  for (std::size_t i = 0; i < changes.size(); ++i) changes[i].id = nearest[i].second;
  return changes;
}

Changes Arrivals::flood(std::size_t bytes) {
  const Changes pool = additions(3000);
  const Rows sample(model_.space(), pool.front().point);
  const ValueType type = *model_.space().settings.type;
  const std::size_t row_bytes = size_of(type, sample.first().dimensions) + sizeof(std::uint64_t);
  Changes changes(bytes / row_bytes);
  for (Change& change : changes) {
    change = random_.pick(pool);
    change.id = random_.pick(pool).id;
  }
  return changes;
}

}  // namespace nearstone::stress
