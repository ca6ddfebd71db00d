// Makes the Nth call to the file system fail, for one N after another.

#include <cerrno>
#include <cstring>

#include "tests/stress/disk.h"
#include "tests/stress/script.h"

namespace nearstone::stress {
namespace {

// An I/O error hits one call of any kind. A full disk fails each that needs space, until it ends.
class Failure {
 public:
  Failure(int error, std::uint64_t nth) : error_(error), nth_(nth) {}

  int meet(const Call& call) {
    if (has_ended_ || (error_ == ENOSPC && !call.needs_space())) return 0;
    if (++calls_ == nth_) first_call_ = fmt::format("{} of {}", call.function, call.path);
    return calls_ == nth_ || (calls_ > nth_ && error_ == ENOSPC) ? error_ : 0;
  }

  // Returns the first call that failed, or nothing if there were fewer than N.
  std::string end() {
    between_calls([&] { has_ended_ = true; });
    return first_call_;
  }

 private:
  int error_;
  std::uint64_t nth_;
  std::uint64_t calls_ = 0;
  bool has_ended_ = false;
  std::string first_call_;
};

struct Scene {
  const char* name;
  std::vector<Deed> deeds;
  bool starts_empty = false;
  // The calls of opening and closing fail in the scenes that are about those.
  bool starts_open = true;
};

class Stage {
 public:
  Stage(const Trial& trial, Random& random)
      : trial_(trial),
        random_(random),
        model_(start_index(trial.space, 700, trial.seed, trial.index())) {
    // As a killed writer leaves it, so that opening has a log to recover.
    Disk disk(folder_);
    Writer writer(trial.space, trial.index());
    check_writes_resume(writer, model_, random);
    start_ = disk.image(Loss::none, random);
  }

  // Returns whether the scene makes as many as N calls.
  bool play(const Scene& scene, int error, std::uint64_t nth) {
    const Script script{trial_.space, trial_.seed, scene.deeds};
    const std::string place =
        fmt::format("{}, with {} at call {}", scene.name, std::strerror(error), nth);
    bool was_reached = true;
    trial_.attempt(place, [&] {
      (scene.starts_empty ? Image() : start_).write_to(folder_);
      Failure failure(error, nth);
      std::atomic<bool> has_begun = false;
      Disk disk(folder_, [&](const Call& call) { return has_begun ? failure.meet(call) : 0; });
      Writer writer(trial_.space, trial_.index());
      if (scene.starts_open) writer.index();
      has_begun = true;
      Position position{};
      const std::optional<Error> reported = error_of([&] {
        while (position.begun < scene.deeds.size()) writer.advance(script, position);
      });
      const std::string call = failure.end();
      trial_.note(fmt::format("{}: {}", place, call));
      was_reached = !call.empty();
      if (reported) check_is_clear(*reported, was_reached ? error : 0);
      Timeline timeline(script, scene.starts_empty ? Model(trial_.space) : model_);
      check_recovery(writer, disk, timeline, position);
      if (!was_reached) return;
      trial_.count(error == EIO ? "I/O errors" : "full disks");
      trial_.count(fmt::format("failures in {}", scene.name));
      trial_.count("failures that a call reported", reported.has_value());
    });
    return was_reached;
  }

 private:
  void check_is_clear(const Error& reported, int error) const {
    const std::string_view message = reported.what();
    require(error != 0 && reported.code() == (error == EIO ? Errc::io : Errc::disk_full),
            "an error has the wrong code, {}: {}", static_cast<int>(reported.code()), message);
    require(message.find(folder_.string()) != std::string::npos &&
                message.find(std::strerror(error)) != std::string::npos,
            "an error does not name both place and cause: {}", message);
  }

  // The handle answers on, and takes the next write. That one is then safe from a power cut, even
  // if it was a sync that failed.
  void check_recovery(Writer& writer, Disk& disk, Timeline& timeline, const Position& position) {
    const auto find = [&](const Answer& answer) {
      return timeline.find(answer, position.acknowledged, position.begun);
    };
    if (writer.is_open()) find(ask_for_items(writer.index()));
    // The failed write may show only now.
    const Write next = Script{trial_.space, random_.bits(), {Deed::batch}}.write(0);
    writer.perform(next);
    const Answer items = ask_for_items(writer.index());
    Model after(trial_.space);
    find([&](const Model& before) {
      after = before;
      next.apply_to(after);
      items(after);
    });
    const Image image = disk.image(Loss::all, random_);
    const fs::path survivor = trial_.folder / "survivor";
    image.write_to(survivor);
    Timeline settled({trial_.space, 0, {}}, after);
    check_survivor(survivor / trial_.index().filename(), settled, 0, 0, random_);
  }

  const Trial& trial_;
  Random& random_;
  fs::path folder_ = trial_.index().parent_path();
  Model model_;
  Image start_;
};

}  // namespace

void test_errors(const Trial& trial) {
  using enum Deed;
  const std::vector<Scene> scenes{
      {"opening, small writes and closing", {single, batch, crowd, sync, reopen}, false, false},
      {"creating and the first write", {batch}, true, false},
      {"a batch in pieces", {pieces}},
      {"a bulk add", {bulk}},
      {"a compaction", {compact}},
      {"a backup and its restoring", {restore}},
  };
  Random random = trial.random();
  Stage stage(trial, random);
  for (std::size_t i = 0; i < scenes.size(); ++i) {
    // The large scenes make much the same calls in every family, so the families take turns.
    const bool has_turn = i == 0 || (i + trial.space_number() + trial.seed) % 3 == 0;
    const std::uint64_t stride = trial.scaled(400, has_turn ? 1 : 25);
    for (const int error : {EIO, ENOSPC}) {
      for (std::uint64_t nth = 1 + random.below(stride); stage.play(scenes[i], error, nth);)
        nth += stride;
    }
  }
}

}  // namespace nearstone::stress
