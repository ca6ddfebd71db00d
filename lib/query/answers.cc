#include "lib/query/answers.h"

#include <algorithm>
#include <numeric>

#include "lib/metric/elements.h"
#include "storage/budget.h"

namespace nearstone::query {
namespace {

// All the numeric columns lie in one block, from the heap or else from `Spares`.
struct Memory {
  [[nodiscard]] char* data() const { return heap ? heap.get() : spare->data(); }

  std::unique_ptr<char[]> heap;
  storage::Spares::Loan spare;
  std::vector<std::string> texts;
  std::vector<Attributes> attributes;
};

std::size_t hits_in(const Results& results) {
  return results.numbers.size() + results.texts.size();
}

// Calls `visit` with a pointer to each column of hits that is in use, and its elements for each
// hit.
template <class Visitor>
void for_each_column(const Results& results, Visitor visit) {
  const std::size_t hits = hits_in(results);
  const auto if_used = [&](auto column) {
    if (!(results.*column).empty()) visit(column, (results.*column).size() / hits);
  };
  if_used(&Results::numbers);
  if_used(&Results::texts);
  if_used(&Results::distances);
  if_used(&Results::vectors);
  if_used(&Results::attributes);
}

}  // namespace

Results Form::make(std::size_t queries, std::size_t hits, storage::Spares* spares) const {
  const std::size_t numbers = meta->id_type == IdType::uint64 ? hits : 0;
  const std::size_t reals = in_box ? hits * meta->dimensions : hits;
  const std::size_t bytes = 8 * (queries + 1 + numbers + reals);
  auto memory = std::make_shared<Memory>();
  if (spares != nullptr && bytes <= storage::huge_page) {
    memory->spare = spares->borrow();
  } else {
    memory->heap = std::make_unique_for_overwrite<char[]>(bytes);
    storage::prefer_huge_pages({memory->data(), bytes});
  }
  memory->texts.resize(hits - numbers);
  if (shown->is_asked_for()) memory->attributes.resize(hits);
  Results results;
  results.offsets = {reinterpret_cast<std::uint64_t*>(memory->data()), queries + 1};
  results.offsets[0] = 0;
  results.numbers = {results.offsets.data() + queries + 1, numbers};
  results.texts = memory->texts;
  results.attributes = memory->attributes;
  (in_box ? results.vectors : results.distances) = {
      reinterpret_cast<double*>(results.numbers.data() + numbers), reals};
  results.memory = std::move(memory);
  return results;
}

void read_attributes(const Engine& engine, const Shown& shown, std::span<const Neighbour> hits,
                     Attributes* out) {
  std::vector<std::uint32_t> rows(hits.size());
  std::ranges::transform(hits, rows.begin(),
                         [](const Neighbour& hit) { return number_of(hit.row); });
  shown.read(engine.database(), engine.meta(), rows, out);
}

void shorten(Results& results, std::size_t count) {
  for_each_column(results, [&](auto column, std::size_t width) {
    results.*column = (results.*column).first(count * width);
  });
}

Answers::Answers(Engine& engine, const Question& question)
    : engine_(&engine),
      meta_(&engine.meta()),
      form_(*meta_, question),
      queries_(question.batch.queries.rows) {
  if (queries_ == 1) return;
  if (form_.in_box || question.request.has_radius() ||
      question.request.eligible(*meta_) < question.request.k) {
    stores_.resize(engine.workers().count());
    places_.resize(queries_);
  } else {
    width_ = question.request.k;
  }
  results_ = form_.make(queries_, queries_ * width_);
}

Answers::Place Answers::make_place(Store& store, std::size_t count) const {
  if (store.chunks.empty() || store.used + count > store.room) {
    const std::size_t hit_bytes =
        (meta_->id_type == IdType::string || form_.shown->is_asked_for() ? 128 : 8) +
        8 * (form_.in_box ? meta_->dimensions : 1);
    // A short batch makes do with the heap.
    const bool is_first = store.chunks.empty();
    store.room =
        std::max(count, (is_first ? 32 * storage::kib : storage::huge_page - 8) / hit_bytes);
    store.chunks.push_back(std::make_unique<Results>(
        form_.make(0, store.room, is_first ? nullptr : &engine_->spares())));
    store.used = 0;
  }
  return {store.chunks.back().get(), std::exchange(store.used, store.used + count)};
}

void Answers::add(std::size_t query, std::size_t worker, Collector& collector) {
  const std::span<const Neighbour> hits = collector.sorted();
  if (queries_ == 1) results_ = form_.make(1, width_ = hits.size());
  results_.offsets[query + 1] = hits.size();
  const auto [to, first] = places_.empty()
                               ? Place{&results_, query * width_}
                               : places_[query] = make_place(stores_[worker], hits.size());
  const auto fill = [&, first = first](auto column, auto field) {
    std::ranges::transform(hits, column.data() + first, field);
  };
  if (meta_->id_type == IdType::uint64) {
    fill(to->numbers, &Neighbour::number);
  } else {
    fill(to->texts, [&](const Neighbour& hit) { return collector.text_of(hit); });
  }
  if (form_.shown->is_asked_for())
    read_attributes(*engine_, *form_.shown, hits, to->attributes.data() + first);
  if (!form_.in_box) return fill(to->distances, &Neighbour::distance);
  double* out = to->vectors.data() + first * meta_->dimensions;
  metric::visit_dimensions(meta_->dimensions, [&](auto dimensions) {
    for (const Neighbour& hit : hits) {
      const double* value = collector.value_of(hit).data();
      for (std::size_t d = 0; d < dimensions; ++d) *out++ = value[d];
    }
  });
}

Results Answers::finish() {
  const std::span<std::uint64_t> offsets = results_.offsets;
  std::partial_sum(offsets.begin(), offsets.end(), offsets.begin());
  if (offsets.back() == queries_ * width_) return std::move(results_);

  Results gathered = form_.make(queries_, offsets.back());
  std::ranges::copy(offsets, gathered.offsets.begin());
  engine_->workers().run_ranges(
      queries_, queries_ * 16384 / (offsets.back() + queries_) + 1,
      [&](std::size_t first, std::size_t end, std::size_t /*worker*/) {
        for_each_column(gathered, [&](auto column, std::size_t width) {
          for (std::size_t query = first; query < end; ++query) {
            const Place from = places_.empty() ? Place{&results_, query * width_} : places_[query];
            std::ranges::move(
                (from.chunk->*column)
                    .subspan(from.first * width, (offsets[query + 1] - offsets[query]) * width),
                (gathered.*column).data() + offsets[query] * width);
          }
        });
      });
  return gathered;
}

}  // namespace nearstone::query
