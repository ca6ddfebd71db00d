#include "lib/api/requests.h"

#include <fmt/core.h>

#include <cmath>

#include "lib/refuse.h"
#include "lib/sets/faults.h"

namespace nearstone::api {
namespace {

std::optional<double> radius_of(Metric metric, const SearchOptions& options) {
  if (options.similarity) {
    if (options.radius) refuse("radius and similarity say the same thing; give one of them");
    if (metric != Metric::cosine && metric != Metric::jaccard &&
        metric != Metric::weighted_jaccard) {
      refuse(
          fmt::format("similarity needs the metric cosine, jaccard or weighted_jaccard, and this "
                      "index has {}; give a radius",
                      name_of(metric)));
    }
    const double least = metric == Metric::cosine ? -1 : 0;
    if (!(*options.similarity >= least && *options.similarity <= 1)) {
      refuse(fmt::format("similarity must be from {} to 1, not {}", least, *options.similarity));
    }
    // One that equals it on paper may come out a few roundings below it.
    return 1 - *options.similarity + 1e-14;
  }
  if (options.radius &&
      (std::isnan(*options.radius) || (*options.radius < 0 && metric != Metric::dot))) {
    refuse(fmt::format("radius must be a number, and under {} not a negative one, but is {}",
                       name_of(metric), *options.radius));
  }
  return options.radius;
}

// Under dot, 0 is not the least distance; and a kdtree finds the lowest ids among equals at once.
bool may_take_any_tie(const storage::Meta& meta) {
  return meta.kind == Kind::lsh && meta.metric != Metric::dot;
}

// All that two indexes must share for their items to be compared.
std::string describe(const storage::Meta& meta) {
  const std::string values = meta.value_type == ValueType::text ? "text as " + name_of(meta.shingle)
                             : is_document(meta.value_type)
                                 ? "sets"
                                 : fmt::format("{} dimensions", meta.dimensions);
  return fmt::format("{} under {}{}", values, name_of(meta.metric),
                     meta.metric == Metric::minkowski ? fmt::format(" with p = {}", meta.p) : "");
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

void check_comparable(const storage::Meta& one, const storage::Meta& other, std::string_view name,
                      std::string_view other_name) {
  if (describe(one) == describe(other)) return;
  refuse(fmt::format("{} has {}, and {} has {}; build both with the same settings", name,
                     describe(one), other_name, describe(other)));
}

void check_count(const SearchOptions& options) {
  if (!options.radius && !options.similarity) refuse("a count needs a radius or a similarity");
}

query::Question ask(query::Engine& engine, Matrix queries, const SearchOptions& options,
                    bool name_rows) {
  query::Question question = ask_stored(engine, {queries}, options);
  check_queries(engine.meta(), queries, name_rows);
  sets::require_memory_for(queries, engine.meta().shingle, engine.shares().total,
                           name_rows ? std::optional(0) : std::nullopt);
  return question;
}

namespace {

// For so many queries.
query::Question ask_among(query::Engine& engine, const Where& where, const query::Batch& batch,
                          std::size_t queries, const SearchOptions& options) {
  const storage::Meta& meta = engine.meta();
  query::Question question{.batch = batch, .shown{meta, options.show}};
  const std::optional<double> radius = radius_of(meta.metric, options);
  if (radius) question.request.radius = *radius;
  if (options.k || !radius) question.request.k = options.k.value_or(default_k);
  check_k(question.request.k);
  if (int{options.exact} + int{options.recall.has_value()} + int{options.probes.has_value()} > 1) {
    refuse("exact, recall and probes each set the quality of a search; give one of them");
  }
  std::optional<double> recall;
  if (options.probes) {
    if (*options.probes == 0) refuse("probes must be at least 1");
    if (meta.kind != Kind::lsh)
      refuse("probes counts the buckets of an lsh index; give a kdtree a recall");
    question.effort = query::effort_of_probes(*options.probes);
  } else if (options.recall || (!options.exact && meta.kind == Kind::lsh)) {
    recall = options.recall.value_or(default_recall);
    check_recall(*recall);
  }
  engine.plan(question, where, recall, queries);
  question.request.takes_any_tie = question.effort && may_take_any_tie(meta);
  return question;
}

void refuse_other_where(const SearchOptions& options) {
  if (options.other_where.text)
    refuse("other_where filters a second index, and there is none; give where");
}

}  // namespace

query::Question ask_stored(query::Engine& engine, const query::Batch& batch,
                           const SearchOptions& options) {
  refuse_other_where(options);
  return ask_among(engine, options.where, batch, batch.queries.rows, options);
}

join::Join ask_join(query::Engine& left, query::Engine* other, const SearchOptions& options) {
  query::Engine& right = other != nullptr ? *other : left;
  if (other == nullptr) refuse_other_where(options);
  if (!options.show.empty())
    refuse("a join or dedup shows no attributes; get them for its ids with attributes_of");
  if (!options.k && !options.radius && !options.similarity)
    refuse("a join needs a k, a radius or a similarity");
  check_comparable(left.meta(), right.meta(), "one index", "the other");
  query::SharedMatches left_matches = left.match(options.where);
  query::Question question =
      ask_among(right, options.other_where.text ? options.other_where : options.where,
                {Matrix(std::span<const std::string_view>())},
                left_matches ? left_matches->count() : left.meta().count, options);
  // Also where so many equal items have defeated calibration that every item is read.
  question.request.takes_any_tie |=
      may_take_any_tie(right.meta()) && right.approximates() &&
      question.request.eligible(right.meta()) > query::most_searched_exactly && !options.exact &&
      options.recall != 1;
  return {left, right, std::move(left_matches), std::move(question), options.progress};
}

join::Join ask_dedup(query::Engine& left, query::Engine* other, const SearchOptions& options) {
  if (options.k || (!options.radius && !options.similarity))
    refuse("dedup needs a radius or a similarity, and takes no k");
  return ask_join(left, other, options);
}

query::Question ask_box(query::Engine& engine, Matrix min, Matrix max, const BoxOptions& options,
                        bool name_rows) {
  const storage::Meta& meta = engine.meta();
  for (const ValueType type : {meta.value_type, min.type, max.type}) {
    if (!is_dense(type))
      refuse(fmt::format("a box needs vectors of numbers, not the type {}", name_of(type)));
  }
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
  query::Question question{.batch = {.queries = min, .maxima = max}, .shown{meta, options.show}};
  engine.plan(question, options.where, std::nullopt, min.rows);
  return question;
}

void check_queries(const storage::Meta& meta, Matrix queries, bool name_rows) {
  metric::Converter(meta).check(queries, name_rows ? std::optional(0) : std::nullopt);
}

}  // namespace nearstone::api
