// Exact queries lose nothing, whatever the rule, the metric, the type and the data.
#include "tests/support/judge.h"

namespace nearstone::test {
namespace {

constexpr std::array real_types{ValueType::float64, ValueType::float32};
constexpr std::array id_types{IdType::uint64, IdType::string};

// Draws whatever a test does not fix.
class Trials {
 public:
  explicit Trials(std::uint64_t seed) : random_(seed) {}

  Trial next() {
    return {.count = 600 + random_() % 900,
            .dimensions = 1 + random_() % 5,
            .measure = one_of(measures),
            .type = one_of(real_types),
            .id_type = one_of(id_types),
            .rule = one_of(split_rules),
            .seed = random_()};
  }

 private:
  template <class Choices>
  typename Choices::value_type one_of(const Choices& choices) {
    return choices[random_() % choices.size()];
  }

  Random random_;
};

TEST_CASE("every split rule agrees with brute force under every metric") {
  Trials trials(1);
  for (const SplitRule rule : split_rules) {
    for (const Measure& measure : measures) {
      for (const ValueType type : real_types) {
        Trial trial = trials.next();
        trial.rule = rule;
        trial.measure = measure;
        trial.type = type;
        check_against_brute_force(trial);
      }
    }
  }
}

TEST_CASE("pruning loses nothing to ties, rounding, overflow or underflow") {
  Trials trials(2);
  for (const Shape shape : hard_shapes) {
    for (const Measure& measure : measures) {
      Trial trial = trials.next();
      trial.shape = shape;
      trial.measure = measure;
      // Only float64 reaches the ends of the type that distances are computed in.
      if (trial.seed % 2 == 0) trial.type = ValueType::float64;
      check_against_brute_force(trial);
    }
  }
}

TEST_CASE("haversine agrees with brute force at poles, antimeridian and antipodes") {
  Trials trials(3);
  for (const Shape shape : globe_shapes) {
    for (const SplitRule rule : split_rules) {
      Trial trial = trials.next();
      trial.shape = shape;
      trial.dimensions = 2;
      trial.measure = {Metric::haversine};
      trial.rule = rule;
      check_against_brute_force(trial);
    }
  }
}

TEST_CASE("a kdtree of a small type agrees with brute force") {
  Trials trials(4);
  for (const ValueType type : {ValueType::float16, ValueType::uint8, ValueType::int8}) {
    for (const Metric metric :
         {Metric::euclidean, Metric::manhattan, Metric::cosine, Metric::haversine}) {
      Trial trial = trials.next();
      trial.shape = Shape::grid;
      trial.dimensions = metric == Metric::haversine ? 2 : 4;
      trial.measure = {metric};
      trial.type = type;
      check_against_brute_force(trial);
    }
  }
}

TEST_CASE("a kdtree agrees with brute force around the sizes of a block, a leaf and a node") {
  Trials trials(5);
  for (const std::size_t count :
       {0, 1, 2, 15, 16, 17, 255, 256, 257, 513, 4095, 4096, 4097, 9000, 20'000}) {
    Trial trial = trials.next();
    trial.count = count;
    check_against_brute_force(trial);
  }
}

TEST_CASE("a kdtree agrees with brute force in few and in many dimensions") {
  Trials trials(6);
  for (const std::size_t dimensions : {6, 7, 8, 9, 15, 16, 17, 31, 32, 33, 50, 64, 70, 300, 1024}) {
    Trial trial = trials.next();
    trial.shape = dimensions % 2 == 0 ? Shape::cloud : Shape::grid;
    trial.count = std::min(trial.count, 100'000 / dimensions);
    trial.dimensions = dimensions;
    check_against_brute_force(trial);
  }
}

TEST_CASE("boxes, counts and every metric agree with brute force on an lsh index too") {
  Trials trials(7);
  for (const Measure& measure : measures) {
    Trial trial = trials.next();
    trial.shape = trial.seed % 2 == 0 ? Shape::cloud : Shape::grid;
    trial.measure = measure;
    trial.type = ValueType::float32;
    trial.rule = std::nullopt;
    check_against_brute_force(trial);
  }
}

TEST_CASE("all split rules give the same answers") {
  const Measure measure = GENERATE(Measure{Metric::euclidean}, Measure{Metric::cosine},
                                   Measure{Metric::minkowski, 0.5});
  const Points points = points_of(GENERATE(Shape::cloud, Shape::grid), 6000, 4);
  const Points queries = points_of(Shape::cloud, 200, 4, ValueType::float64, 2);
  std::vector<Hits> first;
  for (const SplitRule rule : split_rules) {
    CAPTURE(measure, rule);
    const TempIndex index(points.matrix(),
                          {.metric = measure.metric, .p = measure.p, .split_rule = rule});
    const auto answers = hits_of(index->search(queries.matrix()));
    if (first.empty()) first = answers;
    require_same(answers, first);
  }
}

}  // namespace
}  // namespace nearstone::test
