// Cuts the power under a writer, by keeping of its files only what was synced.

#include <fcntl.h>
#include <unistd.h>

#include <fstream>

#include "tests/stress/disk.h"
#include "tests/stress/script.h"

namespace nearstone::stress {
namespace {

// What a cut at one moment would have left.
struct Cut {
  Image image;
  std::string moment;
  std::uint64_t safe;  // The writes that must be there.
  std::uint64_t acknowledged;
  std::uint64_t begun;
};

void sync_path(const fs::path& path) {
  const int descriptor = open(path.c_str(), O_RDONLY | O_CLOEXEC);
  require(fsync(descriptor) == 0 && close(descriptor) == 0, "cannot sync {}", path.string());
}

// Without this, a Disk that lost nothing would pass every index.
void check_the_disk_loses(const fs::path& folder, Random& random) {
  Disk disk(folder);
  const auto left = [&](const char* name) {
    const Image image = disk.image(Loss::all, random);
    return image.entries.contains(name) ? *image.entries.at(name) : "nothing";
  };
  std::ofstream(folder / "a") << "synced";
  sync_path(folder / "a");
  require(left("a") == "nothing", "the disk kept a name that was not synced");
  sync_path(folder);
  std::ofstream(folder / "a", std::ios::app) << " and not";
  fs::rename(folder / "a", folder / "b");
  require(left("a") == "synced" && left("b") == "nothing", "the disk kept what was not synced");
  fs::remove(folder / "b");
}

// Runs the script once. There is a cut after each write, and one before some of the calls that
// change the disk.
std::vector<Cut> record_cuts(const Trial& trial, const Script& script, bool sync, Random& random) {
  std::vector<Cut> cuts;
  Position position{};
  std::atomic<std::uint64_t> safe = 0;
  std::optional<Disk> disk;
  const auto cut = [&](Loss loss, const std::string& moment) {
    cuts.push_back(
        {disk->image(loss, random), moment, safe, position.acknowledged, position.begun});
  };
  disk.emplace(trial.index().parent_path(), [&](const Call& call) {
    const std::uint64_t rarity = (call.effect == Call::Effect::sync ? 1 : 4) * trial.scaled(60, 8);
    if (call.effect != Call::Effect::read && random.one_in(rarity)) {
      cut(random.one_in(3) ? Loss::all : Loss::tails,
          fmt::format("before {} of {}", call.function, call.path));
    }
    return 0;
  });
  Writer writer(trial.space, trial.index(), sync);
  for (const Deed deed : script.deeds) {
    writer.advance(script, position);
    if (sync || deed >= Deed::sync) safe = position.acknowledged.load();
    between_calls([&] { cut(Loss::all, fmt::format("after {}", name_of(deed))); });
  }
  return cuts;
}

std::vector<Deed> deeds_for(const Trial& trial, std::size_t round) {
  using enum Deed;
  if (!trial.is_long) {
    if (round == 0) return {batch, single, bulk, crowd, compact, single};
    return {batch, sync, single, reopen, pieces, batch};
  }
  if (round < 2) {
    return {batch, single, single, bulk,    batch,  crowd,  sync,  single, crowd,
            crowd, pieces, single, compact, single, reopen, batch, single};
  }
  return {single, build, batch, offline_compact, batch, merge, crowd, restore, single, batch};
}

}  // namespace

// The first round starts from nothing, and each other from a cut of the one before.
void test_power(const Trial& trial) {
  Random random = trial.random();
  const fs::path survivor = trial.folder / "survivor";
  check_the_disk_loses(trial.index().parent_path(), random);
  Model model(trial.space);
  std::uint64_t cuts_with_losses = 0;
  for (std::size_t round = 0; round < trial.scaled(2, 4); ++round) {
    const bool sync = round % 2 == 0;
    const Script script{trial.space, random.bits(), deeds_for(trial, round)};
    trial.note(fmt::format("the writes of round {}", round));
    const std::vector<Cut> cuts = record_cuts(trial, script, sync, random);
    Timeline timeline(script, model);
    for (const Cut& cut : cuts) {
      const auto place = fmt::format("round {}, with sync {}, in write {}, {}", round,
                                     sync ? "on" : "off", cut.begun, cut.moment);
      trial.attempt(place, [&] {
        cut.image.write_to(survivor);
        const fs::path index = survivor / trial.index().filename();
        const auto state = check_survivor(index, timeline, cut.safe, cut.begun, random);
        cuts_with_losses += state.number < cut.acknowledged;
        Model later = *state.model;
        Writer writer(trial.space, index);
        check_writes_resume(writer, later, random);
        if (&cut == &cuts.back()) model = *state.model;
      });
    }
    cuts.back().image.write_to(trial.index().parent_path());
    trial.count(sync ? "power cuts with sync on" : "power cuts with sync off", cuts.size());
  }
  require(cuts_with_losses > 0, "no write was lost with sync off, so the cuts cannot be real");
  trial.count("power cuts with sync off that lost the last writes", cuts_with_losses);
}

}  // namespace nearstone::stress
