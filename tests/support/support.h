// What the tests share: Catch2, temporary folders, seeded data and the brute-force judge.
#pragma once

#if NEARSTONE_CATCH_MAJOR >= 3
#include <catch2/catch_all.hpp>
using Catch::Approx;
#else
#include <catch2/catch.hpp>
#endif

#include <filesystem>
#include <functional>
#include <string>
#include <vector>

#include "nearstone/nearstone.h"
#include "storage/random.h"

namespace nearstone {

std::ostream& operator<<(std::ostream& out, const Hit& hit);

namespace test {

using Floats = std::vector<float>;
using Hits = std::vector<Hit>;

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
                     const BuildOptions& options = {});
  TempIndex(const std::vector<Item>& items, const Settings& settings = {});  // NOLINT(*-explicit-*)

  const Index* operator->() const { return &*index_; }
  const Index& operator*() const { return *index_; }
  void reopen(const OpenOptions& options = {}) { index_ = Index::open(index(), options); }

  BuildSummary summary;

 private:
  std::optional<Index> index_;
};

// The error that `call` throws. The test fails if there is none.
Error error_of(const std::function<void()>& call);
// Checks the error's code, and that its message has these words.
void check_error(const std::function<void()>& call, Errc code, const std::string& words = {});

double uniform(Random& random);
double normal(Random& random);
Floats normal_values(std::size_t count, Random& random);

// Overlapping clusters on a manifold of 12 dimensions at most, as embeddings are. The shape depends
// on `dimensions` alone, so another seed gives queries that resemble the items.
Floats clustered(std::size_t count, std::size_t dimensions, std::uint64_t seed);

// By the definitions, in long double. Ids are row numbers.
double true_distance(Metric metric, const float* a, const float* b, std::size_t dimensions);
Hits brute_force(Metric metric, Matrix items, Vector query, std::size_t k);

std::vector<Id> ids_of(const Hits& hits);
// The share of the true hits found, where a tie with the last counts.
double recall_of(const std::vector<Hits>& found, const std::vector<Hits>& truth);

}  // namespace test
}  // namespace nearstone
