// Reads beside a busy writer, from other processes and from threads.

#include <future>
#include <thread>

#include "tests/stress/script.h"

namespace nearstone::stress {
namespace {

constexpr std::size_t first_items = 3000;
#ifdef __SANITIZE_THREAD__
constexpr std::size_t long_thread_turns = 1;  // It runs twenty times as slowly.
#else
constexpr std::size_t long_thread_turns = 4;
#endif

// Mostly small writes, with every sort of large one among them.
Script busy_script(const Trial& trial, bool may_close) {
  using enum Deed;
  std::vector<Deed> large{bulk, compact, pieces};
  if (may_close) large.insert(large.end(), {reopen, build, offline_compact});
  Script script{trial.space, trial.seed, {}};
  for (const Deed deed : large) {
    for (std::size_t i = 0; i < trial.scaled(2, 8); ++i)
      script.deeds.insert(script.deeds.end(), {single, batch, single, single, batch, crowd});
    script.deeds.push_back(deed);
  }
  return script;
}

// Writes until the script has gone round so often. No write waits for a reader, but the writer
// pauses when it is far ahead, so that looks are spread over all the script on any machine.
void write_beside(const Trial& trial, Writer& writer, const Script& script, std::size_t turns,
                  const std::function<void(const std::function<bool()>&)>& await) {
  Position& position = trial.board.position;
  while (position.begun < turns * script.deeds.size()) {
    trial.note(fmt::format("write {}", position.begun.load()));
    await([&] { return trial.board.looks * 8 > position.begun; });
    writer.advance(script, position);
  }
  trial.count("writes", position.begun);
}

// Each answer is that of a state that was the latest at some moment of the call.
void search_until_over(const Trial& trial, const Index& index, Timeline timeline, Random random) {
  const Position& position = trial.board.position;
  // Counting on the board takes a lock, which would hide races from ThreadSanitizer.
  std::uint64_t answers = 0;
  std::uint64_t overlaps = 0;
  for (; !trial.board.is_over; ++answers) {
    const std::uint64_t least = position.acknowledged;
    if (random.one_in(300)) {
      const Verdict verdict = index.verify();
      timeline.find([&](const Model& model) { require_sound(verdict, model.size()); }, least,
                    position.begun);
    } else {
      const Question question = random.one_in(40) ? Question::items : random.pick(quick_questions);
      const Answer answer = ask(index, question, timeline.recent(), random);
      timeline.find(answer, least, position.begun);
    }
    overlaps += position.begun > least;
    trial.board.looks.fetch_add(1, std::memory_order_relaxed);
  }
  trial.count("answers", answers);
  trial.count("answers that overlapped a write", overlaps);
}

}  // namespace

void play_reader(const Trial& trial) {
  const Position& position = trial.board.position;
  Timeline timeline(busy_script(trial, true), start_model(trial.space, first_items, trial.seed));
  Random random(mix(trial.seed, ++trial.board.children));
  const OpenOptions options = frugal(trial.space);
  std::optional<Index> index;
  std::uint64_t seen = 0;
  while (!trial.board.is_over) {
    const std::uint64_t least = std::max<std::uint64_t>(seen, position.acknowledged);
    const bool opens = !index || random.one_in(3);
    if (opens) {
      index = Index::open(trial.index(), options);
    } else {
      index->refresh();
    }
    const std::uint64_t most = position.begun;
    trial.count(opens ? "openings" : "refreshes");
    trial.count("openings and refreshes that overlapped a write", most > least);
    // The handle keeps that state, while the writer goes on and removes its files.
    const auto state = timeline.find(ask_for_items(*index), least, most);
    seen = state.number;
    for (const Question question : quick_questions)
      ask(*index, question, *state.model, random)(*state.model);
    if (random.one_in(12)) {
      const fs::path copy = trial.folder / fmt::format("copy-{}", random.bits());
      index->backup(copy);
      ask_for_items(Index::open(copy, options))(*state.model);
      fs::remove_all(copy);
      trial.count("backups");
    } else if (random.one_in(12)) {
      const Verdict verdict = verify(trial.index(), options);
      timeline.find([&](const Model& model) { require_sound(verdict, model.size()); }, seen,
                    position.begun);
      trial.count("verifications");
    }
    ++trial.board.looks;
  }
}

void test_readers(const Trial& trial) {
  start_index(trial.space, first_items, trial.seed, trial.index());
  Writer writer(trial.space, trial.index(), /*sync=*/false);
  Child one(trial, "reader", trial.seed);
  Child another(trial, "reader", trial.seed);
  write_beside(trial, writer, busy_script(trial, true), trial.scaled(1, 4),
               [&](const auto& condition) { one.await(condition); });
  trial.board.is_over = true;
  one.join();
  another.join();
}

void test_threads(const Trial& trial) {
  const Model start = start_index(trial.space, first_items, trial.seed, trial.index());
  const Script script = busy_script(trial, false);
  Writer writer(trial.space, trial.index(), /*sync=*/false, /*threads=*/2);
  const Index& index = writer.index();
  // This one is shared too, and each of its calls begins with a refresh.
  OpenOptions options = frugal(trial.space);
  options.refresh_interval = std::chrono::milliseconds(0);
  const Index follower = Index::open(trial.index(), options);

  std::vector<std::future<void>> searchers;
  const auto stop = [&](const Board* /*board*/) { trial.board.is_over = true; };
  const std::unique_ptr<const Board, decltype(stop)> stop_on_any_exit(&trial.board, stop);
  for (const Index* handle : {&index, &index, &follower, &follower}) {
    searchers.push_back(std::async(std::launch::async, search_until_over, std::cref(trial),
                                   std::cref(*handle), Timeline(script, start),
                                   Random(mix(trial.seed, searchers.size()))));
  }
  write_beside(
      trial, writer, script, trial.scaled(1, long_thread_turns), [&](const auto& condition) {
        while (!condition() &&
               searchers[0].wait_for(std::chrono::microseconds(200)) != std::future_status::ready) {
        }
      });
  trial.board.is_over = true;
  for (auto& searcher : searchers) searcher.get();
}

// Changes a query while the library reads it. ThreadSanitizer must report that, or its silence
// about the other tests means nothing.
void race_on_purpose(const Trial& trial) {
  start_index(trial.space, 100, trial.seed, trial.index());
  const Index index = Index::open(trial.index());
  std::vector<float> query(trial.space.width, 1);
  const std::jthread meddler([&](const std::stop_token& stop) {
    while (!stop.stop_requested()) query[0] = 3 - query[0];
  });
  for (int i = 0; i < 2000; ++i) trial.count("hits", index.search(query).size());
}

}  // namespace nearstone::stress
