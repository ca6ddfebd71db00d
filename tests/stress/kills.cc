// Kills a writing process with SIGKILL, again and again, and looks at what it leaves.

#include <thread>

#include "tests/stress/script.h"

namespace nearstone::stress {
namespace {

using Clock = std::chrono::steady_clock;

// The seed of a victim picks one of these, so that quick writes are hit as often as slow ones.
const std::vector<std::vector<Deed>>& themes() {
  using enum Deed;
  static const std::vector<std::vector<Deed>> all{
      {single, single, batch}, {crowd},
      {bulk, single},          {pieces, single},
      {build, batch},          {batch, compact, offline_compact},
      {crowd, single, reopen}, {merge, restore, single}};
  return all;
}

Script script_of(const Space& space, std::uint64_t seed) {
  return {space, seed, themes()[seed % themes().size()]};
}

}  // namespace

void play_victim(const Trial& trial) {
  const Script script = script_of(trial.space, trial.seed);
  // What the operating system has outlasts a process, so `sync` must make no difference.
  Writer writer(trial.space, trial.index(), /*sync=*/mix(trial.seed, 0) % 2 == 0);
  while (true) writer.advance(script, trial.board.position);
}

void test_kills(const Trial& trial) {
  Random random = trial.random();
  Position& position = trial.board.position;
  Model model = start_index(trial.space, 3000, trial.seed, trial.index());
  for (std::size_t round = 0; round < trial.scaled(8, 96); ++round) {
    const std::uint64_t seed = random.below(1'000'000) * themes().size() + round;
    const Script script = script_of(trial.space, seed);
    trial.note(fmt::format("kill {}, of a victim with the seed {}", round, seed));
    position.begun = position.acknowledged = 0;
    Child victim(trial, "victim", seed);
    victim.await([&] { return position.begun > 0; });
    // The second turn of the script is about as long as the first, on any machine.
    const auto start = Clock::now();
    const std::size_t turn = script.deeds.size() * (script.deeds.back() <= Deed::crowd ? 4 : 1);
    victim.await([&] { return position.acknowledged >= turn; });
    std::this_thread::sleep_for((Clock::now() - start) * random.below(1000) / 1000);
    victim.kill();

    const std::uint64_t acknowledged = position.acknowledged;
    const bool was_writing = position.begun > acknowledged;
    Timeline timeline(script, model);
    const auto state =
        check_survivor(trial.index(), timeline, acknowledged, position.begun, random);
    model = *state.model;
    trial.count("kills");
    trial.count(was_writing ? fmt::format("kills in {}", name_of(script.write(acknowledged).deed))
                            : "kills between writes");
    trial.count("kills after a commit, before its call returned", state.number > acknowledged);
    trial.count("acknowledged writes", acknowledged);
  }
  Writer writer(trial.space, trial.index());
  check_writes_resume(writer, model, random);
}

}  // namespace nearstone::stress
