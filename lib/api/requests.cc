#include "lib/api/requests.h"

#include <fmt/core.h>

#include <cmath>

#include "lib/refuse.h"

namespace nearstone::api {
namespace {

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

void check_count(const SearchOptions& options) {
  if (!options.radius && !options.similarity) refuse("a count needs a radius or a similarity");
}

query::Question ask(const query::Engine& engine, Matrix queries, const SearchOptions& options,
                    bool name_rows) {
  const storage::Meta& meta = engine.meta();
  query::Question question{{queries}};
  const std::optional<double> radius = radius_of(meta.metric, options);
  if (radius) question.request.radius = *radius;
  if (options.k || !radius) question.request.k = options.k.value_or(default_k);
  check_k(question.request.k);
  if (int{options.exact} + int{options.recall.has_value()} + int{options.probes.has_value()} > 1) {
    refuse("exact, recall and probes each set the quality of a search; give one of them");
  }
  if (options.probes) {
    if (*options.probes == 0) refuse("probes must be at least 1");
    if (meta.kind != Kind::lsh)
      refuse("probes counts the buckets of an lsh index; give a kdtree a recall");
    if (lsh::estimates(meta)) question.effort = query::effort_of_probes(*options.probes);
  } else if (options.recall || (!options.exact && meta.kind == Kind::lsh)) {
    check_recall(options.recall.value_or(default_recall));
    question.effort = engine.effort_for(question.request, options.recall.value_or(default_recall));
  }
  check_queries(meta, queries, name_rows);
  return question;
}

query::Question ask_box(const storage::Meta& meta, Matrix min, Matrix max, bool name_rows) {
  metric::require_dimensions(min.dimensions, meta.dimensions);
  metric::require_dimensions(max.dimensions, meta.dimensions);
  if (min.rows != max.rows) {
    refuse(fmt::format("min has {} rows and max has {}; give both corners of each box", min.rows,
                       max.rows));
  }
  metric::Box box(meta);
  for (std::size_t row = 0; row < min.rows; ++row) {
    box.start(min.row(row), max.row(row), name_rows ? std::optional(row) : std::nullopt);
  }
  return {{.queries = min, .maxima = max}};
}

void check_queries(const storage::Meta& meta, Matrix queries, bool name_rows) {
  metric::require_dimensions(queries.dimensions, meta.dimensions);
  metric::Converter(metric::query_type(meta.value_type), meta.metric)
      .check(queries, name_rows ? std::optional(0) : std::nullopt);
}

}  // namespace nearstone::api
