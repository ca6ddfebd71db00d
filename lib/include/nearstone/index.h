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

#include "nearstone/maintenance.h"
#include "nearstone/options.h"
#include "nearstone/results.h"
#include "nearstone/values.h"
#include "nearstone/write_batch.h"

namespace nearstone {

struct Info {
  std::uint64_t count = 0;
  Kind kind = Kind::lsh;
  std::optional<Family> family;         // Of lsh.
  std::optional<SplitRule> split_rule;  // Of a kdtree.
  Metric metric = Metric::euclidean;
  std::optional<double> p;         // Of minkowski.
  std::size_t dimensions = 0;      // 0 for sets and text.
  std::optional<Shingle> shingle;  // Of text.
  // Of the families other than `learned`, as in Settings.
  std::optional<std::size_t> tables;
  std::optional<std::size_t> hashes;
  std::optional<double> bin_width;
  ValueType type = ValueType::float32;
  IdType id_type = IdType::uint64;
  bool id_type_is_open = false;  // Until the first rows decide it.
  std::uint64_t bytes = 0;       // Size on disk.
  std::uint64_t buckets = 0;     // Of lsh.
  std::uint64_t leaves = 0;      // Of a kdtree.
  std::uint32_t depth = 0;  // Of a kdtree: the most nodes above a leaf, each of up to 16 children.
  std::uint32_t format = 0;
  std::vector<AttributeInfo> attributes;  // In the order in which they first came.
  std::string mapping;                    // From Settings.
  std::string simd;                       // The instruction set that the kernels use on this CPU.
  bool direct_io = false;  // False also if it was asked for and the file system refused.
};

// What values and ids look like: the part of Info that is quick to get.
struct Layout {
  ValueType type = ValueType::float64;
  IdType id_type = IdType::uint64;
  std::size_t dimensions = 0;

  friend bool operator==(const Layout&, const Layout&) = default;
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
  Where where{};
  ProgressCallback progress{};
};

struct RecallMeasurement {
  double target = 0;
  double recall = 0;  // An item as near as the k-th true neighbour counts as found.
  double queries_per_second = 0;
};

// These receive results in parts, on the calling thread.
using PairsCallback = std::function<void(std::span<const Pair> part)>;
using DuplicatesCallback = std::function<void(std::span<const Duplicate> part)>;

// Hands out all the items of one state of an index, in no particular order.
class ItemReader {
 public:
  ItemReader(ItemReader&& other) noexcept;
  ItemReader& operator=(ItemReader&& other) noexcept;
  ~ItemReader();

  // The next megabyte or so. Empty at the end.
  std::vector<Item> next();

 private:
  friend class Index;
  class Impl;
  explicit ItemReader(std::unique_ptr<Impl> impl);
  std::unique_ptr<Impl> impl_;
};

// Any number of threads may use one handle at once. Each call sees one committed state: on a
// writable handle the latest, and else that of when it was opened or last refreshed.
class Index {
 public:
  static Index open(const std::filesystem::path& folder, const OpenOptions& options = {});
  // A new, empty index, and a writable handle on it. `folder` must be absent or empty. The settings
  // give the dimensions, or say that the values are sets or text. If they leave out the stored type
  // or the type of id, the first rows decide.
  static Index create(const std::filesystem::path& folder, const Settings& settings,
                      const OpenOptions& options = {});
  Index(Index&& other) noexcept;
  Index& operator=(Index&& other) noexcept;
  ~Index();

  // Begins a write. There is one at a time: other threads wait until it has ended, and on the
  // thread that began it, a second is refused. `progress` serves all the batch's calls.
  [[nodiscard]] WriteBatch batch(const ProgressCallback& progress = {});
  // Each is a batch of one call.
  WriteSummary add(Matrix rows, std::span<const Id> ids = {},
                   std::span<const Attributes> attributes = {},
                   const ProgressCallback& progress = {});
  WriteSummary add(const Id& id, Vector value, const Attributes& attributes = {});
  WriteSummary update(std::span<const Id> ids, std::span<const Attributes> attributes,
                      const ProgressCallback& progress = {});
  WriteSummary update(const Id& id, const Attributes& attributes);
  WriteSummary remove(std::span<const Id> ids, const ProgressCallback& progress = {});
  WriteSummary remove(const Id& id);
  WriteSummary remove_where(const Where& where, const ProgressCallback& progress = {});
  // With `sync` off, puts the writes so far on disk. Closing does too, but cannot report a failure.
  void sync();

  // Moves on to the latest committed state, and returns whether that is another. If it throws, the
  // handle stays as it was.
  bool refresh();

  // Hits come nearest first, equal distances by id, each with its exact distance.
  [[nodiscard]] std::vector<Hit> search(Vector query, const SearchOptions& options = {}) const;
  // A batch uses the handle's threads. If any query is refused, none is searched.
  [[nodiscard]] Results search(Matrix queries, const SearchOptions& options = {}) const;
  // The neighbours of a stored item, without itself. Throws Errc::not_found if it is absent.
  [[nodiscard]] std::vector<Hit> search_like(const Id& id, const SearchOptions& options = {}) const;

  // The vectors from `min` to `max` inclusive in every dimension, by id. An infinite bound opens
  // its side. Under haversine, a longitude of `min` above that of `max` crosses the antimeridian.
  // Bounds are first rounded to the stored type, if that is float32 or float16.
  [[nodiscard]] std::vector<Item> box(Vector min, Vector max, const BoxOptions& options = {}) const;
  // One box for each row.
  [[nodiscard]] Results box(Matrix min, Matrix max, const BoxOptions& options = {}) const;

  // The same answers in parts, within the handle's memory however large they are. One that does not
  // fit is sorted in the system's folder for temporary files.
  void search(Matrix queries, const SearchOptions& options, const ResultsCallback& receive) const;
  void search_like(const Id& id, const SearchOptions& options,
                   const ResultsCallback& receive) const;
  void box(Matrix min, Matrix max, const BoxOptions& options, const ResultsCallback& receive) const;

  // The sizes of those answers, without holding them. `options` needs a radius or a similarity.
  [[nodiscard]] std::uint64_t count(Vector query, const SearchOptions& options) const;
  [[nodiscard]] std::vector<std::uint64_t> count(Matrix queries,
                                                 const SearchOptions& options) const;
  [[nodiscard]] std::uint64_t count_like(const Id& id, const SearchOptions& options) const;
  [[nodiscard]] std::uint64_t count_box(Vector min, Vector max,
                                        const BoxOptions& options = {}) const;
  [[nodiscard]] std::vector<std::uint64_t> count_box(Matrix min, Matrix max,
                                                     const BoxOptions& options = {}) const;
  // The number of items that match.
  [[nodiscard]] std::uint64_t count_where(const Where& where) const;

  // Pairs each item with what search_like() finds for it, so `options` needs a k, a radius or a
  // similarity. Without a k, each pair comes once, with left < right. Pairs are sorted by left,
  // distance and right; a callback gets each part sorted, and stays within the handle's memory.
  [[nodiscard]] std::vector<Pair> join(const SearchOptions& options) const;
  void join(const SearchOptions& options, const PairsCallback& receive) const;
  // Pairs each item, on the left, with its neighbours in `other`, which has the same metric,
  // dimensions and shingles. Its kind and its type of id may differ.
  [[nodiscard]] std::vector<Pair> join(const Index& other, const SearchOptions& options) const;
  void join(const Index& other, const SearchOptions& options, const PairsCallback& receive) const;

  // Goes through the items by id, and drops each that lies within the radius or similarity of one
  // that was kept; `kept` is the first such. Reports them by id, and deletes nothing. `options`
  // takes no k.
  [[nodiscard]] std::vector<Duplicate> dedup(const SearchOptions& options) const;
  void dedup(const SearchOptions& options, const DuplicatesCallback& receive) const;
  // Reports only the items that lie so near to one of `against`; `kept` is the nearest there.
  [[nodiscard]] std::vector<Duplicate> dedup(const Index& against,
                                             const SearchOptions& options) const;
  void dedup(const Index& against, const SearchOptions& options,
             const DuplicatesCallback& receive) const;

  // Empty if no item has this id.
  [[nodiscard]] std::optional<Item> get(const Id& id) const;
  // For each id the attributes that `show` names, as in a search; none for an id that is absent.
  [[nodiscard]] std::vector<Attributes> attributes_of(std::span<const Id> ids,
                                                      std::span<const std::string> show) const;
  // As in Info, but quick to get.
  [[nodiscard]] std::vector<AttributeInfo> attributes() const;
  [[nodiscard]] bool contains(const Id& id) const;
  [[nodiscard]] std::uint64_t size() const;
  [[nodiscard]] Info info() const;
  [[nodiscard]] Layout layout() const;
  [[nodiscard]] Stats stats() const;

  // Measures recall and speed against exact search. Without queries it samples stored items,
  // which are not allowed to find themselves.
  [[nodiscard]] std::vector<RecallMeasurement> recall(std::optional<Matrix> queries = {},
                                                      const RecallOptions& options = {}) const;

  // These are the functions of the same names, through this handle. Searches go on meanwhile.
  CompactSummary compact(const CompactOptions& options = {});
  void calibrate(std::optional<Matrix> queries = {}, const ProgressCallback& progress = {});
  [[nodiscard]] Verdict verify(const ProgressCallback& progress = {}) const;

  // Copies the state that this handle sees into a new index that shares no file with it. `folder`
  // must be absent or empty, or hold an index if `force` is set. The copy appears whole or not at
  // all. Returns its size on disk.
  std::uint64_t backup(const std::filesystem::path& folder, bool force = false,
                       const ProgressCallback& progress = {}) const;
  [[nodiscard]] ItemReader export_items(const Where& where = {}) const;

  // Writes the stored structure as stable text. Reports damage there, carries on, and returns
  // whether all was sound.
  bool dump(std::ostream& out) const;

 private:
  class Impl;
  explicit Index(std::unique_ptr<Impl> impl);
  std::unique_ptr<Impl> impl_;
};

// Makes `recall` hold for queries like these (at least 100), or without them for queries like the
// stored items. The index keeps the queries, to calibrate itself again as it changes. It is a
// write. The families other than `learned` need none: their recall follows from formulas.
void calibrate(const std::filesystem::path& folder, std::optional<Matrix> queries = {},
               const OpenOptions& options = {}, const ProgressCallback& progress = {});

}  // namespace nearstone
