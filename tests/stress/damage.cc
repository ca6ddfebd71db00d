// Flips a byte in each kind of file, or cuts the file short, and then uses the index.

#include <algorithm>
#include <set>

#include "tests/stress/disk.h"
#include "tests/stress/script.h"

namespace nearstone::stress {
namespace {

// Such as "MANIFEST" or ".sst".
std::string kind_of(const fs::path& file) {
  const std::string name = file.filename();
  return std::isdigit(name.front()) != 0 ? file.extension().string()
                                         : name.substr(0, name.find('-'));
}

bool speaks_of_damage(const Error& error) {
  return error.code() == Errc::corrupt || error.code() == Errc::newer_format;
}

// Empty if `call` succeeds. No error but one about damage is right.
std::optional<Error> damage_in(const std::function<void()>& call) {
  std::optional<Error> error = error_of(call);
  require(!error || speaks_of_damage(*error), "damage was reported as another error: {}",
          error ? error->what() : "");
  return error;
}

// An index that was built and then written to, so that it has table files of both origins.
class Specimen {
 public:
  Specimen(const Trial& trial, bool has_crashed, Random& random)
      : trial_(trial),
        random_(random),
        has_crashed_(has_crashed),
        start_(start_index(trial.space, 2300, trial.seed, trial.index())) {
    Disk disk(folder_);
    Writer writer(trial.space, trial.index());
    Position position{};
    Model model = start_;
    remember(model);
    while (position.begun < script_.deeds.size()) {
      script_.write(position.begun).apply_to(model);
      remember(model);
      writer.advance(script_, position);
    }
    if (!has_crashed) writer.close();
    image_ = disk.image(Loss::none, random);
  }

  void damage_each_kind(std::size_t times) {
    std::map<std::string, std::vector<fs::path>> kinds;
    for (const auto& [path, bytes] : image_.entries) {
      if (bytes && !bytes->empty()) kinds[kind_of(path)].push_back(path);
    }
    for (const auto& [kind, files] : kinds) {
      // Most of the bytes, and of the ways to go wrong, are in these.
      const std::size_t weight = kind == ".sst" ? 6 : kind == ".log" || kind == "MANIFEST" ? 3 : 1;
      for (std::size_t i = 0; i < times * weight; ++i)
        damage(random_.pick(files), random_.one_in(3));
    }
  }

 private:
  void remember(const Model& model) {
    for (const Change& item : model.items()) {
      ever_stored_.insert(fingerprint_of(trial_.space.item(item.id, *item.point)));
      ever_stored_.insert(fingerprint_of({.id = item.id, .attributes = *item.attributes}));
    }
  }

  void damage(const fs::path& file, bool cuts) {
    Image image = image_;
    std::string bytes = *image.entries[file];
    // Headers, footers and the last records are small, and would seldom be hit.
    const std::size_t from_end = random_.skewed(std::min<std::size_t>(bytes.size(), 2000));
    const std::size_t at =
        random_.pick(std::array{random_.below(bytes.size()), random_.below(bytes.size()),
                                bytes.size() - from_end, random_.one_in(2) ? 0 : from_end - 1});
    const int mask = random_.one_in(2) ? 1 << random_.below(8) : 0xff;
    const auto place = fmt::format(
        "{} {} of {} in {} of a {} index", cuts ? "a cut at" : fmt::format("xor {} at", mask), at,
        bytes.size(), file.string(), has_crashed_ ? "crashed" : "closed");
    bytes[at] = static_cast<char>(bytes[at] ^ mask);
    if (cuts) bytes.resize(at);
    image.entries[file] = std::make_shared<const std::string>(std::move(bytes));
    trial_.attempt(place, [&] {
      image.write_to(folder_);
      // Nothing tells that from a power cut.
      use_and_repair(/*may_be_earlier=*/cuts && kind_of(file) == ".log");
    });
    trial_.count(cuts ? "cuts" : "flips");
    trial_.count(fmt::format("damaged: {}", kind_of(file)));
  }

  void use_and_repair(bool may_be_earlier) {
    const std::uint64_t last = script_.deeds.size();
    Timeline timeline(script_, start_);
    std::shared_ptr<const Model> model =
        timeline.find([](const Model&) {}, may_be_earlier ? 0 : last, last).model;
    std::optional<Index> index;
    bool has_failed = damage_in([&] { index = Index::open(trial_.index(), options_); }).has_value();
    if (index) {
      has_failed |= damage_in([&] {
                      const auto state =
                          timeline.find(ask_for_items(*index), may_be_earlier ? 0 : last, last);
                      trial_.count("cut logs that gave an earlier state", state.number < last);
                      model = state.model;
                    }).has_value();
      for (const Question question : quick_questions)
        has_failed |=
            damage_in([&] { ask(*index, question, *model, random_)(*model); }).has_value();
      index.reset();
    }
    trial_.count(has_failed ? "outcome: an error" : "outcome: the right answers");

    Verdict verdict;
    if (const auto error = damage_in([&] { verdict = verify(trial_.index(), options_); })) {
      require(error->code() == Errc::newer_format, "verify gave no verdict: {}", error->what());
      return;
    }
    require(!has_failed || !verdict.is_sound(), "verify found nothing, yet a call failed");
    trial_.count("damage that verify reported", !verdict.is_sound());
    if (random_.one_in(4)) return write_on(*model, verdict);
    if (!verdict.is_sound()) repair(*model, verdict);
  }

  // A writer's recovery must not turn damage into wrong answers either.
  void write_on(Model model, const Verdict& verdict) {
    const auto error = damage_in([&] {
      Writer writer(trial_.space, trial_.index());
      check_writes_resume(writer, model, random_);
    });
    require(!error || !verdict.is_sound(), "verify found nothing, yet a write failed");
  }

  void repair(const Model& model, const Verdict& verdict) {
    const auto refusal = damage_in([&] { compact(trial_.index(), {}, options_); });
    require(!refusal || !verdict.items_are_intact, "verify found the items intact, yet {}",
            refusal ? refusal->what() : "");
    if (refusal) return salvage(model);
    check_answers(Index::open(trial_.index(), options_), model, random_);
    require_sound(verify(trial_.index(), options_), model.size());
    trial_.count("repaired whole by compact");
  }

  // It makes nothing up, leaves a sound index, and owns up to what is missing.
  void salvage(const Model& model) {
    std::set<Id> dropped;
    CompactSummary summary;
    const CompactOptions options{.salvage = true,
                                 .on_dropped = [&](const Id& id) { dropped.insert(id); }};
    if (damage_in([&] { summary = compact(trial_.index(), options, options_); }))
      return trial_.count("beyond salvage");
    std::uint64_t right = 0;
    ItemReader reader = Index::open(trial_.index(), options_).export_items();
    for (auto part = reader.next(); !part.empty(); part = reader.next()) {
      for (const Item& item : part) {
        // Value and attributes lie in different files, so each may be of another time.
        Item bare = item;
        const Item labelled{.id = item.id, .attributes = std::exchange(bare.attributes, {})};
        require(ever_stored_.contains(fingerprint_of(bare)),
                "salvage gave {} a value that it never had", item.id.to_string());
        require(item.attributes.empty() || ever_stored_.contains(fingerprint_of(labelled)),
                "salvage gave {} attributes that it never had", item.id.to_string());
        require(!dropped.contains(item.id), "salvage kept {}, and lists it as dropped",
                item.id.to_string());
        const Change* stored = model.find(item.id);
        right += stored != nullptr && item == stored->item(trial_.space);
      }
    }
    const bool is_accounted_for =
        right == summary.after.count && right + summary.dropped == model.size();
    require(is_accounted_for || !summary.damage.empty(),
            "salvage kept {} right items of {} and dropped {}, and names no damage", right,
            model.size(), summary.dropped);
    require_sound(verify(trial_.index(), options_), summary.after.count);
    trial_.count(is_accounted_for ? "salvaged, with each loss counted"
                                  : "salvaged, with a warning of further loss");
  }

  const Trial& trial_;
  Random& random_;
  bool has_crashed_;
  fs::path folder_ = trial_.index().parent_path();
  OpenOptions options_ = frugal(trial_.space);
  Script script_{trial_.space,
                 trial_.seed,
                 {Deed::batch, Deed::crowd, Deed::reopen, Deed::batch, Deed::single, Deed::crowd,
                  Deed::single, Deed::batch, Deed::single}};
  Model start_;
  std::set<std::uint64_t> ever_stored_;
  Image image_;
};

}  // namespace

void test_damage(const Trial& trial) {
  Random random = trial.random();
  for (const bool has_crashed : {false, true}) {
    fs::remove_all(trial.index());
    Specimen(trial, has_crashed, random).damage_each_kind(trial.scaled(1, 14));
  }
}

}  // namespace nearstone::stress
