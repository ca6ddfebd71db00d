// The part of the engine that decides how a question is to be answered.

#include "lib/attributes/partial_matches.h"
#include "lib/query/engine.h"
#include "lib/query/filtered_effort.h"
#include "lib/refuse.h"

namespace nearstone::query {
namespace {

// A search comes to about so many chunks.
constexpr std::uint64_t least_rows_for_partial = 8 * storage::chunk_rows;

}  // namespace

std::optional<Effort> Engine::effort_for(const Request& request, double recall,
                                         std::size_t queries) const {
  const std::uint64_t eligible = request.eligible(meta_);
  const bool much_of_all = !request.has_radius() && request.k > eligible / 8;
  // The more hits a kdtree's answer has, the nearer to its edge their blocks lie.
  const bool uncalibrated =
      meta_.kind == Kind::kdtree &&
      (request.has_radius() || request.k > calibrated_ks.back() || request.matches != nullptr);
  if (much_of_all || uncalibrated || eligible <= most_searched_exactly) return std::nullopt;
  if (meta_.has_tables()) return effort_by_formula(recall);
  if (request.matches != nullptr)
    return effort_under_filter(store_, meta_, calibration_, request, recall, queries);
  return query::effort_for(calibration_,
                           request.has_radius() ? std::nullopt : std::optional(request.k), recall,
                           lsh::is_stretched(meta_));
}

attributes::Filter Engine::parse(const Where& where) const {
  attributes::Filter filter = attributes::parse_filter(where, *meta_.schema, meta_.count == 0);
  shares().require_marks(meta_, "a filter");
  return filter;
}

SharedMatches Engine::match_all(const attributes::Filter& filter, std::string key) {
  return resources_->recent_matches.add(
      std::move(key), attributes::Matches::memory_for(meta_),
      [&] { return std::make_unique<attributes::Matches>(filter, meta_, lease()->reader); });
}

SharedMatches Engine::match(const Where& where) {
  if (!where.text) {
    if (!where.parameters.empty()) refuse("there are parameters, but no filter to bind them to");
    return nullptr;
  }
  std::string key = RecentMatches::key_of(where, meta_.version);
  if (SharedMatches known = resources_->recent_matches.find(key)) return known;
  return match_all(parse(where), std::move(key));
}

// Dense matches that are all known get the same way, since what is cached must change no answer.
bool Engine::plan_partially(Question& question, const Where& where, double recall) {
  std::string key = RecentMatches::key_of(where, meta_.version);
  question.matches = resources_->recent_matches.find(key);
  if (question.matches && !question.matches->are_dense()) return false;
  attributes::Filter filter = parse(where);
  auto partial =
      std::make_shared<attributes::PartialMatches>(std::move(filter), meta_, lease()->reader);
  Request request = question.request;
  request.matches = &partial->matches();
  request.partial = partial.get();
  const auto effort = request.matches->are_dense() ? effort_for(request, recall, 1) : std::nullopt;
  if (effort) {
    question = {question.batch,     request, effort, nullptr, std::move(question.shown),
                std::move(partial), &where};
  } else if (!question.matches) {
    question.matches = match_all(partial->filter(), std::move(key));
  }
  return effort.has_value();
}

void Engine::plan(Question& question, const Where& where, std::optional<double> recall,
                  std::size_t queries) {
  const bool may_be_partial =
      where.text && recall && queries == 1 && question.batch.queries.rows == 1 &&
      meta_.kind == Kind::lsh && !meta_.has_tables() && meta_.count >= least_rows_for_partial &&
      question.request.k <= calibrated_ks.back() && !question.request.has_radius();
  if (may_be_partial && plan_partially(question, where, *recall)) return;
  if (!question.matches) question.matches = match(where);
  question.request.matches = question.matches.get();
  if (recall) question.effort = effort_for(question.request, *recall, queries);
}

}  // namespace nearstone::query
