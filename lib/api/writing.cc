// The calls that change an index.
#include <fmt/core.h>

#include "lib/api/handle.h"
#include "lib/api/requests.h"
#include "lib/query/calibration.h"
#include "lib/refuse.h"

namespace nearstone {

using update::Writer;

class WriteBatch::Impl {
 public:
  Impl(std::shared_ptr<Writer> writer, ProgressCallback callback)
      : progress(std::move(callback)), turn(std::move(writer), progress), input(turn->begin()) {}

  void tick() const { query::report(progress, {"reading", input.rows(), 0}); }

  storage::ForkGuard guard;
  ProgressCallback progress;
  Writer::Turn turn;
  write::Input input;
};

WriteBatch::WriteBatch(std::unique_ptr<Impl> impl) : impl_(std::move(impl)) {}

WriteBatch::WriteBatch(WriteBatch&& other) noexcept = default;

WriteBatch& WriteBatch::operator=(WriteBatch&& other) noexcept {
  WriteBatch taken(std::move(other));
  impl_.swap(taken.impl_);
  return *this;
}

WriteBatch::~WriteBatch() { storage::abandon_if_inherited(impl_); }

WriteBatch::Impl& WriteBatch::unfinished() {
  if (!impl_)
    throw Error(Errc::invalid_argument,
                "this batch has been committed or has failed; begin a new one");
  impl_->guard.check();
  return *impl_;
}

// After the checks a failure would leave a part of the call taken, so it ends the batch.
void WriteBatch::add(Matrix rows, std::span<const Id> ids, std::span<const Attributes> attributes) {
  Impl& impl = unfinished();
  impl.input.check(rows, ids, attributes, [&] { impl.tick(); });
  auto taking = std::move(impl_);
  impl.input.add(rows, ids, attributes, [&] { impl.tick(); });
  impl_ = std::move(taking);
}

void WriteBatch::add(const Id& id, Vector value, const Attributes& attributes) {
  add(Matrix(value), {&id, 1}, {&attributes, 1});
}

void WriteBatch::update(std::span<const Id> ids, std::span<const Attributes> attributes) {
  Impl& impl = unfinished();
  impl.input.check_update(ids, attributes);
  auto taking = std::move(impl_);
  impl.input.update(ids, attributes);
  impl_ = std::move(taking);
}

void WriteBatch::update(const Id& id, const Attributes& attributes) {
  update({&id, 1}, {&attributes, 1});
}

void WriteBatch::remove(std::span<const Id> ids) {
  Impl& impl = unfinished();
  impl.input.check_removal(ids);
  auto taking = std::move(impl_);
  impl.input.remove(ids);
  impl_ = std::move(taking);
}

void WriteBatch::remove(const Id& id) { remove({&id, 1}); }

void WriteBatch::remove_where(const Where& where) {
  Impl& impl = unfinished();
  if (!where.text) refuse("remove_where needs a filter; TRUE matches all the items");
  if (impl.input.rows() + impl.input.updates() > 0)
    refuse("remove_where does not see the adds and updates of its own batch; call it before them");
  query::Engine& engine = impl.turn->engine();
  const query::SharedMatches matches = engine.match(where);
  auto taking = std::move(impl_);
  query::for_each_block(engine, {}, matches.get(), [&](const query::StoredQueries& block) {
    query::report(impl.progress, {"reading", impl.input.removals(), matches->count()});
    for (std::size_t i = 0; i < block.size(); ++i) impl.input.remove_key(block.key(i));
  });
  impl_ = std::move(taking);
}

void WriteBatch::set_mapping(std::string mapping) {
  unfinished().input.set_mapping(std::move(mapping));
}

WriteSummary WriteBatch::commit() {
  unfinished();
  const std::unique_ptr<Impl> impl = std::move(impl_);
  return impl->turn->commit(impl->input, impl->progress);
}

WriteBatch Index::batch(const ProgressCallback& progress) {
  return WriteBatch(std::make_unique<WriteBatch::Impl>(impl_->writer(), progress));
}

WriteSummary Index::add(Matrix rows, std::span<const Id> ids,
                        std::span<const Attributes> attributes, const ProgressCallback& progress) {
  WriteBatch changes = batch(progress);
  changes.add(rows, ids, attributes);
  return changes.commit();
}

WriteSummary Index::add(const Id& id, Vector value, const Attributes& attributes) {
  return add(Matrix(value), {&id, 1}, {&attributes, 1});
}

WriteSummary Index::update(std::span<const Id> ids, std::span<const Attributes> attributes,
                           const ProgressCallback& progress) {
  WriteBatch changes = batch(progress);
  changes.update(ids, attributes);
  return changes.commit();
}

WriteSummary Index::update(const Id& id, const Attributes& attributes) {
  return update({&id, 1}, {&attributes, 1});
}

WriteSummary Index::remove(std::span<const Id> ids, const ProgressCallback& progress) {
  WriteBatch changes = batch(progress);
  changes.remove(ids);
  return changes.commit();
}

WriteSummary Index::remove(const Id& id) { return remove({&id, 1}); }

WriteSummary Index::remove_where(const Where& where, const ProgressCallback& progress) {
  WriteBatch changes = batch(progress);
  changes.remove_where(where);
  return changes.commit();
}

void Index::sync() { Writer::Turn(impl_->writer(), {})->sync(); }

CompactSummary Index::compact(const CompactOptions& options) {
  return Writer::Turn(impl_->writer(), options.progress)->compact(options);
}

void Index::calibrate(std::optional<Matrix> queries, const ProgressCallback& progress) {
  if (queries && queries->rows < query::least_calibration_queries) {
    throw Error(Errc::invalid_argument,
                fmt::format("{} queries are too few to calibrate on; give at least {}, better 1000",
                            queries->rows, query::least_calibration_queries));
  }
  const Writer::Turn turn(impl_->writer(), progress);
  if (queries) api::check_queries(impl_->version()->meta(), *queries);
  turn->calibrate(queries, progress);
}

void calibrate(const std::filesystem::path& folder, std::optional<Matrix> queries,
               const OpenOptions& options, const ProgressCallback& progress) {
  OpenOptions writing = options;
  writing.writable = writing.sync = true;
  Index::open(folder, writing).calibrate(queries, progress);
}

}  // namespace nearstone
