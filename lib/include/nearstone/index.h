// A handle on a stored index.
#pragma once

#include <cstddef>
#include <cstdint>
#include <filesystem>
#include <functional>
#include <iosfwd>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "nearstone/options.h"
#include "nearstone/values.h"

namespace nearstone {

struct Info {
  std::uint64_t count = 0;
  Kind kind = Kind::lsh;
  Family family = Family::learned;
  Metric metric = Metric::euclidean;
  std::size_t dimensions = 0;
  ValueType type = ValueType::float32;
  IdType id_type = IdType::uint64;
  std::uint64_t bytes = 0;  // Size on disk.
  std::uint64_t buckets = 0;
  std::uint32_t format = 0;
  std::string mapping;     // From Settings.
  std::string simd;        // The instruction set that the kernels use on this CPU.
  bool direct_io = false;  // False also if it was asked for and the file system refused.
};

// Totals since the handle was opened.
struct Stats {
  std::uint64_t queries = 0;
  std::uint64_t pages_read = 0;  // Pages and items fetched from storage, not from the cache.
  std::uint64_t bytes_read = 0;
  std::uint64_t distances = 0;  // Exact ones computed.
};

struct RecallOptions {
  std::size_t k = default_k;
  std::vector<double> targets{0.8, 0.9, 0.95, 0.99};
  ProgressCallback progress{};
};

struct RecallMeasurement {
  double target = 0;
  double recall = 0;  // An item as near as the k-th true neighbour counts as found.
  double queries_per_second = 0;
};

// Receives the hits of each query of a batch, in the order of the queries, on the calling thread.
using HitsCallback = std::function<void(std::size_t query, std::span<const Hit> hits)>;

// Any number of threads may use one handle at once. It sees the index as it was when opened.
class Index {
 public:
  static Index open(const std::filesystem::path& folder, const OpenOptions& options = {});
  Index(Index&& other) noexcept;
  Index& operator=(Index&& other) noexcept;
  ~Index();

  // Hits come nearest first, equal distances by id, each with its exact distance.
  [[nodiscard]] std::vector<Hit> search(Vector query, const SearchOptions& options = {}) const;
  // A batch uses the handle's threads. If any query is refused, none is searched.
  [[nodiscard]] std::vector<std::vector<Hit>> search(Matrix queries,
                                                     const SearchOptions& options = {}) const;
  // The same, without holding all the results at once.
  void search(Matrix queries, const SearchOptions& options, const HitsCallback& receive) const;
  // The neighbours of a stored item, without itself. Throws Errc::not_found if it is absent.
  [[nodiscard]] std::vector<Hit> search_like(const Id& id, const SearchOptions& options = {}) const;

  // Empty if no item has this id.
  [[nodiscard]] std::optional<Item> get(const Id& id) const;
  [[nodiscard]] bool contains(const Id& id) const;
  [[nodiscard]] std::uint64_t size() const;
  [[nodiscard]] Info info() const;
  [[nodiscard]] Stats stats() const;

  // Measures recall and speed against exact search. Without queries it samples stored items,
  // which are not allowed to find themselves.
  [[nodiscard]] std::vector<RecallMeasurement> recall(std::optional<Matrix> queries = {},
                                                      const RecallOptions& options = {}) const;

  // Writes the stored structure as stable text. Reports damage there, carries on, and returns
  // whether all was sound.
  bool dump(std::ostream& out) const;

 private:
  class Impl;
  explicit Index(std::unique_ptr<Impl> impl);
  std::unique_ptr<Impl> impl_;
};

// Makes `recall` hold for queries like these (at least 100), or without them for queries like the
// stored items. It is a write: atomic, under the writer's lock, and seen by handles opened later.
void calibrate(const std::filesystem::path& folder, std::optional<Matrix> queries = {},
               const OpenOptions& options = {}, const ProgressCallback& progress = {});

}  // namespace nearstone
