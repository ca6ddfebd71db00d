#include "nearstone/builder.h"

#include "lib/write/build.h"
#include "lib/write/settings.h"
#include "storage/folder.h"
#include "storage/fork_guard.h"

namespace nearstone {

using storage::WriterLock;

class Builder::Impl {
 public:
  Impl(const std::filesystem::path& folder, const Settings& settings, const BuildOptions& wanted)
      : options(wanted),
        lock(folder, wanted.force ? WriterLock::Mode::replace : WriterLock::Mode::create),
        generation(lock),
        input(settings, write::room_to_build(generation.path(), options)) {}

  void tick() const { query::report(options.progress, {"reading", input.rows(), 0}); }

  BuildSummary finish() {
    const WriteSummary summary = write::build(generation.path(), input, {}, options).summary;
    generation.publish();
    return {summary.count, summary.replaced, storage::Listing(generation.path()).bytes};
  }

  storage::ForkGuard guard;
  BuildOptions options;
  WriterLock lock;
  storage::NewGeneration generation;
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

void Builder::add(Matrix rows, std::span<const Id> ids, std::span<const Attributes> attributes) {
  Impl& impl = unfinished();
  impl.input.check(rows, ids, attributes, [&] { impl.tick(); });
  // From here on a failure would leave some of the rows taken, so it ends the build.
  auto taking = std::move(impl_);
  impl.input.add(rows, ids, attributes, [&] { impl.tick(); });
  impl_ = std::move(taking);
}

void Builder::add(const Id& id, Vector value, const Attributes& attributes) {
  add(Matrix(value), {&id, 1}, {&attributes, 1});
}

void Builder::set_mapping(std::string mapping) {
  unfinished().input.set_mapping(std::move(mapping));
}

BuildSummary Builder::finish() {
  unfinished();
  return std::exchange(impl_, nullptr)->finish();
}

}  // namespace nearstone
