// Draws the changes of a random history, which steer a model towards a size.
#pragma once

#include "tests/stress/model.h"

namespace nearstone::stress {

enum class Order : std::uint8_t {
  mixed,
  sorted,   // By coordinates, so that all arrive at one edge.
  tied,     // Copies of a few points.
  shifted,  // From regions that lie outside the others.
};

class Arrivals {
 public:
  Arrivals(const Model& model, Random& random) : model_(model), random_(random) {}

  void aim_at(std::size_t size, Order order);
  [[nodiscard]] std::size_t gap() const;

  Point point();
  Change addition(const Id& id) { return Change::addition(id, point(), random_); }
  // Changes of every kind, of ids that are there or not, and some of one id twice.
  Changes changes(std::size_t count);
  Changes additions(std::size_t count);
  // Removes the items nearest to one of them, which empties buckets and leaves.
  Changes hole(std::size_t count);
  // Writes a few thousand ids over and over, until the values alone have so many bytes.
  Changes flood(std::size_t bytes);

 private:
  Id new_id();

  const Model& model_;
  Random& random_;
  std::size_t size_ = 0;
  Order order_ = Order::mixed;
  std::vector<Point> prepared_;
  std::uint64_t next_key_ = 0;
};

}  // namespace nearstone::stress
