// Takes an index and a model through the same random history of every operation.

#include <algorithm>
#include <fstream>

#include "tests/stress/arrivals.h"
#include "tests/stress/script.h"

namespace nearstone::stress {
namespace {

struct Phase {
  std::size_t size;
  Order order;
  std::size_t steps;
};

class History {
 public:
  explicit History(const Trial& trial)
      : trial_(trial), space_(trial.space), random_(trial.random()), model_(space_) {
    options_.writable = true;
    index_ = Index::create(trial.index(), space_.settings, options_);
  }

  void live_through(const Phase& phase, std::size_t number) {
    arrivals_.aim_at(phase.size, phase.order);
    batch_limit_ = 40 + arrivals_.gap() * 120 / phase.steps;
    const std::size_t percent = phase.steps / 100;
    std::vector<Step> deck;
    const auto deal = [&](std::size_t times, const char* name, void (History::*run)()) {
      deck.insert(deck.end(), times, {name, run});
    };
    deal(38 * percent, "single writes", &History::write_one);
    deal(8 * percent, "batches", &History::write_batch);
    deal(percent, "batches without ids", &History::write_numbered);
    deal(percent, "discarded or refused batches", &History::give_up_batch);
    deal(percent, "refreshes", &History::refresh);
    deal(1 + percent / 5, "batches that empty a region", &History::dig_hole);
    deal(1 + percent / 15, "reopenings", &History::reopen);
    deal(1 + percent / 20, "exports", &History::export_items);
    deal(1, "verifications", &History::verify_all);
    deal(1, "backups", &History::back_up);
    if (!space_.is_wide()) {  // There, each of these would take seconds.
      deal(1, "joins", &History::join);
      // These make the index anew. They take turns, so that what was changed in place gets old.
      deal(number % 3 == 0, "large batches", &History::write_large);
      deal(number % 3 == 1, "merges", &History::merge_with_other);
      deal(number % 3 == 2, "compactions", &History::compact_to_variant);
      deal(trial_.is_long && number == 2, "batches larger than memory", &History::write_flood);
    }
    deal(phase.steps - deck.size(), "queries", &History::query);
    for (std::size_t i = 1; i < deck.size(); ++i) std::swap(deck[i], deck[random_.below(i + 1)]);
    for (const Step& step : deck) take(step);
    if (is_variant_) take({"compactions", &History::compact_back});
    if (phase.size == 0) take({"batches that empty a region", &History::remove_all});
  }

  void finish() {
    take({"exports", &History::export_items});
    take({"verifications", &History::verify_all});
  }

 private:
  struct Step {
    const char* name;
    void (History::*run)();
  };

  void take(const Step& step) {
    trial_.note(fmt::format("step {} ({}), with {} items", steps_++, step.name, model_.size()));
    (this->*step.run)();
    require(index_->size() == model_.size(), "the size is {}, not {}", index_->size(),
            model_.size());
    trial_.count("steps");
    trial_.count(fmt::format("steps: {}", step.name));
  }

  [[nodiscard]] std::string generation() const {
    std::string text;
    std::getline(std::ifstream(trial_.index() / "nearstone.current"), text);
    return text;
  }

  // Also counts what upkeep did, to show that the history reaches it.
  void write(const Changes& changes) {
    const std::string generation_before = generation();
    const Info before = index_->info();
    expect(changes, commit(space_, changes, *index_));
    if (generation() != generation_before) return trial_.count("writes that made a new generation");
    const Info after = index_->info();
    const auto count_change = [&](const char* what, std::uint64_t from, std::uint64_t to) {
      if (from != to)
        trial_.count(fmt::format("writes that {} {} in place", to > from ? "added" : "took", what));
    };
    if (after.family == Family::learned) count_change("buckets", before.buckets, after.buckets);
    count_change("leaves", before.leaves, after.leaves);
    count_change("a level of a kdtree", before.depth, after.depth);
  }

  void expect(const Changes& changes, const WriteSummary& got) {
    const WriteSummary want = model_.apply(changes);
    require(std::tie(got.added, got.replaced, got.removed, got.updated, got.count) ==
                std::tie(want.added, want.replaced, want.removed, want.updated, want.count),
            "the summary has {} added, {} replaced, {} removed, {} updated and {} in all, not {}, "
            "{}, {}, {} and {}",
            got.added, got.replaced, got.removed, got.updated, got.count, want.added, want.replaced,
            want.removed, want.updated, want.count);
    for (const Change& change : changes) {
      if (change.point) unused_id_ = std::max(unused_id_, change.id.number() + 1);
    }
    trial_.count("rows written", changes.size());
    trial_.count("rows updated", want.updated);
    trial_.count("removals by filter", !changes.empty() && changes[0].filter);
  }

  void write_one() { write(arrivals_.changes(1)); }
  void write_batch() { write(arrivals_.changes(random_.skewed(batch_limit_))); }
  void write_large() { write(arrivals_.changes(random_.between(1500, 3500))); }
  void write_flood() {
    options_.memory = space_.least_memory();
    open_again();
    write(arrivals_.flood(options_.memory * 9 / 8));
  }
  void dig_hole() { write(arrivals_.hole(random_.below(std::min(model_.size() / 4, 600UL) + 1))); }
  void remove_all() { write(arrivals_.hole(model_.size())); }

  void write_numbered() {
    std::vector<Point> points(random_.skewed(10));
    for (Point& point : points) point = arrivals_.point();
    const Rows rows(space_, points);
    if (space_.settings.id_type == IdType::string) {
      require(error_of([&] { index_->add(rows.matrix()); }).has_value(), "rows without ids passed");
      return;
    }
    const WriteSummary summary =
        index_->add(rows.matrix(), {}, std::vector(points.size(), test::all_null()));
    require(summary.first_new_id == unused_id_, "rows were numbered from {}, not from {}",
            summary.first_new_id.value_or(-1), unused_id_);
    Changes changes(points.size());
    for (std::size_t i = 0; i < points.size(); ++i)
      changes[i] = {unused_id_ + i, points[i], std::make_shared<Attributes>()};
    expect(changes, summary);
  }

  // A refused call takes none of its rows, and a discarded batch none at all.
  void give_up_batch() {
    const Changes changes = arrivals_.changes(random_.one_in(100) ? 3000 : random_.skewed(100));
    WriteBatch batch = index_->batch();
    send(space_, changes, *index_, batch);
    Changes refused = arrivals_.additions(3);
    refused.back().id = space_.settings.id_type == IdType::string ? Id(7) : Id("seven");
    require(error_of([&] { send(space_, refused, *index_, batch); }).has_value(),
            "an id of the wrong type was taken");
    query();
    if (changes.size() < 100 && random_.one_in(3)) expect(changes, batch.commit());
  }

  void query() { ask(*index_, random_.pick(quick_questions), model_, random_)(model_); }
  void export_items() { ask_for_items (*index_)(model_); }
  void join() { ask(*index_, Question::join, model_, random_)(model_); }

  // A second handle keeps its state until it is told to move on.
  void refresh() {
    if (reader_) {
      ask(*reader_, random_.pick(quick_questions), reader_model_, random_)(reader_model_);
      if (!random_.one_in(4)) return;
      const bool moved = reader_->refresh();
      require(moved || reader_model_.fingerprint() == model_.fingerprint(),
              "refresh saw no change");
    } else {
      reader_ = Index::open(trial_.index(), frugal(space_));
    }
    reader_model_ = model_;
    ask(*reader_, random_.pick(quick_questions), model_, random_)(model_);
  }

  void open_again() {
    index_.reset();
    index_ = Index::open(trial_.index(), options_);
  }

  void reopen() {
    require_error(Errc::locked, "a second writer", [&] { Index::open(trial_.index(), options_); });
    options_.memory = space_.least_memory() * (random_.one_in(3) ? 16 : 1);
    options_.threads = random_.between(1, 2);
    options_.sync = random_.one_in(2);
    options_.preload = random_.one_in(4);
    open_again();
  }

  void verify_all() {
    require_sound(random_.one_in(2) ? index_->verify() : verify(trial_.index()), model_.size());
  }

  void back_up() {
    index_->backup(other_, true);
    check_answers(Index::open(other_), model_, random_);
  }

  void compact_to(const Settings& settings) {
    CompactSummary summary;
    if (random_.one_in(2)) {
      summary = index_->compact({.settings = settings});
    } else {
      index_.reset();
      summary = compact(trial_.index(), {.settings = settings}, frugal(space_));
      open_again();
    }
    require(summary.before.count == model_.size() && summary.after.count == model_.size(),
            "compact counts {} items before and {} after", summary.before.count,
            summary.after.count);
    const Info info = index_->info();
    require((!settings.kind || settings.kind == info.kind) &&
                (!settings.family || settings.family == info.family) &&
                (!settings.split_rule || settings.split_rule == info.split_rule) &&
                (!settings.tables || settings.tables == info.tables) &&
                (!settings.type || settings.type == info.type),
            "compact did not take its settings");
    check_answers(*index_, model_, random_);
  }

  void compact_to_variant() {
    is_variant_ = !space_.variants.empty() && !random_.one_in(4);
    compact_to(is_variant_ ? random_.pick(space_.variants) : Settings{});
  }

  void compact_back() {
    is_variant_ = false;
    compact_to(space_.settings);
  }

  void merge_with_other() {
    Changes theirs = arrivals_.additions(random_.skewed(1000));
    if (model_.size() > 0) theirs.push_back(arrivals_.addition(random_.pick(model_.items()).id));
    build(space_, theirs, other_);
    index_.reset();
    const auto merge_by = [&](Clash clash) {
      merge(trial_.index(), std::array{trial_.index(), other_}, {.on_clash = clash},
            {.memory = space_.least_memory(), .force = true});
    };
    if (model_.size() > 0)
      require_error(Errc::already_exists, "merging equal ids", [&] { merge_by(Clash::refuse); });
    const bool ours_win = random_.one_in(2);
    merge_by(ours_win ? Clash::first : Clash::last);
    if (ours_win) std::erase_if(theirs, [&](const Change& one) { return model_.find(one.id); });
    model_.apply(theirs);
    for (const Change& change : theirs) unused_id_ = std::max(unused_id_, change.id.number() + 1);
    open_again();
    check_answers(*index_, model_, random_);
  }

  const Trial& trial_;
  const Space& space_;
  Random random_;
  Model model_;
  Arrivals arrivals_{model_, random_};
  OpenOptions options_ = frugal(space_);
  std::optional<Index> index_;
  std::optional<Index> reader_;
  Model reader_model_{space_};
  fs::path other_ = trial_.folder / "other.ns";
  std::uint64_t unused_id_ = 0;  // One above the highest that was ever stored.
  std::size_t batch_limit_ = 0;
  std::size_t steps_ = 0;
  bool is_variant_ = false;
};

std::vector<Phase> phases_of(const Trial& trial) {
  using enum Order;
  if (trial.space.is_wide()) return {{600, mixed, 200}, {1900, mixed, 400}, {700, mixed, 300}};
  if (!trial.is_long) return {{3000, sorted, 400}, {5000, tied, 400}, {0, shifted, 400}};
  // Past the size up to which an index is rebuilt as it grows, and for a kdtree past another level.
  const std::size_t large = trial.space.settings.kind == Kind::kdtree ? 70'000 : 24'000;
  std::vector<Phase> phases{{40, mixed, 4000},     {3000, mixed, 4000},
                            {6000, tied, 4000},    {large * 3 / 4, mixed, 1500},
                            {large, sorted, 1500}, {large / 3, shifted, 2000},
                            {0, mixed, 3000},      {5000, sorted, 4000}};
  Random random = trial.random();
  for (int i = 0; i < 15; ++i) {
    phases.push_back({random.pick(std::array<std::size_t, 7>{0, 300, 1000, 2500, 3000, 4500, 7000}),
                      random.pick(std::array{mixed, sorted, tied, shifted}), 4000});
  }
  return phases;
}

}  // namespace

void test_histories(const Trial& trial) {
  History history(trial);
  const std::vector<Phase> phases = phases_of(trial);
  for (std::size_t number = 0; number < phases.size(); ++number)
    history.live_through(phases[number], number);
  history.finish();
}

}  // namespace nearstone::stress
