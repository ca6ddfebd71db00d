#include "nearstone/index.h"

#include <fmt/core.h>

#include "lib/api/handle.h"
#include "lib/api/items.h"
#include "lib/api/requests.h"
#include "lib/attributes/reading.h"
#include "lib/join/dedup.h"
#include "lib/query/delivery.h"
#include "lib/query/dump.h"
#include "lib/query/ids.h"
#include "lib/query/recall.h"
#include "lib/query/stored_queries.h"
#include "storage/folder.h"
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

std::vector<AttributeInfo> attributes_in(const storage::Meta& meta) {
  std::vector<AttributeInfo> all;
  all.reserve(meta.schema->fields.size());
  for (const storage::Field& field : meta.schema->fields) all.push_back({field.name, field.type});
  return all;
}

// The version that one call sees.
class Call {
 public:
  explicit Call(std::shared_ptr<query::Engine> version) : version_(std::move(version)) {}

  [[nodiscard]] query::Engine& engine() const { return *version_; }
  [[nodiscard]] const storage::Meta& meta() const { return version_->meta(); }

  [[nodiscard]] std::optional<storage::Row> row_of(const Id& id) const {
    if (id.type() != meta().id_type) return std::nullopt;
    return storage::find_row(version_->database(), query::key_of(id));
  }

  // The engine, for a question that counts in the statistics.
  [[nodiscard]] query::Engine& engine_for(const query::Question& question) const {
    return counted(question.batch.queries.rows);
  }
  // The engine, as the left side of a join.
  [[nodiscard]] query::Engine& engine_to_join() const { return counted(meta().count); }

  // Calls `answer` with the question for the neighbours of a stored item.
  template <class Answer>
  auto ask_like(const Id& id, const SearchOptions& options, Answer answer) const {
    const auto row = row_of(id);
    if (!row) {
      throw Error(Errc::not_found,
                  fmt::format("the index has no item with the id {}", id.to_string()));
    }
    query::StoredQueries item(meta());
    item.add(*row, item_at(*row));
    const query::Question question = api::ask_stored(engine(), item.batch(), options);
    return answer(engine_for(question), question);
  }

  [[nodiscard]] std::string item_at(storage::Row row) const {
    std::string item = version_->item(row);
    if (storage::is_vacant(item)) version_->database().throw_damaged("an id names a vacant row");
    return item;
  }

 private:
  [[nodiscard]] query::Engine& counted(std::uint64_t queries) const {
    version_->resources().means.counters->queries.fetch_add(queries, std::memory_order_relaxed);
    return *version_;
  }

  std::shared_ptr<query::Engine> version_;
};

}  // namespace

Index Index::open(const std::filesystem::path& folder, const OpenOptions& options) {
  return Index(std::make_unique<Impl>(folder, nullptr, options));
}

Index Index::create(const std::filesystem::path& folder, const Settings& settings,
                    const OpenOptions& options) {
  return Index(std::make_unique<Impl>(folder, &settings, options));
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
  const Call call(impl_->version());
  const auto question = api::ask(call.engine(), Matrix(query), options, false);
  return query::hits_of(call.engine_for(question), question, options.progress);
}

Results Index::search(Matrix queries, const SearchOptions& options) const {
  const Call call(impl_->version());
  const auto question = api::ask(call.engine(), queries, options);
  return query::results_of(call.engine_for(question), question, options.progress);
}

std::vector<Hit> Index::search_like(const Id& id, const SearchOptions& options) const {
  const Call call(impl_->version());
  return call.ask_like(id, options, [&](auto& engine, const auto& question) {
    return query::hits_of(engine, question, options.progress);
  });
}

std::vector<Item> Index::box(Vector min, Vector max, const BoxOptions& options) const {
  const Call call(impl_->version());
  const auto question = api::ask_box(call.engine(), Matrix(min), Matrix(max), options, false);
  return query::results_of(call.engine_for(question), question, options.progress).items(0);
}

Results Index::box(Matrix min, Matrix max, const BoxOptions& options) const {
  const Call call(impl_->version());
  const auto question = api::ask_box(call.engine(), min, max, options);
  return query::results_of(call.engine_for(question), question, options.progress);
}

void Index::search(Matrix queries, const SearchOptions& options,
                   const ResultsCallback& receive) const {
  const Call call(impl_->version());
  const auto question = api::ask(call.engine(), queries, options);
  query::stream(call.engine_for(question), question, receive, options.progress);
}

void Index::search_like(const Id& id, const SearchOptions& options,
                        const ResultsCallback& receive) const {
  const Call call(impl_->version());
  call.ask_like(id, options, [&](auto& engine, const auto& question) {
    query::stream(engine, question, receive, options.progress);
  });
}

void Index::box(Matrix min, Matrix max, const BoxOptions& options,
                const ResultsCallback& receive) const {
  const Call call(impl_->version());
  const auto question = api::ask_box(call.engine(), min, max, options);
  query::stream(call.engine_for(question), question, receive, options.progress);
}

std::uint64_t Index::count(Vector query, const SearchOptions& options) const {
  const Call call(impl_->version());
  api::check_count(options);
  const auto question = api::ask(call.engine(), Matrix(query), options, false);
  return query::counts_of(call.engine_for(question), question, options.progress)[0];
}

std::vector<std::uint64_t> Index::count(Matrix queries, const SearchOptions& options) const {
  const Call call(impl_->version());
  api::check_count(options);
  const auto question = api::ask(call.engine(), queries, options);
  return query::counts_of(call.engine_for(question), question, options.progress);
}

std::uint64_t Index::count_like(const Id& id, const SearchOptions& options) const {
  const Call call(impl_->version());
  api::check_count(options);
  return call.ask_like(id, options, [&](auto& engine, const auto& question) {
    return query::counts_of(engine, question, options.progress)[0];
  });
}

std::uint64_t Index::count_box(Vector min, Vector max, const BoxOptions& options) const {
  const Call call(impl_->version());
  const auto question = api::ask_box(call.engine(), Matrix(min), Matrix(max), options, false);
  return query::counts_of(call.engine_for(question), question, options.progress)[0];
}

std::vector<std::uint64_t> Index::count_box(Matrix min, Matrix max,
                                            const BoxOptions& options) const {
  const Call call(impl_->version());
  const auto question = api::ask_box(call.engine(), min, max, options);
  return query::counts_of(call.engine_for(question), question, options.progress);
}

std::uint64_t Index::count_where(const Where& where) const {
  const Call call(impl_->version());
  const query::SharedMatches matches = call.engine().match(where);
  return matches ? matches->count() : call.meta().count;
}

std::vector<Pair> Index::join(const SearchOptions& options) const {
  return join::sorted(gather<Pair>([&](const PairsCallback& receive) { join(options, receive); }));
}

void Index::join(const SearchOptions& options, const PairsCallback& receive) const {
  const Call call(impl_->version());
  join::find_pairs(api::ask_join(call.engine_to_join(), nullptr, options), true, receive);
}

std::vector<Pair> Index::join(const Index& other, const SearchOptions& options) const {
  return join::sorted(
      gather<Pair>([&](const PairsCallback& receive) { join(other, options, receive); }));
}

void Index::join(const Index& other, const SearchOptions& options,
                 const PairsCallback& receive) const {
  const Call call(impl_->version());
  join::find_pairs(api::ask_join(call.engine_to_join(), other.impl_->version().get(), options),
                   false, receive);
}

std::vector<Duplicate> Index::dedup(const SearchOptions& options) const {
  return gather<Duplicate>([&](const DuplicatesCallback& receive) { dedup(options, receive); });
}

void Index::dedup(const SearchOptions& options, const DuplicatesCallback& receive) const {
  const Call call(impl_->version());
  join::find_duplicates(api::ask_dedup(call.engine_to_join(), nullptr, options), receive);
}

std::vector<Duplicate> Index::dedup(const Index& against, const SearchOptions& options) const {
  return gather<Duplicate>(
      [&](const DuplicatesCallback& receive) { dedup(against, options, receive); });
}

void Index::dedup(const Index& against, const SearchOptions& options,
                  const DuplicatesCallback& receive) const {
  const Call call(impl_->version());
  join::find_duplicates_against(
      api::ask_dedup(call.engine_to_join(), against.impl_->version().get(), options), receive);
}

std::optional<Item> Index::get(const Id& id) const {
  const Call call(impl_->version());
  const auto row = call.row_of(id);
  if (!row) return std::nullopt;
  Item item{id};
  const storage::Meta& meta = call.meta();
  if (is_document(meta.value_type)) {
    const std::uint32_t number = number_of(*row);
    call.engine().database().get_pages(
        Column::originals, {&number, 1}, [&](std::uint32_t /*number*/, storage::Bytes original) {
          api::restore({original.data(), meta.value_type, original.size()}, item);
        });
  } else {
    api::restore(meta.value_in(call.item_at(*row)), item);
  }
  item.attributes = attributes::select_all(
      attributes::RecordReader(call.engine().database(), *meta.schema).at(*row), *meta.schema);
  return item;
}

std::vector<Attributes> Index::attributes_of(std::span<const Id> ids,
                                             std::span<const std::string> show) const {
  const Call call(impl_->version());
  const query::Shown shown(call.meta(), show);
  std::vector<std::uint32_t> rows;
  rows.reserve(ids.size());
  // No row has the number `nowhere`, so none has attributes there.
  for (const Id& id : ids)
    rows.push_back(number_of(call.row_of(id).value_or(storage::Row{storage::nowhere})));
  std::vector<Attributes> all(ids.size());
  shown.read(call.engine().database(), call.meta(), rows, all.data());
  return all;
}

std::vector<AttributeInfo> Index::attributes() const {
  return attributes_in(impl_->version()->meta());
}

bool Index::contains(const Id& id) const {
  const Call call(impl_->version());
  return call.row_of(id).has_value();
}

std::uint64_t Index::size() const {
  const Call call(impl_->version());
  return call.meta().count;
}

Info Index::info() const {
  const Call call(impl_->version());
  const storage::Meta& meta = call.meta();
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
          .id_type_is_open = !meta.given.id_type,
          .bytes = call.engine().database().bytes(),
          .buckets = meta.buckets(),
          .leaves = meta.leaves(),
          .depth = meta.depth,
          .format = storage::format_version,
          .attributes = attributes_in(meta),
          .mapping = meta.mapping,
          .simd = simd::kernels().name,
          .direct_io = call.engine().database().direct_io()};
}

Layout Index::layout() const {
  const Impl::Version version = impl_->version();
  return {version->meta().value_type, version->meta().id_type, version->meta().dimensions};
}

Stats Index::stats() const {
  const storage::Counters& counters = *impl_->counters;
  return {counters.queries, counters.pages_read, counters.bytes_read, counters.distances};
}

std::vector<RecallMeasurement> Index::recall(std::optional<Matrix> queries,
                                             const RecallOptions& options) const {
  const Call call(impl_->version());
  api::check_k(options.k);
  for (const double target : options.targets) api::check_recall(target);
  if (queries) api::check_queries(call.meta(), *queries);
  return query::measure_recall(call.engine(), queries, options);
}

bool Index::dump(std::ostream& out) const {
  const Call call(impl_->version());
  return query::dump(call.engine().store(), call.meta(), out);
}

bool Index::refresh() { return impl_->refresh(); }

}  // namespace nearstone
