#include "nearstone/builder.h"

#include "lib/query/workers.h"
#include "lib/write/input.h"
#include "lib/write/load.h"
#include "lib/write/seal.h"
#include "lib/write/settings.h"
#include "storage/folder.h"
#include "storage/fork_guard.h"

namespace nearstone {

using storage::NewGeneration;

class Builder::Impl {
 public:
  Impl(const std::filesystem::path& folder, const Settings& settings, const BuildOptions& wanted)
      : options(wanted),
        memory(storage::Budget(wanted.memory).total()),
        generation(folder,
                   wanted.force ? NewGeneration::Mode::replace : NewGeneration::Mode::create),
        input(settings, generation.path(), memory, wanted.threads) {}

  void tick() const { query::report(options.progress, {"reading", input.rows(), 0}); }

  BuildSummary finish() {
    storage::Meta meta = input.meta();
    const write::Plan plan(memory, meta.padded_dimensions);
    {
      storage::Database database(generation.path(),
                                 write::writable_database(memory, options.direct_io));
      storage::Spool items = input.finish(plan, [&] { tick(); });
      meta.count = items.count();
      write::Load load(database, meta, plan, options.threads, options.progress);
      (meta.has_tables()        ? write::load_tables
       : meta.kind == Kind::lsh ? write::load_buckets
                                : write::load_tree)(load, std::move(items));
      write::seal(database, meta, std::nullopt, {.memory = memory, .threads = options.threads},
                  options.progress);
    }
    const std::uint64_t bytes = storage::bytes_on_disk(generation.path());
    generation.publish();
    return {meta.count, input.rows() - meta.count, bytes};
  }

  storage::ForkGuard guard;
  BuildOptions options;
  std::size_t memory;
  NewGeneration generation;
  write::Input input;
};

Builder::Builder(const std::filesystem::path& folder, const Settings& settings,
                 const BuildOptions& options) {
  write::check_settings(settings, options.memory);
  impl_ = std::make_unique<Impl>(folder, settings, options);
}

Builder::Builder(Builder&& other) noexcept = default;

Builder& Builder::operator=(Builder&& other) noexcept {
  Builder taken(std::move(other));
  impl_.swap(taken.impl_);
  return *this;
}

// A forked child must not remove what its parent is building.
Builder::~Builder() { storage::abandon_if_inherited(impl_); }

Builder::Impl& Builder::unfinished() {
  if (!impl_)
    throw Error(Errc::invalid_argument, "this builder has finished or failed; make a new one");
  impl_->guard.check();
  return *impl_;
}

void Builder::add(Matrix rows, std::span<const Id> ids) {
  Impl& impl = unfinished();
  impl.input.check(rows, ids, [&] { impl.tick(); });
  // From here on a failure would leave some of the rows taken, so it ends the build.
  auto taking = std::move(impl_);
  impl.input.add(rows, ids, [&] { impl.tick(); });
  impl_ = std::move(taking);
}

void Builder::add(const Id& id, Vector value) { add(Matrix(value), {&id, 1}); }

BuildSummary Builder::finish() {
  unfinished();
  return std::exchange(impl_, nullptr)->finish();
}

}  // namespace nearstone
