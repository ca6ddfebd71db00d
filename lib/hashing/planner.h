// Works out, from the collision formulas, how far a search must probe to meet a recall target.
#pragma once

#include <atomic>
#include <cstdint>
#include <deque>
#include <memory>
#include <mutex>
#include <vector>

#include "lib/hashing/odds.h"
#include "lib/hashing/probe_order.h"

namespace nearstone::hashing {

// What a probe costs beside its entries, in entries.
inline constexpr std::size_t probe_cost = 32;

// Whether a sketch is the whole value, so that it gives the distance.
inline bool has_whole_sketches(const storage::Meta& meta) {
  return meta.has_tables() && meta.family == Family::bits &&
         meta.dimensions <= 64 * meta.tables.sketch_words;
}

// Finds an item at a given distance or less, but for the chance that may be lost. Step s probes
// table s % tables, with the flips at s / tables of the probe order.
struct Plan {
  static constexpr std::uint32_t unreachable = ~std::uint32_t{0};

  std::uint32_t steps;               // At least 1.
  std::uint32_t limit : 12;          // The most bits in which its sketch may differ,
  std::uint32_t refined_limit : 12;  // and that together with its refinement.
  std::uint32_t prefix : 8;          // Under minhash, the hashes of a key that must agree. Else 1.
};

// Any number of threads may use it, and share the plans that it has made.
class Planner {
 public:
  // The plans for one loss, by level. One whose steps are 0 is yet to be made.
  struct Book {
    Book(double allowed, std::size_t levels) : loss(allowed), plans(levels) {}
    double loss;
    std::vector<std::atomic<Plan>> plans;
  };

  explicit Planner(const storage::Meta& meta);

  [[nodiscard]] const std::vector<Flips>& order() const { return order_; }
  std::shared_ptr<Book> book_for(double loss);
  // `reach` is as for Odds.
  Plan plan(Book& book, double distance, double reach = 1) const;

 private:
  [[nodiscard]] Plan make_plan(std::size_t level, double loss) const;
  [[nodiscard]] std::uint32_t steps_by_margins(std::size_t level, double loss) const;
  [[nodiscard]] double miss_of_bits(std::size_t distance, std::size_t steps) const;
  void choose_prefix(double similarity, double loss, Plan& plan) const;

  const storage::Meta* meta_;
  Odds odds_;
  std::vector<Flips> order_;
  std::mutex mutex_;
  std::deque<std::shared_ptr<Book>> books_;
};

}  // namespace nearstone::hashing
