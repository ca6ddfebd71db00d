// What the tests share: Catch2, temporary indexes, seeded data and true distances.
#pragma once

#if NEARSTONE_CATCH_MAJOR >= 3
#include <catch2/catch_all.hpp>
using Catch::Approx;
#else
#include <catch2/catch.hpp>
#endif

#include <array>
#include <filesystem>
#include <functional>
#include <limits>
#include <ostream>
#include <string>
#include <vector>

#include "nearstone/nearstone.h"
#include "storage/random.h"

namespace nearstone {

std::ostream& operator<<(std::ostream& out, const Hit& hit);
std::ostream& operator<<(std::ostream& out, const Item& item);

template <class Named>
auto operator<<(std::ostream& out, Named value) -> decltype(name_of(value), out) {
  return out << name_of(value);
}

namespace test {

using Floats = std::vector<float>;
using Doubles = std::vector<double>;
using Hits = std::vector<Hit>;
using Items = std::vector<Item>;

inline constexpr double earth_radius = 6371.0088;
inline constexpr double infinity = std::numeric_limits<double>::infinity();
inline constexpr std::size_t least_memory = std::size_t{16} << 20;
inline constexpr std::array kinds{Kind::lsh, Kind::kdtree};
inline constexpr std::array split_rules{SplitRule::widest, SplitRule::median, SplitRule::mean,
                                        SplitRule::random, SplitRule::direction};

// A metric with its exponent.
struct Measure {
  Metric metric;
  std::optional<double> p{};

  friend std::ostream& operator<<(std::ostream& out, const Measure& measure);
};

class TempFolder {
 public:
  TempFolder();
  TempFolder(const TempFolder&) = delete;
  TempFolder& operator=(const TempFolder&) = delete;
  ~TempFolder();

  [[nodiscard]] const std::filesystem::path& path() const { return path_; }
  [[nodiscard]] std::filesystem::path index() const { return path_ / "index.ns"; }

 private:
  std::filesystem::path path_;
};

// An index that is built and opened in a folder of its own.
class TempIndex : public TempFolder {
 public:
  explicit TempIndex(Matrix rows, const Settings& settings = {}, const std::vector<Id>& ids = {},
                     const BuildOptions& options = {}, std::span<const Attributes> attributes = {});
  TempIndex(const Items& items, const Settings& settings = {});  // NOLINT(*-explicit-*)

  const Index* operator->() const { return &*index_; }
  const Index& operator*() const { return *index_; }
  void reopen(const OpenOptions& options = {}) { index_ = Index::open(index(), options); }

  BuildSummary summary;

 private:
  std::optional<Index> index_;
};

// The error that `call` throws. The test fails if there is none.
Error error_of(const std::function<void()>& call);
void check_words(const Error& error, const std::string& words);
// Checks the error's code, and that its message has these words.
void check_error(const std::function<void()>& call, Errc code, const std::string& words = {});

double uniform(Random& random);
double normal(Random& random);
Floats normal_values(std::size_t count, Random& random);

// Overlapping clusters on a manifold of 12 dimensions at most, as embeddings are. The shape depends
// on `dimensions` alone, so another seed gives queries that resemble the items.
Floats clustered(std::size_t count, std::size_t dimensions, std::uint64_t seed);

// By the definitions, in long double. Ids are row numbers.
double true_distance(Measure measure, std::span<const double> a, std::span<const double> b);
double true_distance(Metric metric, const float* a, const float* b, std::size_t dimensions);
Hits brute_force(Metric metric, Matrix items, Vector query, std::size_t k);

template <class Found>
std::vector<Id> ids_of(const std::vector<Found>& answer) {
  std::vector<Id> ids;
  ids.reserve(answer.size());
  for (const Found& found : answer) ids.push_back(found.id);
  return ids;
}

std::vector<Attributes> attributes_of(const Items& items);

// One answer for each query of a search, or for each box.
std::vector<Hits> hits_of(const Results& results);
std::vector<Items> items_of(const Results& results);
// The same from the streaming calls, whose parts must come in order.
std::vector<Hits> streamed_hits(const Index& index, Matrix queries, const SearchOptions& options);
Hits streamed_hits_like(const Index& index, const Id& id, const SearchOptions& options);
std::vector<Items> streamed_items(const Index& index, Matrix min, Matrix max,
                                  const BoxOptions& options = {});

// The share of the true hits found, where a tie with the last counts.
double recall_of(const Results& found, const Results& truth);

// What `call` adds to the statistics of `index`.
Stats cost_of(const Index& index, const std::function<void()>& call);
// The test fails if the dump finds damage.
std::string dump_of(const Index& index);

}  // namespace test
}  // namespace nearstone
