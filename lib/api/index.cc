#include "nearstone/index.h"

#include <fmt/core.h>

#include "lib/api/requests.h"
#include "lib/lsh/calibration.h"
#include "lib/query/dump.h"
#include "lib/query/ids.h"
#include "lib/query/recall.h"
#include "lib/write/plan.h"
#include "lib/write/seal.h"
#include "storage/folder.h"
#include "storage/fork_guard.h"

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
    const auto row = database.get(Column::ids, query::key_of(id));
    if (!row) return std::nullopt;
    return storage::Row{storage::from_big_endian<std::uint32_t>(*row)};
  }

  [[nodiscard]] Matrix value_in(const std::string& item) const {
    return {item.data(), engine.meta().value_type, 1, engine.meta().dimensions};
  }

  std::vector<Hit> search_one(const query::Batch& batch, const SearchOptions& options) {
    const api::SearchPlan plan = api::plan_search(engine, options);
    std::vector<Hit> hits;
    engine.search(batch, plan.request, plan.effort, {&hits, 1}, options.progress);
    queries.fetch_add(1, std::memory_order_relaxed);
    return hits;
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
  if (options.preload) impl->engine.store().preload();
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
  const Matrix one(query.data, query.type, 1, query.dimensions);
  api::check_queries(impl_->usable().engine.meta(), one, /*name_rows=*/false);
  return impl_->search_one({one}, options);
}

std::vector<std::vector<Hit>> Index::search(Matrix queries, const SearchOptions& options) const {
  query::Engine& engine = impl_->usable().engine;
  const api::SearchPlan plan = api::plan_search(engine, options);
  api::check_queries(engine.meta(), queries);
  std::vector<std::vector<Hit>> hits(queries.rows);
  engine.search({queries}, plan.request, plan.effort, hits, options.progress);
  impl_->queries += queries.rows;
  return hits;
}

void Index::search(Matrix queries, const SearchOptions& options,
                   const HitsCallback& receive) const {
  query::Engine& engine = impl_->usable().engine;
  const api::SearchPlan plan = api::plan_search(engine, options);
  api::check_queries(engine.meta(), queries);
  // Parts are sized to hold about this many hits, going by k and then by the part before.
  const std::size_t hits_per_part = 4 * storage::mib / query::neighbour_memory(engine.meta());
  std::size_t size =
      hits_per_part / std::clamp<std::uint64_t>(engine.meta().count(), 1, plan.request.k);
  std::vector<std::vector<Hit>> hits;
  for (std::size_t first = 0; first < queries.rows; first += hits.size()) {
    const auto part = query::Batch{queries}.slice(first, std::clamp<std::size_t>(size, 2, 4096));
    hits.assign(part.queries.rows, {});
    engine.search(part, plan.request, plan.effort, hits, [&](const Progress& within) {
      return !options.progress ||
             options.progress({within.stage, first + within.done, queries.rows});
    });
    impl_->queries += hits.size();
    std::size_t found = 1;
    for (std::size_t i = 0; i < hits.size(); ++i) {
      receive(first + i, hits[i]);
      found += hits[i].size();
    }
    size = std::min(4 * hits.size(), hits_per_part * hits.size() / found);
  }
}

std::vector<Hit> Index::search_like(const Id& id, const SearchOptions& options) const {
  const auto row = impl_->usable().row_of(id);
  if (!row) {
    throw Error(Errc::not_found,
                fmt::format("the index has no item with the id {}", id.to_string()));
  }
  const std::string item = impl_->engine.store().read(Column::items, number_of(*row));
  return impl_->search_one({impl_->value_in(item), {&*row, 1}}, options);
}

std::optional<Item> Index::get(const Id& id) const {
  const auto row = impl_->usable().row_of(id);
  if (!row) return std::nullopt;
  Item item{id, {}};
  metric::widen(impl_->value_in(impl_->engine.store().read(Column::items, number_of(*row))).row(0),
                item.vector);
  return item;
}

bool Index::contains(const Id& id) const { return impl_->usable().row_of(id).has_value(); }

std::uint64_t Index::size() const { return impl_->engine.meta().count(); }

Info Index::info() const {
  const storage::Meta& meta = impl_->engine.meta();
  return {.count = meta.count(),
          .kind = meta.kind,
          .family = meta.family,
          .metric = meta.metric,
          .dimensions = meta.dimensions,
          .type = meta.value_type,
          .id_type = meta.id_type,
          .bytes = impl_->bytes,
          .buckets = meta.size(Column::buckets).pages,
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
  if (queries && queries->rows < lsh::least_calibration_queries) {
    throw Error(Errc::invalid_argument,
                fmt::format("{} queries are too few to calibrate on; give at least {}, better 1000",
                            queries->rows, lsh::least_calibration_queries));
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
