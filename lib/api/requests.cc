#include "lib/api/requests.h"

#include <fmt/core.h>

#include <cmath>

namespace nearstone::api {
namespace {

[[noreturn]] void refuse(const std::string& message) {
  throw Error(Errc::invalid_argument, message);
}

std::optional<double> radius_of(Metric metric, const SearchOptions& options) {
  if (options.similarity) {
    if (options.radius) refuse("radius and similarity say the same thing; give one of them");
    if (metric != Metric::cosine) {
      refuse(fmt::format("similarity needs the metric cosine, and this index has {}; give a radius",
                         name_of(metric)));
    }
    if (!(std::abs(*options.similarity) <= 1)) {
      refuse(fmt::format("similarity must be from -1 to 1, not {}", *options.similarity));
    }
    // A cosine that equals it on paper may come out a few roundings below it.
    return 1 - *options.similarity + 1e-14;
  }
  if (options.radius &&
      (std::isnan(*options.radius) || (*options.radius < 0 && metric != Metric::dot))) {
    refuse(fmt::format("radius must be a number, and under {} not a negative one, but is {}",
                       name_of(metric), *options.radius));
  }
  return options.radius;
}

}  // namespace

void check_k(std::size_t k) {
  if (k == 0) refuse("k must be at least 1");
}

void check_recall(double recall) {
  if (!(recall > 0 && recall <= 1)) {
    refuse(fmt::format("recall must be above 0 and at most 1, such as 0.95, not {}", recall));
  }
}

SearchPlan plan_search(const query::Engine& engine, const SearchOptions& options) {
  SearchPlan plan;
  const std::optional<double> radius = radius_of(engine.meta().metric, options);
  if (radius) plan.request.radius = *radius;
  if (options.k || !radius) plan.request.k = options.k.value_or(default_k);
  check_k(plan.request.k);
  if (int{options.exact} + int{options.recall.has_value()} + int{options.probes.has_value()} > 1) {
    refuse("exact, recall and probes each set the quality of a search; give one of them");
  }
  if (options.probes) {
    if (*options.probes == 0) refuse("probes must be at least 1");
    plan.effort = lsh::effort_of_probes(*options.probes);
  } else if (!options.exact) {
    check_recall(options.recall.value_or(default_recall));
    plan.effort = engine.effort_for(plan.request, options.recall.value_or(default_recall));
  }
  return plan;
}

void check_queries(const storage::Meta& meta, Matrix queries, bool name_rows) {
  metric::require_dimensions(queries.dimensions, meta.dimensions);
  metric::Converter converter(ValueType::float32, meta.metric);
  for (std::size_t row = 0; row < queries.rows; ++row) {
    converter.convert(queries.row(row), name_rows ? std::optional(row) : std::nullopt);
  }
}

}  // namespace nearstone::api
