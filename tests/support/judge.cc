#include "tests/support/judge.h"

#include <cmath>
#include <sstream>

namespace nearstone::test {
namespace {

std::vector<SearchOptions> options_for(const Hits& complete, Kind kind,
                                       const SearchOptions& shared) {
  std::vector<SearchOptions> all{{.k = 1},   {.k = 10},  {.k = 17},
                                 {.k = 100}, {.k = 300}, {.radius = infinity}};
  for (const std::size_t rank : {std::size_t{0}, std::size_t{12}, complete.size() / 2}) {
    if (rank >= complete.size()) continue;
    const double radius = complete[rank].distance;
    all.push_back({.radius = radius});
    all.push_back({.radius = std::nextafter(radius, 0)});
    all.push_back({.k = 17, .radius = radius});
  }
  for (SearchOptions& options : all) {
    options.exact = kind == Kind::lsh;
    options.where = shared.where;
    options.show = shared.show;
  }
  return all;
}

// The next value of `type` in that direction.
double next(double value, double towards, ValueType type) {
  if (type == ValueType::float64) return std::nextafter(value, towards);
  return std::nextafter(static_cast<float>(value), static_cast<float>(towards));
}

Points queries_for(const Trial& trial, const Points& points) {
  Points queries = points_of(trial.shape, 2, trial.dimensions, trial.type, ~trial.seed);
  if (trial.measure.metric == Metric::haversine) {
    queries.add(Doubles{-queries[0][0],
                        rounded(queries[0][1] - std::copysign(180, queries[0][1]), trial.type)});
    queries.add(Doubles{90, 10, -90, -180, 0, 180, 0.5, -180});
  } else {
    const Shape far = trial.seed % 2 == 0 ? Shape::huge : Shape::far_clusters;
    for (const Shape other : {far, trial.seed % 3 == 0 ? Shape::denormal : Shape::cloud})
      queries.add(points_of(other, 1, trial.dimensions, trial.type, trial.seed + 1).values);
  }
  if (points.size() > 0) {
    queries.add(points[points.size() / 2]);
    queries.values.back() =
        next(queries.values.back(), std::copysign(0.5, queries.values.back()), trial.type);
  }
  return queries;
}

}  // namespace

bool is_close(Metric metric, double found, double truth) {
  constexpr double largest = std::numeric_limits<double>::max();
  double margin = std::numeric_limits<double>::denorm_min();
  if (metric == Metric::cosine || metric == Metric::angular) margin = 1e-13;
  if (metric == Metric::haversine || metric == Metric::weighted_jaccard) margin = 1e-14;
  if (metric == Metric::hamming || metric == Metric::jaccard) return found == truth;
  if (metric == Metric::dot) return std::abs(found - truth) <= 1e-12 * (1 + std::abs(truth));
  truth = std::min(truth, largest);
  return !std::signbit(found) &&
         std::abs(std::min(found, largest) - truth) <= 1e-12 * truth + margin;
}

Hits part_of(const Hits& complete, const SearchOptions& options) {
  const auto beyond =
      std::ranges::upper_bound(complete, options.radius.value_or(infinity), {}, &Hit::distance);
  const auto within = static_cast<std::size_t>(beyond - complete.begin());
  const auto size = static_cast<std::ptrdiff_t>(std::min(within, options.k.value_or(within)));
  return {complete.begin(), complete.begin() + size};
}

std::string describe(const SearchOptions& options) {
  std::ostringstream text;
  text.precision(17);
  if (options.k) text << " k=" << *options.k;
  if (options.radius) text << " radius=" << *options.radius;
  if (options.recall) text << " recall=" << *options.recall;
  return text.str();
}

void check_parts(const Index& index, Matrix queries, const std::vector<Hits>& complete,
                 const SearchOptions& shared) {
  const Kind kind = index.info().kind;
  for (std::size_t query = 0; query < queries.rows; ++query) {
    CAPTURE(query);
    for (const SearchOptions& options : options_for(complete[query], kind, shared)) {
      INFO("singly:" << describe(options));
      const Hits expected = part_of(complete[query], options);
      require_same(index.search(queries.row(query), options), expected);
      if (options.radius) REQUIRE(index.count(queries.row(query), options) == expected.size());
    }
  }
  for (const SearchOptions& options : options_for(complete[0], kind, shared)) {
    INFO("as a batch:" << describe(options));
    const auto batch = hits_of(index.search(queries, options));
    REQUIRE(batch.size() == queries.rows);
    std::vector<std::uint64_t> counts;
    for (std::size_t query = 0; query < queries.rows; ++query) {
      CAPTURE(query);
      require_same(batch[query], part_of(complete[query], options));
      counts.push_back(batch[query].size());
    }
    REQUIRE((streamed_hits(index, queries, options) == batch));
    if (options.radius) REQUIRE(index.count(queries, options) == counts);
  }
}

void check_parts_like(const Index& index, const Id& id, Hits complete,
                      const SearchOptions& shared) {
  const Info info = index.info();
  const auto itself = std::ranges::find(complete, id, &Hit::id);
  if (info.metric != Metric::dot) REQUIRE(itself->distance == 0);
  complete.erase(itself);
  for (const SearchOptions& options : options_for(complete, info.kind, shared)) {
    INFO(describe(options));
    const Hits expected = part_of(complete, options);
    require_same(index.search_like(id, options), expected);
    require_same(streamed_hits_like(index, id, options), expected);
    if (options.radius) REQUIRE(index.count_like(id, options) == expected.size());
  }
}

Judge::Judge(const Index& index, const Points& points, const std::vector<Id>& ids)
    : index_(index), points_(points), info_(index.info()) {
  for (std::size_t row = 0; row < points.size(); ++row)
    rows_.emplace_back(ids.empty() ? Id(row) : ids[row], row);
  std::ranges::sort(rows_);
  REQUIRE(index.size() == points.size());
}

Hits Judge::complete_answer(std::span<const double> query) const {
  Hits hits = index_.search(query, {.k = rows_.size() + 1, .exact = true});
  REQUIRE(hits.size() == rows_.size());
  REQUIRE(std::ranges::is_sorted(hits, comes_before));
  Hits by_id = hits;
  std::ranges::sort(by_id, {}, &Hit::id);
  for (std::size_t i = 0; i < rows_.size(); ++i) {
    const auto point = points_[rows_[i].second];
    const Hit truth{rows_[i].first, true_distance({info_.metric, info_.p}, query, point)};
    if (by_id[i].id != truth.id || !is_close(info_.metric, by_id[i].distance, truth.distance)) {
      const Item item{truth.id, {point.begin(), point.end()}};
      FAIL("found " << by_id[i] << " for " << truth << ", the item " << item);
    }
  }
  return hits;
}

void Judge::check_searches(const Points& queries) const {
  std::vector<Hits> complete;
  for (std::size_t i = 0; i < queries.size(); ++i) {
    const Item query{i, {queries[i].begin(), queries[i].end()}};
    CAPTURE(query);
    complete.push_back(complete_answer(queries[i]));
  }
  check_parts(index_, queries.matrix(), complete);
}

void Judge::check_like(std::size_t row) const {
  const Id& id = std::ranges::find(rows_, row, &std::pair<Id, std::size_t>::second)->first;
  const Item like{id, {points_[row].begin(), points_[row].end()}};
  CAPTURE(like);
  REQUIRE(index_.get(id).value() == like);
  check_parts_like(index_, id, complete_answer(points_[row]));
}

std::pair<Points, Points> Judge::boxes(std::size_t count) const {
  const std::size_t dimensions = points_.dimensions;
  Points min{Doubles(count * dimensions, -infinity), dimensions};
  Points max{Doubles(count * dimensions, infinity), dimensions};
  Random random(count);
  // The first box stays open on all sides, and the second is one point.
  for (std::size_t box = 1; box < count && points_.size() > 0; ++box) {
    const auto a = points_[random() % points_.size()];
    const auto b = box == 1 ? a : points_[random() % points_.size()];
    for (std::size_t axis = 0; axis < dimensions; ++axis) {
      // With more than a few sides, a box in many dimensions would be empty.
      if (box > 1 && random() % dimensions > 2) continue;
      double low = a[axis];
      double high = b[axis];
      const bool wraps = info_.metric == Metric::haversine && axis == 1;
      if (low > high && !wraps) std::swap(low, high);
      if (box % 3 == 0 && info_.type != ValueType::float16) {  // Which would round the step away.
        low = next(low, high, info_.type);
        high = next(high, low, info_.type);
      }
      if (box % 5 != 4) min.values[box * dimensions + axis] = low;
      max.values[box * dimensions + axis] = high;
    }
  }
  return {min, max};
}

Items Judge::items_in(std::span<const double> min, std::span<const double> max) const {
  Items items;
  for (const auto& [id, row] : rows_) {
    const auto point = points_[row];
    bool inside = true;
    for (std::size_t axis = 0; axis < point.size(); ++axis) {
      const bool above = point[axis] >= min[axis];
      const bool below = point[axis] <= max[axis];
      inside &= min[axis] > max[axis] ? above || below : above && below;
    }
    if (inside) items.push_back({id, {point.begin(), point.end()}});
  }
  return items;
}

void Judge::check_boxes(std::size_t count) const {
  const auto [min, max] = boxes(count);
  std::vector<Items> expected;
  std::vector<std::uint64_t> counts;
  for (std::size_t box = 0; box < count; ++box) {
    const Item from{box, {min[box].begin(), min[box].end()}};
    const Item to{box, {max[box].begin(), max[box].end()}};
    CAPTURE(from, to);
    expected.push_back(items_in(min[box], max[box]));
    counts.push_back(expected[box].size());
    require_same(index_.box(min[box], max[box]), expected[box]);
    REQUIRE(index_.count_box(min[box], max[box]) == counts[box]);
  }
  REQUIRE((items_of(index_.box(min.matrix(), max.matrix())) == expected));
  REQUIRE((streamed_items(index_, min.matrix(), max.matrix()) == expected));
  REQUIRE(index_.count_box(min.matrix(), max.matrix()) == counts);
}

void check_against_brute_force(const Trial& trial) {
  CAPTURE(trial.shape, trial.count, trial.dimensions, trial.measure, trial.type, trial.id_type,
          trial.seed);
  INFO((trial.rule ? name_of(*trial.rule) : name_of(trial.family.value_or(Family::learned))));
  const Points points =
      points_of(trial.shape, trial.count, trial.dimensions, trial.type, trial.seed);
  const std::vector<Id> ids = scattered_ids(trial.count, trial.id_type);
  const TempIndex index(points.matrix(),
                        {.metric = trial.measure.metric,
                         .p = trial.measure.p,
                         .type = trial.type,
                         .kind = trial.rule ? Kind::kdtree : Kind::lsh,
                         .family = trial.family,
                         .split_rule = trial.rule,
                         .seed = trial.seed},
                        ids);
  const Judge judge(*index, points, ids);
  judge.check_searches(queries_for(trial, points));
  if (trial.count > 0) judge.check_like(trial.seed % trial.count);
  judge.check_boxes(7);
}

}  // namespace nearstone::test
