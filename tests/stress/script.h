// Seeded sequences of writes that any process can replay, on an index or on a model.
#pragma once

#include "tests/stress/questions.h"

namespace nearstone::stress {

enum class Deed : std::uint8_t {
  single,   // Adds, replaces, updates or removes one item.
  batch,    // Some of each, at times after a removal by filter.
  crowd,    // Fills or empties one region, so that upkeep is due.
  pieces,   // A batch too large for one log record.
  bulk,     // So many additions that they go through the builder.
  compact,  // Through the handle.
  sync,
  // These close the handle first.
  reopen,
  offline_compact,
  build,    // Replaces all the items.
  merge,    // With another index, in place.
  restore,  // A backup to another folder, and from there back.
};
std::string_view name_of(Deed deed);

struct Write {
  void apply_to(Model& model) const;

  Deed deed;
  Changes changes;
};

// Goes round its deeds without end. No write depends on the state that it meets.
struct Script {
  [[nodiscard]] Write write(std::uint64_t number) const;

  const Space& space;
  std::uint64_t seed;
  std::vector<Deed> deeds;
};

// A new index of about so many items, of the ids that scripts write.
Model start_index(const Space& space, std::size_t items, std::uint64_t seed,
                  const fs::path& folder);
Model start_model(const Space& space, std::size_t items, std::uint64_t seed);

// Opens the index whenever it needs it, or creates it if there is none.
class Writer {
 public:
  Writer(const Space& space, fs::path folder, bool sync = true, std::size_t threads = 1);

  void perform(const Write& write);
  // The next write of the script, noted in `position` before and after.
  void advance(const Script& script, Position& position);
  Index& index();
  [[nodiscard]] bool is_open() const { return index_.has_value(); }
  void close() { index_.reset(); }

 private:
  const Space& space_;
  fs::path folder_;
  OpenOptions options_;
  std::optional<Index> index_;
};

// With the least memory, so that caches turn over and batches soon count as large.
OpenOptions frugal(const Space& space);
// Empty if the folder is absent or holds no index.
std::optional<Index> open_if_there(const fs::path& folder, const OpenOptions& options);

// The committed states of a script. State N is that after N writes.
class Timeline {
 public:
  struct State {
    std::uint64_t number;
    std::shared_ptr<const Model> model;
  };

  Timeline(Script script, const Model& start);

  // The first state from `least` to `most` for which the answer is right, or else a Fault. `least`
  // must never fall from one call to the next.
  State find(const Answer& answer, std::uint64_t least, std::uint64_t most);
  // The state `least` of the last call.
  [[nodiscard]] const Model& recent() const { return *model_; }

 private:
  Script script_;
  std::uint64_t number_ = 0;
  std::shared_ptr<Model> model_;
};

// After a crash: the index opens unaided in one of those states, answers rightly and is sound. No
// index at all passes for an empty state 0.
Timeline::State check_survivor(const fs::path& folder, Timeline& timeline, std::uint64_t least,
                               std::uint64_t most, Random& random);
// A writer finds the same state, and can change it.
void check_writes_resume(Writer& writer, Model& model, Random& random);

}  // namespace nearstone::stress
