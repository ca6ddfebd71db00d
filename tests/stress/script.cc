#include "tests/stress/script.h"

namespace nearstone::stress {
namespace {

// Consecutive keys share a region, so a run of them lands in one bucket or leaf.
constexpr std::uint64_t key_count = 6000;
constexpr std::uint64_t keys_per_region = 400;

class Drafter {
 public:
  Drafter(const Space& space, std::uint64_t seed) : space_(space), random_(seed) {}

  Changes changes_for(Deed deed) {
    const bool may_purge = deed == Deed::batch || deed == Deed::pieces || deed == Deed::bulk;
    if (may_purge && random_.one_in(2)) changes_.push_back(Change::purge(random_));
    switch (deed) {
      case Deed::single: scatter(1); break;
      case Deed::batch: scatter(1 + random_.skewed(60)); break;
      case Deed::crowd: run(random_.between(150, 450), random_.one_in(2)); break;
      case Deed::pieces: many_bytes(); break;
      case Deed::bulk:
        run(random_.between(300, 1200), true);
        run(random_.between(2100, 2400), false);
        scatter(100);
        break;
      case Deed::build: run(random_.between(2100, 3000), false); break;
      case Deed::merge: run(random_.between(50, 500), false); break;
      default: break;
    }
    return std::move(changes_);
  }

  Changes first_items(std::size_t count) {
    run(count, false);
    return std::move(changes_);
  }

 private:
  void change(std::uint64_t key, bool removes, std::uint64_t shift = 0) {
    const Id id = space_.id(key);
    if (removes) return changes_.push_back({id});
    const Point point = space_.point(key / keys_per_region + shift, random_);
    changes_.push_back(Change::addition(id, point, random_));
  }

  void scatter(std::size_t count) {
    for (std::size_t i = 0; i < count; ++i) {
      const std::uint64_t key = random_.below(key_count);
      if (random_.one_in(4)) {
        changes_.push_back(Change::update(space_.id(key), random_));
      } else {
        change(key, random_.one_in(3));
      }
    }
  }

  void run(std::size_t count, bool removes) {
    const std::uint64_t first = random_.below(key_count);
    const std::uint64_t shift = random_.one_in(3) ? random_.below(200) : 0;
    for (std::size_t i = 0; i < count; ++i) change((first + i) % key_count, removes, shift);
  }

  // Too few changes to go through the builder. Where values are short, long ids make up the bytes.
  void many_bytes() {
    const bool has_long_ids = space_.settings.id_type == IdType::string;
    run(has_long_ids ? 500 : 1900, false);
    for (int i = 0; has_long_ids && i < 500; ++i)
      changes_.push_back({std::to_string(i) + std::string(1000, '-')});
    scatter(100);
  }

  const Space& space_;
  Random random_;
  Changes changes_;
};

}  // namespace

std::string_view name_of(Deed deed) {
  constexpr std::array names{
      "a single write", "a batch", "a batch that needs upkeep", "a batch in pieces", "a bulk add",
      "a compaction",   "a sync",  "closing and opening",       "a compaction",      "a build",
      "a merge",        "a backup"};
  return names.at(static_cast<std::size_t>(deed));
}

void Write::apply_to(Model& model) const {
  if (deed == Deed::build) model = Model(model.space());
  model.apply(changes);
}

Write Script::write(std::uint64_t number) const {
  const Deed deed = deeds[number % deeds.size()];
  return {deed, Drafter(space, mix(seed, number)).changes_for(deed)};
}

Model start_model(const Space& space, std::size_t items, std::uint64_t seed) {
  Model model(space);
  model.apply(Drafter(space, seed).first_items(items));
  return model;
}

Model start_index(const Space& space, std::size_t items, std::uint64_t seed,
                  const fs::path& folder) {
  Model model = start_model(space, items, seed);
  build(space, model.items(), folder);
  return model;
}

OpenOptions frugal(const Space& space) { return {.memory = space.least_memory(), .threads = 1}; }

std::optional<Index> open_if_there(const fs::path& folder, const OpenOptions& options) {
  try {
    return Index::open(folder, options);
  } catch (const Error& error) {
    if (error.code() != Errc::not_found && error.code() != Errc::not_an_index) throw;
    return std::nullopt;
  }
}

Writer::Writer(const Space& space, fs::path folder, bool sync, std::size_t threads)
    : space_(space), folder_(std::move(folder)), options_(frugal(space)) {
  options_.writable = true;
  options_.sync = sync;
  options_.threads = threads;
}

Index& Writer::index() {
  if (!index_) index_ = open_if_there(folder_, options_);
  if (!index_) index_ = Index::create(folder_, space_.settings, options_);
  return *index_;
}

void Writer::perform(const Write& write) {
  const fs::path other = folder_.parent_path() / "other.ns";
  if (write.deed == Deed::restore) index().backup(other, true);
  if (write.deed >= Deed::reopen) close();
  switch (write.deed) {
    case Deed::compact: index().compact(); break;
    case Deed::sync: index().sync(); break;
    case Deed::reopen: index(); break;
    case Deed::offline_compact: compact(folder_, {}, frugal(space_)); break;
    case Deed::build: build(space_, write.changes, folder_, options_.threads); break;
    case Deed::merge:
      build(space_, write.changes, other);
      merge(folder_, std::array{folder_, other}, {.on_clash = Clash::last},
            {.memory = options_.memory, .threads = options_.threads, .force = true});
      break;
    case Deed::restore: Index::open(other, frugal(space_)).backup(folder_, true); break;
    default: commit(space_, write.changes, index());
  }
}

void Writer::advance(const Script& script, Position& position) {
  const Write write = script.write(position.begun);
  ++position.begun;
  perform(write);
  ++position.acknowledged;
}

Timeline::Timeline(Script script, const Model& start)
    : script_(std::move(script)), model_(std::make_shared<Model>(start)) {}

Timeline::State Timeline::find(const Answer& answer, std::uint64_t least, std::uint64_t most) {
  // A model that was handed out must stay as it is.
  const auto step = [&](std::shared_ptr<Model>& model, std::uint64_t& number) {
    if (model.use_count() > 1) model = std::make_shared<Model>(*model);
    script_.write(number++).apply_to(*model);
  };
  while (number_ < least) step(model_, number_);
  std::shared_ptr<Model> model = model_;
  std::string first_fault;
  for (std::uint64_t number = number_;; step(model, number)) {
    try {
      answer(*model);
      return {number, model};
    } catch (const Fault& fault) {
      if (first_fault.empty()) first_fault = fault.what();
    }
    require(number < most, "the answer fits no state from {} to {}; in the first, {}", least, most,
            first_fault);
  }
}

Timeline::State check_survivor(const fs::path& folder, Timeline& timeline, std::uint64_t least,
                               std::uint64_t most, Random& random) {
  const OpenOptions options = frugal(timeline.recent().space());
  const std::optional<Index> index = open_if_there(folder, options);
  if (!index) {
    require(least == 0, "the index is gone");
    return timeline.find(
        [](const Model& model) { require(model.size() == 0, "the index is gone"); }, 0, 0);
  }
  Timeline::State state = timeline.find(ask_for_items(*index), least, most);
  for (const Question question : quick_questions)
    ask(*index, question, *state.model, random)(*state.model);
  require_sound(index->verify(), state.model->size());
  return state;
}

void check_writes_resume(Writer& writer, Model& model, Random& random) {
  const Write write = Script{model.space(), random.bits(), {Deed::batch}}.write(0);
  writer.perform(write);
  write.apply_to(model);
  ask_for_items(writer.index())(model);
}

}  // namespace nearstone::stress
