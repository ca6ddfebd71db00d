#include "nearstone/index.h"

#include <fmt/core.h>

#include "lib/api/requests.h"
#include "lib/query/calibration.h"
#include "lib/query/delivery.h"
#include "lib/query/dump.h"
#include "lib/query/ids.h"
#include "lib/query/recall.h"
#include "lib/write/plan.h"
#include "lib/write/seal.h"
#include "storage/folder.h"
#include "storage/fork_guard.h"
#include "storage/id_table.h"

namespace nearstone {

using storage::Column;

class Index::Impl {
 public:
  Impl(const std::filesystem::path& generation, const OpenOptions& options)
      : bytes(storage::bytes_on_disk(generation)),
        index_cache(std::min(storage::index_cache_bytes(bytes), options.memory / 4)),
        database(generation, {.cache_bytes = index_cache, .direct_io = options.direct_io}),
        engine(database, affordable_meta(options.memory), storage::read_calibration(database),
               options.memory - index_cache, options.threads) {}

  Impl& usable() {
    guard.check();
    return *this;
  }

  [[nodiscard]] std::optional<storage::Row> row_of(const Id& id) const {
    if (id.type() != engine.meta().id_type) return std::nullopt;
    return storage::find_row(database, query::key_of(id));
  }

  [[nodiscard]] Matrix value_in(const std::string& item) const {
    return {item.data(), engine.meta().value_type, 1, engine.meta().dimensions};
  }

  // The engine, for a question that counts in the statistics.
  query::Engine& engine_for(const query::Question& question) {
    queries.fetch_add(question.batch.queries.rows, std::memory_order_relaxed);
    return engine;
  }

  // Calls `answer` with the question for the neighbours of a stored item.
  template <class Answer>
  auto ask_like(const Id& id, const SearchOptions& options, Answer answer) {
    const auto row = row_of(id);
    if (!row) {
      throw Error(Errc::not_found,
                  fmt::format("the index has no item with the id {}", id.to_string()));
    }
    const std::string item = engine.item(*row);
    query::Question question = api::ask(engine, value_in(item), options, false);
    question.batch.left_out = {&*row, 1};
    return answer(engine_for(question), question);
  }

  storage::ForkGuard guard;
  std::uint64_t bytes;
  std::size_t index_cache;
  storage::Database database;
  query::Engine engine;
  std::atomic<std::uint64_t> queries{0};

 private:
  [[nodiscard]] storage::Meta affordable_meta(std::size_t memory) const {
    storage::Meta meta = storage::read_meta(database);
    storage::require_memory(memory, query::Engine::least_memory(meta) * 4 / 3);
    return meta;
  }
};

Index Index::open(const std::filesystem::path& folder, const OpenOptions& options) {
  std::unique_ptr<Impl> impl;
  for (auto generation = storage::current_generation(folder); !impl;) {
    try {
      impl = std::make_unique<Impl>(generation, options);
    } catch (const Error&) {
      // A writer may have replaced the generation, and removed it under us.
      auto current = storage::current_generation(folder);
      if (current == generation) throw;
      generation = std::move(current);
    }
  }
  options.preload ? impl->engine.store().preload() : impl->engine.store().load_root();
  return Index(std::move(impl));
}

Index::Index(std::unique_ptr<Impl> impl) : impl_(std::move(impl)) {}

Index::Index(Index&& other) noexcept = default;

Index& Index::operator=(Index&& other) noexcept {
  Index taken(std::move(other));
  impl_.swap(taken.impl_);
  return *this;
}

// Closing waits for threads, which a forked child does not have.
Index::~Index() { storage::abandon_if_inherited(impl_); }

std::vector<Hit> Index::search(Vector query, const SearchOptions& options) const {
  const auto question = api::ask(impl_->usable().engine, Matrix(query), options, false);
  return query::hits_of(impl_->engine_for(question), question, options.progress);
}

Results Index::search(Matrix queries, const SearchOptions& options) const {
  const auto question = api::ask(impl_->usable().engine, queries, options);
  return query::results_of(impl_->engine_for(question), question, options.progress);
}

std::vector<Hit> Index::search_like(const Id& id, const SearchOptions& options) const {
  return impl_->usable().ask_like(id, options, [&](auto& engine, const auto& question) {
    return query::hits_of(engine, question, options.progress);
  });
}

std::vector<Item> Index::box(Vector min, Vector max, const ProgressCallback& progress) const {
  const auto question =
      api::ask_box(impl_->usable().engine.meta(), Matrix(min), Matrix(max), false);
  return query::results_of(impl_->engine_for(question), question, progress).items(0);
}

Results Index::box(Matrix min, Matrix max, const ProgressCallback& progress) const {
  const auto question = api::ask_box(impl_->usable().engine.meta(), min, max);
  return query::results_of(impl_->engine_for(question), question, progress);
}

void Index::search(Matrix queries, const SearchOptions& options,
                   const ResultsCallback& receive) const {
  const auto question = api::ask(impl_->usable().engine, queries, options);
  query::stream(impl_->engine_for(question), question, receive, options.progress);
}

void Index::search_like(const Id& id, const SearchOptions& options,
                        const ResultsCallback& receive) const {
  impl_->usable().ask_like(id, options, [&](auto& engine, const auto& question) {
    query::stream(engine, question, receive, options.progress);
  });
}

void Index::box(Matrix min, Matrix max, const ResultsCallback& receive,
                const ProgressCallback& progress) const {
  const auto question = api::ask_box(impl_->usable().engine.meta(), min, max);
  query::stream(impl_->engine_for(question), question, receive, progress);
}

std::uint64_t Index::count(Vector query, const SearchOptions& options) const {
  api::check_count(options);
  const auto question = api::ask(impl_->usable().engine, Matrix(query), options, false);
  return query::counts_of(impl_->engine_for(question), question, options.progress)[0];
}

std::vector<std::uint64_t> Index::count(Matrix queries, const SearchOptions& options) const {
  api::check_count(options);
  const auto question = api::ask(impl_->usable().engine, queries, options);
  return query::counts_of(impl_->engine_for(question), question, options.progress);
}

std::uint64_t Index::count_like(const Id& id, const SearchOptions& options) const {
  api::check_count(options);
  return impl_->usable().ask_like(id, options, [&](auto& engine, const auto& question) {
    return query::counts_of(engine, question, options.progress)[0];
  });
}

std::uint64_t Index::count_box(Vector min, Vector max, const ProgressCallback& progress) const {
  const auto question =
      api::ask_box(impl_->usable().engine.meta(), Matrix(min), Matrix(max), false);
  return query::counts_of(impl_->engine_for(question), question, progress)[0];
}

std::vector<std::uint64_t> Index::count_box(Matrix min, Matrix max,
                                            const ProgressCallback& progress) const {
  const auto question = api::ask_box(impl_->usable().engine.meta(), min, max);
  return query::counts_of(impl_->engine_for(question), question, progress);
}

std::optional<Item> Index::get(const Id& id) const {
  const auto row = impl_->usable().row_of(id);
  if (!row) return std::nullopt;
  Item item{id, {}};
  metric::widen(impl_->value_in(impl_->engine.item(*row)).row(0), item.vector);
  return item;
}

bool Index::contains(const Id& id) const { return impl_->usable().row_of(id).has_value(); }

std::uint64_t Index::size() const { return impl_->engine.meta().count; }

Info Index::info() const {
  const storage::Meta& meta = impl_->engine.meta();
  return {.count = meta.count,
          .kind = meta.kind,
          .family = meta.kind == Kind::lsh ? std::optional(meta.family) : std::nullopt,
          .split_rule = meta.kind == Kind::kdtree ? std::optional(meta.split_rule) : std::nullopt,
          .metric = meta.metric,
          .p = meta.metric == Metric::minkowski ? std::optional(meta.p) : std::nullopt,
          .dimensions = meta.dimensions,
          .type = meta.value_type,
          .id_type = meta.id_type,
          .bytes = impl_->bytes,
          .buckets = meta.size(Column::buckets).pages,
          .leaves = meta.size(Column::leaves).pages,
          .depth = meta.depth,
          .format = storage::format_version,
          .mapping = meta.mapping,
          .simd = simd::kernels().name,
          .direct_io = impl_->database.direct_io()};
}

Stats Index::stats() const {
  const storage::PageStore& store = impl_->engine.store();
  return {impl_->queries, store.pages_read(), store.bytes_read(), impl_->engine.distances()};
}

std::vector<RecallMeasurement> Index::recall(std::optional<Matrix> queries,
                                             const RecallOptions& options) const {
  api::check_k(options.k);
  for (const double target : options.targets) api::check_recall(target);
  if (queries) api::check_queries(impl_->engine.meta(), *queries);
  return query::measure_recall(impl_->usable().engine, queries, options);
}

bool Index::dump(std::ostream& out) const {
  return query::dump(impl_->usable().engine.store(), impl_->engine.meta(), out);
}

void calibrate(const std::filesystem::path& folder, std::optional<Matrix> queries,
               const OpenOptions& options, const ProgressCallback& progress) {
  if (queries && queries->rows < query::least_calibration_queries) {
    throw Error(Errc::invalid_argument,
                fmt::format("{} queries are too few to calibrate on; give at least {}, better 1000",
                            queries->rows, query::least_calibration_queries));
  }
  storage::NewGeneration generation(folder, storage::NewGeneration::Mode::amend);
  {
    storage::Database database(generation.path(),
                               write::writable_database(options.memory, options.direct_io));
    const storage::Meta meta = storage::read_meta(database);
    storage::require_memory(options.memory, write::Plan::least_memory(meta.padded_dimensions));
    if (queries) api::check_queries(meta, *queries);
    write::seal(database, meta, queries, options, progress);
  }
  generation.publish();
}

}  // namespace nearstone
