// Items of any type, with distances that are computed without the library.
#pragma once

#include <map>

#include "tests/support/judge.h"

namespace nearstone {

std::ostream& operator<<(std::ostream& out, const Pair& pair);
std::ostream& operator<<(std::ostream& out, const Duplicate& duplicate);
// Those that choose the values, the metric and the structure.
std::ostream& operator<<(std::ostream& out, const Settings& settings);

namespace test {

// Enough items for an index to be searched through its buckets.
inline constexpr std::size_t past_exact = 2300;

// Zeros and ones, eight to a byte, most significant first.
std::string packed(std::span<const double> bits);

class Dataset {
 public:
  // `space` gives at least the metric and the type. True distances of texts hold for ASCII only.
  Dataset(Settings space, Items all);
  Dataset(const Dataset&) = delete;
  Dataset& operator=(const Dataset&) = delete;
  ~Dataset() = default;

  [[nodiscard]] std::size_t size() const { return items.size(); }
  [[nodiscard]] Matrix matrix() const;
  [[nodiscard]] Vector operator[](std::size_t row) const { return matrix().row(row); }
  [[nodiscard]] TempIndex index(const BuildOptions& options = {}) const;
  // The last row with this id.
  [[nodiscard]] std::size_t row_of(const Id& id) const;

  [[nodiscard]] double distance(std::size_t row, const Dataset& other, std::size_t other_row) const;
  // The hits are in order, each comes once, and each is at its true distance from that query.
  void check_hits(const Hits& hits, const Dataset& queries, std::size_t query) const;
  // What an exact search of `index` finds, once it is known to be every item at its true distance.
  [[nodiscard]] Hits complete_answer(const Index& index, const Dataset& queries,
                                     std::size_t query) const;

  const Settings settings;
  const Items items;

 private:
  using Bag = std::vector<std::pair<std::size_t, double>>;  // Numbered tokens in order, weighed.

  [[nodiscard]] Bag bag_of(const Item& item) const;
  [[nodiscard]] std::string bytes_of(const Item& item) const;

  std::vector<Bag> bags_;
  std::map<Id, std::size_t> rows_;
  Doubles numbers_;
  std::string bytes_;
  std::vector<std::string_view> documents_;  // Into bytes_.
};

}  // namespace test
}  // namespace nearstone
