// The settings of an index, of a handle on it and of a search, with their names as text.
#pragma once

#include <chrono>
#include <cstddef>
#include <cstdint>
#include <functional>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "nearstone/values.h"

namespace nearstone {

// The numbers of these enums are stored on disk: never renumber.
enum class Metric : std::uint8_t {
  euclidean = 1,
  cosine = 2,
  angular = 3,
  dot = 4,
  manhattan = 5,
  chebyshev = 6,
  minkowski = 7,  // With Settings::p.
  haversine = 8,  // Kilometres between pairs of latitude and longitude, in degrees.
  hamming = 9,
  jaccard = 10,           // Of sets, text and bits.
  weighted_jaccard = 11,  // Of weighted sets, text, and vectors without negative values.
};
enum class Kind : std::uint8_t { lsh = 1, kdtree = 2 };
enum class Family : std::uint8_t {
  learned = 1,     // For every dense metric but haversine and weighted_jaccard.
  hyperplane = 2,  // For cosine and angular.
  pstable = 3,     // For euclidean, manhattan, and minkowski with p up to 2.
  bits = 4,        // For hamming.
  minhash = 5,     // For jaccard and weighted_jaccard.
};
// Where a kdtree cuts a set of points in two. Only speed depends on it.
enum class SplitRule : std::uint8_t {
  widest = 1,     // At the median of the dimension in which they spread most.
  median = 2,     // At the median of each dimension in turn.
  mean = 3,       // At the mean of the widest dimension.
  random = 4,     // At a random point, in the widest dimension.
  direction = 5,  // At the median along a random direction.
};

// A text is compared as the set of its runs of `length` words or characters, after Unicode
// normalisation (NFKC) and case folding. A shorter text is one shingle.
struct Shingle {
  enum class Unit : std::uint8_t { words = 1, chars = 2 };
  static constexpr std::size_t max_length = 64;

  Unit unit = Unit::words;
  std::size_t length = 3;

  friend bool operator==(const Shingle&, const Shingle&) = default;
};

// Up to so many dimensions an index is a kdtree by default, and it can be one up to the second.
inline constexpr std::size_t default_kdtree_dimensions = 16;
inline constexpr std::size_t max_kdtree_dimensions = 1024;

// Fixed when an index is built or compacted. Whatever is left out is taken from the first rows.
struct Settings {
  std::optional<std::size_t> dimensions{};
  // By default euclidean for vectors, hamming for bits, weighted_jaccard for weighted sets, and
  // jaccard for sets and text.
  std::optional<Metric> metric{};
  std::optional<double> p{};  // The exponent of minkowski, above 0.
  // The stored type. By default that of the first rows, but lsh rounds float64 to float32, and
  // hamming and jaccard take vectors as bits.
  std::optional<ValueType> type{};
  std::optional<IdType> id_type{};
  // By default kdtree for few dimensions, unless the metric is dot, and else lsh.
  std::optional<Kind> kind{};
  std::optional<Family> family{};         // Implies lsh.
  std::optional<SplitRule> split_rule{};  // Implies kdtree.
  std::optional<Shingle> shingle{};       // Implies text.
  // An expert's overrides, for the families other than `learned`. Only speed and size depend on
  // them.
  std::optional<std::size_t> tables{};
  std::optional<std::size_t> hashes{};  // In one table's key.
  std::optional<double> bin_width{};    // Of pstable, in units of the distance.
  // The same rows, seed and memory give the same index on one kind of CPU.
  std::uint64_t seed = 1;
  // Kept for the caller and returned by info(). The command line keeps its column mapping here.
  std::string mapping{};
};

inline constexpr std::size_t default_memory = std::size_t{1} << 30;

struct OpenOptions {
  // Bounds all that the handle allocates, apart from the results that it returns.
  std::size_t memory = default_memory;
  // For batches and exact searches; 0 stands for all usable cores.
  std::size_t threads = 0;
  // Read past the operating system's cache, where the file system allows it.
  bool direct_io = false;
  // Fill the cache when opening, as far as `memory` allows, and not as queries need it.
  bool preload = false;
  // Take the writer's lock, which one handle holds at a time.
  bool writable = false;
  // Whether a write is on disk when it returns. Without it, a write survives the end of the process
  // but the last ones may not survive that of the machine. Each is whole or absent either way.
  bool sync = true;
  // A call that comes this long after the last refresh() begins with another.
  std::optional<std::chrono::milliseconds> refresh_interval{};
};

struct Progress {
  std::string_view stage;
  std::uint64_t done = 0;
  std::uint64_t total = 0;  // 0 while unknown.
};

// Called now and then, on the thread that made the long call. Returning false cancels that call
// with Errc::cancelled; an exception that it throws comes out of that call.
using ProgressCallback = std::function<bool(const Progress&)>;

struct BuildOptions {
  std::size_t memory = default_memory;
  std::size_t threads = 0;
  bool direct_io = false;
  // Replace an index that is already there. Any other folder with files in it is still refused.
  bool force = false;
  ProgressCallback progress{};
};

inline constexpr std::size_t default_k = 10;
inline constexpr double default_recall = 0.95;

struct SearchOptions {
  // At most this many hits. Left out, it is default_k, or unlimited if a radius is given.
  std::optional<std::size_t> k{};
  // Only hits at this distance or less.
  std::optional<double> radius{};
  // Under cosine and the Jaccards, stands for the radius 1 - similarity.
  std::optional<double> similarity{};
  // The average share of the true neighbours to find, above 0 and at most 1. Left out, it is
  // default_recall for lsh, and a kdtree is searched exactly.
  std::optional<double> recall{};
  bool exact = false;
  // An expert's override of `recall`, for lsh: scan this many buckets.
  std::optional<std::size_t> probes{};
  // Only the items that match. In a join or dedup, on both sides.
  Where where{};
  // In a join or dedup with another index, takes the place of `where` for that one.
  Where other_where{};
  // The attributes that come with each hit; "*" stands for all. A join or dedup takes none.
  std::vector<std::string> show{};
  ProgressCallback progress{};
};

// As in a search.
struct BoxOptions {
  Where where{};
  std::vector<std::string> show{};
  ProgressCallback progress{};
};

// The names that the command line, Python and the manual use.
std::string_view name_of(Metric metric);
std::string_view name_of(Kind kind);
std::string_view name_of(Family family);
std::string_view name_of(SplitRule rule);
std::string_view name_of(ValueType type);
std::string_view name_of(IdType type);
std::string_view name_of(AttributeType type);

// The reverse, for those enums, in any letter case. The error lists the known names.
template <class Enum>
Enum parse(std::string_view name);

// To and from text such as "words:3" or "chars:5".
std::string name_of(const Shingle& shingle);
Shingle parse_shingle(std::string_view text);

// Appends the packed bits of a hex string such as "a4f" or "0xA4F", and returns their number. A
// string of just as many 0s and 1s as there are `dimensions` has a bit in each digit. For any other
// text, it appends and returns nothing.
std::optional<std::size_t> parse_bits(std::string_view text, std::vector<std::byte>& packed,
                                      std::optional<std::size_t> dimensions = {});

// Bytes from text such as "512MiB", "1.5 GB", "2g" or "1000000".
std::size_t parse_size(std::string_view text);

// The release, as "major.minor.patch".
std::string_view version();

}  // namespace nearstone
