#include "lib/query/delivery.h"

#include <atomic>

#include "lib/query/answers.h"
#include "lib/query/overflow.h"

namespace nearstone::query {
namespace {

// Empty if the answers have more than `most_hits` in all.
std::optional<Results> results_within(std::size_t most_hits, Engine& engine, Question question,
                                      const ProgressCallback& progress) {
  struct TooMany {};
  std::atomic<std::size_t> held{0};
  const OnGrowth hold = [&](Collector& /*collector*/, std::size_t gained) {
    if ((held += gained) > most_hits) throw TooMany();
  };
  const bool may_exceed = question.request.k > most_hits / question.batch.queries.rows;
  if (may_exceed) question.request.on_growth = &hold;
  Answers answers(engine, question);
  try {
    engine.search(
        question,
        [&](std::size_t query, std::size_t worker, Collector& collector) {
          const std::size_t hits = collector.sorted().size();
          if (may_exceed) hold(collector, hits - std::min(hits, collector.reported()));
          answers.add(query, worker, collector);
        },
        progress);
  } catch (const TooMany&) {
    return std::nullopt;
  }
  return answers.finish();
}

// Returns the number of hits.
std::uint64_t stream_one(std::size_t most_hits, Engine& engine, Question question,
                         const std::function<void(const Results&)>& receive,
                         const ProgressCallback& progress) {
  std::optional<Overflow> overflow;
  const OnGrowth spill = [&](Collector& collector, std::size_t /*gained*/) {
    if (collector.reported() < most_hits) return;
    if (!overflow) overflow.emplace(engine, question);
    overflow->take(collector);
  };
  question.request.on_growth = &spill;
  Answers answers(engine, question);
  engine.search(
      question,
      [&](std::size_t query, std::size_t worker, Collector& collector) {
        if (!overflow && collector.sorted().size() > most_hits) overflow.emplace(engine, question);
        overflow ? overflow->take(collector) : answers.add(query, worker, collector);
      },
      progress);
  if (overflow) return overflow->drain(most_hits, receive, progress);
  const Results results = answers.finish();
  receive(results);
  return results.offsets.back();
}

}  // namespace

std::vector<Hit> hits_of(Engine& engine, const Question& question,
                         const ProgressCallback& progress) {
  std::vector<Hit> hits;
  engine.search(
      question,
      [&](std::size_t /*query*/, std::size_t /*worker*/, Collector& collector) {
        const std::span<const Neighbour> found = collector.sorted();
        hits.reserve(found.size());
        for (const Neighbour& hit : found) hits.push_back({collector.id_of(hit), hit.distance});
        if (!question.shown.is_asked_for()) return;
        std::vector<Attributes> shown(found.size());
        read_attributes(engine, question.shown, found, shown.data());
        for (std::size_t i = 0; i < found.size(); ++i) hits[i].attributes = std::move(shown[i]);
      },
      progress);
  return hits;
}

Results results_of(Engine& engine, const Question& question, const ProgressCallback& progress) {
  Answers answers(engine, question);
  engine.search(
      question,
      [&](std::size_t query, std::size_t worker, Collector& collector) {
        answers.add(query, worker, collector);
      },
      progress);
  return answers.finish();
}

std::vector<std::uint64_t> counts_of(Engine& engine, Question question,
                                     const ProgressCallback& progress) {
  const std::uint64_t most = std::exchange(question.request.k, Request().k);
  question.request.count_only = true;
  std::vector<std::uint64_t> counts(question.batch.queries.rows);
  engine.search(
      question,
      [&](std::size_t query, std::size_t /*worker*/, Collector& collector) {
        counts[query] = std::min(collector.count(), most);
      },
      progress);
  return counts;
}

// A part is sized by k, or else by the part before. One that proves too large is begun again.
void stream(Engine& engine, const Question& question, const ResultsCallback& receive,
            const ProgressCallback& progress) {
  const std::size_t queries = question.batch.queries.rows;
  const std::size_t most_hits = std::max<std::size_t>(
      engine.shares().answers / 2 / Form(engine.meta(), question).memory(), 1);
  const std::size_t safe_size =
      most_hits /
      std::clamp<std::uint64_t>(question.request.eligible(engine.meta()), 1, question.request.k);
  const bool is_open = question.request.has_radius() || question.batch.maxima;
  std::size_t size = is_open ? 64 : 1;
  for (std::size_t first = 0; first < queries;) {
    Question part = question;
    part.batch = question.batch.slice(first, std::max({size, safe_size, std::size_t{1}}));
    const std::size_t count = part.batch.queries.rows;
    const ProgressCallback part_progress = [&](const Progress& within) {
      return !progress ||
             progress({within.stage, first + std::min<std::uint64_t>(within.done, count), queries});
    };
    std::uint64_t hits = 0;
    if (count == 1) {
      hits = stream_one(
          most_hits, engine, part, [&](const Results& some) { receive(first, some); },
          part_progress);
    } else if (const auto results = results_within(most_hits, engine, part, part_progress)) {
      receive(first, *results);
      hits = results->offsets.back();
    } else {
      size = count / 4;
      continue;
    }
    first += count;
    if (is_open) size = std::min(4 * count, most_hits / 2 * count / (hits + count));
  }
}

}  // namespace nearstone::query
