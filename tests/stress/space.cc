#include "tests/stress/space.h"

#include <algorithm>
#include <cmath>
#include <numbers>

namespace nearstone::stress {
namespace {

struct Values {
  Metric metric;
  ValueType type;
  IdType id_type;
  std::size_t width;
  int lowest;
  int highest;
};

Space space_of(const char* name, const Values& values, Settings settings,
               const std::vector<Settings>& variants) {
  settings.metric = values.metric;
  settings.type = values.type;
  settings.id_type = values.id_type;
  if (!is_document(values.type)) settings.dimensions = values.width;
  if (values.type == ValueType::text) settings.shingle = parse_shingle("words:1");
  const double unit = values.metric == Metric::haversine ? 1.0 / 64 : 1;
  return {name, settings, values.width, values.lowest, values.highest, unit, variants};
}

Space tree(const char* name, const Values& values, SplitRule rule,
           const std::vector<Settings>& variants) {
  return space_of(name, values, {.kind = Kind::kdtree, .split_rule = rule}, variants);
}

Space lsh(const char* name, const Values& values, Family family,
          const std::vector<Settings>& variants) {
  return space_of(name, values, {.kind = Kind::lsh, .family = family}, variants);
}

template <class Term>
double sum(const Numbers& a, const Numbers& b, Term term) {
  std::int64_t total = 0;
  for (std::size_t i = 0; i < a.size(); ++i) total += term(int{a[i]}, int{b[i]});
  return static_cast<double>(total);
}

double product(const Numbers& a, const Numbers& b) {
  return sum(a, b, [](int x, int y) { return x * y; });
}

double differences(const Numbers& a, const Numbers& b) {
  return sum(a, b, [](int x, int y) { return std::abs(x - y); });
}

double kilometres(const Numbers& a, const Numbers& b, double degrees_per_unit) {
  const double radians = degrees_per_unit * std::numbers::pi / 180;
  const double north = std::sin((a[0] - b[0]) * radians / 2);
  const double east = std::sin((a[1] - b[1]) * radians / 2);
  const double share =
      north * north + std::cos(a[0] * radians) * std::cos(b[0] * radians) * east * east;
  return 2 * 6371.0088 * std::asin(std::sqrt(share));
}

std::string document_of(const Item& item) {
  Set set;
  WeightedSet weighted;
  for (std::size_t i = 0; i < item.set.size(); ++i) {
    const std::int64_t token = std::get<std::int64_t>(item.set[i]);
    item.weights.empty() ? set.add(token) : weighted.add(token, item.weights[i]);
  }
  return item.text + std::string(item.weights.empty() ? set.bytes() : weighted.bytes());
}

}  // namespace

const std::vector<Space>& spaces() {
  using enum Metric;
  using enum ValueType;
  constexpr IdType numbers = IdType::uint64;
  constexpr IdType strings = IdType::string;
  const Settings to_tree{.kind = Kind::kdtree};
  const Settings to_learned{.type = float32, .family = Family::learned};
  const Settings to_stable{.type = float32, .family = Family::pstable};
  const Settings to_planes{.family = Family::hyperplane};
  const Settings to_mean{.split_rule = SplitRule::mean};
  const Settings to_floats{.type = float32};
  const Settings to_few_tables{.tables = 4, .hashes = 4};
  static const std::vector<Space> all{
      tree("kdtree", {euclidean, float64, strings, 3, -4000, 4000}, SplitRule::widest,
           {to_mean, to_learned, to_stable}),
      lsh("learned", {euclidean, float32, numbers, 56, -200, 200}, Family::learned,
          {to_tree, to_stable}),
      lsh("hyperplane", {cosine, float32, strings, 24, -200, 200}, Family::hyperplane,
          {to_tree, to_learned}),
      lsh("pstable", {euclidean, uint8, numbers, 20, 0, 255}, Family::pstable,
          {to_tree, to_learned}),
      lsh("bits", {hamming, bits, strings, 128, 0, 1}, Family::bits, {to_few_tables}),
      lsh("minhash", {jaccard, set, numbers, 64, 0, 1}, Family::minhash, {to_few_tables}),
      tree("kdtree-globe", {haversine, float32, numbers, 2, -5000, 5000}, SplitRule::median,
           {to_mean}),
      tree("kdtree-bytes", {manhattan, int8, numbers, 8, -128, 127}, SplitRule::direction,
           {to_mean, to_learned, to_stable}),
      lsh("learned-cosine", {cosine, float16, strings, 40, -200, 200}, Family::learned,
          {to_tree, to_planes}),
      lsh("learned-dot", {dot, int8, numbers, 24, -128, 127}, Family::learned, {to_floats}),
      lsh("minhash-weights", {weighted_jaccard, weights, numbers, 24, 0, 3}, Family::minhash,
          {to_few_tables}),
      lsh("minhash-text", {weighted_jaccard, text, strings, 24, 0, 2}, Family::minhash,
          {to_few_tables}),
      // Its buckets and router nodes are so small that a few thousand items split the nodes too.
      lsh("learned-wide", {euclidean, int8, numbers, max_dimensions, -128, 127}, Family::learned,
          {}),
  };
  return all;
}

Id Space::id(std::uint64_t key) const {
  if (settings.id_type == IdType::uint64) return key;
  return std::to_string(key) + std::string(key % 101 == 0 ? 900 : key % 7, '/');
}

Point Space::point(std::uint64_t region, Random& random) const {
  Random centre(region);
  const std::int64_t looseness = random.between(0, 7);
  const int range = highest - lowest;
  const std::int64_t reach = looseness * looseness * range / 800 + looseness;
  const int shrink = region < 64 ? 4 : region < 128 ? 2 : 1;
  Numbers numbers(width);
  for (std::int16_t& number : numbers) {
    std::int64_t value = centre.between(lowest, highest);
    if (range > 3) {
      value = value / shrink + random.between(-reach, reach);
    } else if (random.between(0, 15) < looseness) {
      value = random.between(lowest, highest);
    }
    number = static_cast<std::int16_t>(std::clamp<std::int64_t>(value, lowest, highest));
  }
  return std::make_shared<const Numbers>(std::move(numbers));
}

Item Space::item(const Id& id, const Numbers& numbers) const {
  Item item{.id = id};
  if (!is_document(*settings.type)) {
    item.vector.assign(numbers.begin(), numbers.end());
    for (double& value : item.vector) value *= unit;
    return item;
  }
  for (std::int64_t token = 0; token < std::ssize(numbers); ++token) {
    if (settings.type == ValueType::text) {
      for (int i = 0; i < numbers[token]; ++i) item.text += 'w' + std::to_string(token) + ' ';
    } else if (numbers[token] != 0) {
      item.set.emplace_back(token);
      if (settings.type == ValueType::weights) item.weights.push_back(numbers[token]);
    }
  }
  return item;
}

double Space::distance(const Numbers& a, const Numbers& b) const {
  switch (*settings.metric) {
    case Metric::euclidean:
      return std::sqrt(sum(a, b, [](int x, int y) { return (x - y) * (x - y); }));
    case Metric::cosine:
      return std::max(0.0, 1 - product(a, b) / std::sqrt(product(a, a) * product(b, b)));
    case Metric::dot: return -product(a, b);
    case Metric::haversine: return kilometres(a, b, unit);
    case Metric::jaccard:
    case Metric::weighted_jaccard:
      return differences(a, b) /
             std::max(1.0, sum(a, b, [](int x, int y) { return std::max(x, y); }));
    default: return differences(a, b);
  }
}

double Space::margin(double distance) const {
  const bool is_rounded = settings.metric == Metric::cosine ||
                          settings.metric == Metric::haversine ||
                          settings.metric == Metric::weighted_jaccard;
  return is_rounded ? 1e-11 * (1 + distance) : 0;
}

std::size_t Space::least_memory() const { return std::size_t{is_wide() ? 48U : 16U} << 20; }

Rows::Rows(const Space& space, std::span<const Point> points) : space_(space) {
  for (const Point& point : points) {
    const Item item = space.item({}, *point);
    numbers_.insert(numbers_.end(), item.vector.begin(), item.vector.end());
    if (item.vector.empty()) documents_.push_back(document_of(item));
  }
  views_.assign(documents_.begin(), documents_.end());
}

Matrix Rows::matrix() const {
  const ValueType type = *space_.settings.type;
  return is_document(type) ? Matrix(views_, type) : Matrix(numbers_, space_.width);
}

}  // namespace nearstone::stress
