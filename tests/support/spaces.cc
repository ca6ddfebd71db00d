#include "tests/support/spaces.h"

#include <cmath>

namespace nearstone::test {
namespace {

using Spaces = std::vector<Settings>;

Settings dense(Family family, Measure measure, ValueType type = ValueType::float32) {
  return {
      .dimensions = 24, .metric = measure.metric, .p = measure.p, .type = type, .family = family};
}

Settings tree(Metric metric) {
  return {.dimensions = metric == Metric::haversine ? 2 : 5,
          .metric = metric,
          .type = ValueType::float64,
          .kind = Kind::kdtree};
}

Settings bits(Metric metric, std::size_t dimensions) {
  return {.dimensions = dimensions, .metric = metric, .type = ValueType::bits};
}

Settings text(Metric metric, const char* shingle) {
  return {.metric = metric, .type = ValueType::text, .shingle = parse_shingle(shingle)};
}

Spaces both(Spaces first, const Spaces& second) {
  first.insert(first.end(), second.begin(), second.end());
  return first;
}

// Draws the parts of one item: each from its original's stream, or now and then from its own.
class Copier {
 public:
  Copier(const Recipe& recipe, Random& random) : spread_(recipe.spread), random_(random) {
    double share = uniform(random);
    if (spread_ == Spread::skewed || spread_ == Spread::duplicates) share = std::pow(share, 3);
    const auto number = static_cast<std::uint64_t>(share * static_cast<double>(recipe.originals));
    original_ = Random(spread_ == Spread::unrelated ? random() : Random(number)());
    change_ = spread_ == Spread::duplicates && uniform(random) < 0.7 ? 0 : 0.3 * uniform(random);
    trait_ = uniform(original_);
  }

  Item item_in(const Settings& space) {
    Item item;
    for (std::size_t axis = 0; axis < space.dimensions.value_or(0); ++axis)
      item.vector.push_back(space.type == ValueType::bits ? bit(axis) : coordinate(space, axis));
    const bool is_blank = std::ranges::count(item.vector, 0) == std::ssize(item.vector);
    if (is_dense(*space.type) && is_blank) item.vector[0] = 1;
    if (is_document(*space.type)) write(space, item);
    return item;
  }

 private:
  double next() {
    const double inherited = uniform(original_);
    return uniform(random_) < change_ ? uniform(random_) : inherited;
  }

  double bit(std::size_t axis) {
    double ones = spread_ == Spread::sparse ? 0.06 : 0.5;
    if (spread_ == Spread::skewed) ones = axis % 3 == 0 ? 0.9 : 0.2;
    if (spread_ == Spread::badly_scaled && axis % 64 >= 24) ones = static_cast<double>(axis % 2);
    return next() < ones ? 1 : 0;
  }

  double coordinate(const Settings& space, std::size_t axis) {
    double value = normal(original_) + change_ * normal(random_);
    if (space.metric == Metric::haversine) return std::fmod(40 * value, axis == 0 ? 90 : 180);
    if (spread_ == Spread::skewed) value = std::exp(value);
    if (spread_ == Spread::sparse && next() > 0.2) value = 0;
    if (spread_ == Spread::badly_scaled) value = (value + 5) * std::pow(4, axis % 8) * 1e-9;
    if (space.metric == Metric::weighted_jaccard) value = std::max(value, 0.0);
    if (space.type == ValueType::int8) return std::round(std::clamp(20 * value, -128.0, 127.0));
    return rounded(value, *space.type);
  }

  void write(const Settings& space, Item& item) {
    double length = spread_ == Spread::sparse ? 1 + 5 * trait_ : 15 + 20 * trait_;
    if (spread_ == Spread::badly_scaled) length = std::pow(150, trait_);
    const bool by_chars = space.shingle && space.shingle->unit == Shingle::Unit::chars;
    for (auto left = static_cast<std::size_t>(by_chars ? 1 + length / 3 : length); left > 0;
         --left) {
      const double share = next();
      const auto word = static_cast<std::int64_t>(spread_ == Spread::skewed ? std::pow(5000, share)
                                                                            : 1e6 * share);
      if (space.type == ValueType::text) {
        item.text += (random_() % 2 == 0 ? "w" : "W") + std::to_string(word);
        item.text += by_chars || random_() % 4 > 0 ? " " : ",\r\n";
        continue;
      }
      item.set.push_back(word % 2 == 0 ? Token(word - 1000) : Token(std::to_string(word)));
      if (space.type != ValueType::weights) continue;
      const double scale = spread_ == Spread::badly_scaled ? std::pow(10, 400 * trait_ - 200) : 1;
      item.weights.push_back(scale * std::exp(normal(original_) + change_ * normal(random_)));
    }
  }

  Spread spread_;
  Random& random_;
  Random original_{0};
  double change_;
  double trait_;  // Shared by the copies of an original.
};

}  // namespace

const Spaces& classic_spaces() {
  static const Spaces spaces{dense(Family::hyperplane, {Metric::cosine}),
                             dense(Family::hyperplane, {Metric::angular}, ValueType::int8),
                             dense(Family::pstable, {Metric::euclidean}),
                             dense(Family::pstable, {Metric::manhattan}),
                             dense(Family::pstable, {Metric::minkowski, 0.5}),
                             dense(Family::pstable, {Metric::minkowski, 1.5}),
                             bits(Metric::hamming, 64),
                             bits(Metric::hamming, 250),
                             bits(Metric::jaccard, 166),
                             {.metric = Metric::jaccard, .type = ValueType::set},
                             text(Metric::jaccard, "words:3"),
                             text(Metric::jaccard, "chars:5"),
                             {.metric = Metric::weighted_jaccard, .type = ValueType::weights},
                             text(Metric::weighted_jaccard, "words:1"),
                             dense(Family::minhash, {Metric::weighted_jaccard})};
  return spaces;
}

const Spaces& lsh_spaces() {
  static const Spaces spaces =
      both(classic_spaces(), {dense(Family::learned, {Metric::manhattan}),
                              dense(Family::learned, {Metric::chebyshev}),
                              dense(Family::learned, {Metric::minkowski, 0.5}),
                              dense(Family::learned, {Metric::minkowski, 3})});
  return spaces;
}

const Spaces& all_spaces() {
  static const Spaces spaces =
      both(lsh_spaces(),
           {dense(Family::learned, {Metric::euclidean}), dense(Family::learned, {Metric::cosine}),
            dense(Family::learned, {Metric::dot}), tree(Metric::euclidean), tree(Metric::angular),
            tree(Metric::haversine)});
  return spaces;
}

const Spaces& some_spaces() {
  static const Spaces spaces{tree(Metric::euclidean), dense(Family::learned, {Metric::euclidean}),
                             dense(Family::hyperplane, {Metric::cosine}), bits(Metric::hamming, 64),
                             text(Metric::jaccard, "words:3")};
  return spaces;
}

const Spaces& family_spaces() {
  static const Spaces spaces =
      both(some_spaces(), {dense(Family::pstable, {Metric::manhattan}),
                           {.metric = Metric::weighted_jaccard, .type = ValueType::weights}});
  return spaces;
}

std::ostream& operator<<(std::ostream& out, Spread spread) {
  constexpr std::array names{"clustered",    "skewed",     "sparse",
                             "badly scaled", "duplicates", "unrelated"};
  return out << names.at(static_cast<std::size_t>(spread));
}

Items items_for(const Settings& space, const Recipe& recipe) {
  Random random(~recipe.seed);
  Items items;
  for (const Id& id : scattered_ids(recipe.count, recipe.id_type)) {
    items.push_back(Copier(recipe, random).item_in(space));
    items.back().id = id;
  }
  return items;
}

double radius_for(const Index& index, Matrix queries, std::size_t hits) {
  queries = queries.slice(0, std::min<std::size_t>(queries.rows, 21));
  Doubles radii;
  for (const Hits& nearest : hits_of(index.search(queries, {.k = hits, .exact = true})))
    radii.push_back(nearest.back().distance);
  std::ranges::sort(radii);
  return radii[radii.size() / 2];
}

}  // namespace nearstone::test
