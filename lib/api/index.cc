#include "nearstone/index.h"

#include <fmt/core.h>

#include "lib/api/requests.h"
#include "lib/join/dedup.h"
#include "lib/query/calibration.h"
#include "lib/query/delivery.h"
#include "lib/query/dump.h"
#include "lib/query/ids.h"
#include "lib/query/recall.h"
#include "lib/query/stored_queries.h"
#include "lib/sets/tokens.h"
#include "lib/write/plan.h"
#include "lib/write/seal.h"
#include "storage/folder.h"
#include "storage/fork_guard.h"
#include "storage/id_table.h"

namespace nearstone {

using storage::Column;

namespace {

// All the parts that `stream` hands to its callback.
template <class Result, class Stream>
std::vector<Result> gather(Stream stream) {
  std::vector<Result> all;
  stream([&](std::span<const Result> part) { all.insert(all.end(), part.begin(), part.end()); });
  return all;
}

}  // namespace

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

  // The engine, for a question that counts in the statistics.
  query::Engine& engine_for(const query::Question& question) {
    queries.fetch_add(question.batch.queries.rows, std::memory_order_relaxed);
    return engine;
  }

  // The engine, as the left side of a join.
  query::Engine& engine_to_join() {
    queries.fetch_add(usable().engine.meta().count, std::memory_order_relaxed);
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
    query::StoredQueries item(engine.meta());
    item.add(*row, engine.item(*row));
    const query::Question question = api::ask_stored(engine, item.batch(), options);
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
    storage::require_memory(memory, query::Shares::least_memory(meta) * 4 / 3);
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

std::vector<Pair> Index::join(const SearchOptions& options) const {
  return join::sorted(gather<Pair>([&](const PairsCallback& receive) { join(options, receive); }));
}

void Index::join(const SearchOptions& options, const PairsCallback& receive) const {
  join::find_pairs(api::ask_join(impl_->engine_to_join(), impl_->engine, options), true, receive);
}

std::vector<Pair> Index::join(const Index& other, const SearchOptions& options) const {
  return join::sorted(
      gather<Pair>([&](const PairsCallback& receive) { join(other, options, receive); }));
}

void Index::join(const Index& other, const SearchOptions& options,
                 const PairsCallback& receive) const {
  join::find_pairs(api::ask_join(impl_->engine_to_join(), other.impl_->usable().engine, options),
                   false, receive);
}

std::vector<Duplicate> Index::dedup(const SearchOptions& options) const {
  return gather<Duplicate>([&](const DuplicatesCallback& receive) { dedup(options, receive); });
}

void Index::dedup(const SearchOptions& options, const DuplicatesCallback& receive) const {
  join::find_duplicates(api::ask_dedup(impl_->engine_to_join(), impl_->engine, options), receive);
}

std::vector<Duplicate> Index::dedup(const Index& against, const SearchOptions& options) const {
  return gather<Duplicate>(
      [&](const DuplicatesCallback& receive) { dedup(against, options, receive); });
}

void Index::dedup(const Index& against, const SearchOptions& options,
                  const DuplicatesCallback& receive) const {
  join::find_duplicates_against(
      api::ask_dedup(impl_->engine_to_join(), against.impl_->usable().engine, options), receive);
}

std::optional<Item> Index::get(const Id& id) const {
  const auto row = impl_->usable().row_of(id);
  if (!row) return std::nullopt;
  Item item{id};
  const storage::Meta& meta = impl_->engine.meta();
  if (is_document(meta.value_type)) {
    const std::uint32_t number = number_of(*row);
    impl_->database.get_pages(
        Column::originals, {&number, 1}, [&](std::uint32_t /*number*/, storage::Bytes original) {
          sets::restore({original.data(), meta.value_type, original.size()}, item);
        });
  } else {
    metric::widen(meta.value_in(impl_->engine.item(*row)), item.vector);
  }
  return item;
}

bool Index::contains(const Id& id) const { return impl_->usable().row_of(id).has_value(); }

std::uint64_t Index::size() const { return impl_->engine.meta().count; }

Info Index::info() const {
  const storage::Meta& meta = impl_->engine.meta();
  const auto if_it_has = [](bool has, auto value) {
    return has ? std::optional(value) : std::nullopt;
  };
  return {.count = meta.count,
          .kind = meta.kind,
          .family = if_it_has(meta.kind == Kind::lsh, meta.family),
          .split_rule = if_it_has(meta.kind == Kind::kdtree, meta.split_rule),
          .metric = meta.metric,
          .p = if_it_has(meta.metric == Metric::minkowski, meta.p),
          .dimensions = meta.dimensions,
          .shingle = if_it_has(meta.value_type == ValueType::text, meta.shingle),
          .tables = if_it_has(meta.has_tables(), meta.tables.count),
          .hashes = if_it_has(meta.has_tables(), meta.tables.hashes),
          .bin_width = if_it_has(meta.family == Family::pstable, meta.tables.bin_width),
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
