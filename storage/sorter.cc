#include "storage/sorter.h"

#include <algorithm>
#include <queue>

namespace nearstone::storage {
namespace {

constexpr std::size_t fan_in = 32;

// A record is the number, then the key. The prefix settles most comparisons without touching it.
struct Pair {
  explicit Pair(Record stored) : record(stored), prefix(from_big_endian<std::uint64_t>(key())) {}

  [[nodiscard]] Bytes key() const { return record.bytes().substr(sizeof(std::uint64_t)); }
  [[nodiscard]] std::uint64_t number() const {
    std::uint64_t value = 0;
    std::memcpy(&value, record.data(), sizeof value);
    return value;
  }
  bool operator<(const Pair& other) const {
    if (prefix != other.prefix) return prefix < other.prefix;
    return key() != other.key() ? key() < other.key() : number() < other.number();
  }

  Record record;
  std::uint64_t prefix;
};

}  // namespace

Sorter::Sorter(std::filesystem::path folder, std::size_t memory)
    : folder_(std::move(folder)), memory_(memory), unsorted_(folder_, memory) {}

void Sorter::add(Bytes key, std::uint64_t number) {
  const std::size_t to_sort = (unsorted_.count() + 1) * (sizeof(Record) + sizeof(Pair));
  if (unsorted_.bytes() + Record::frame_size(sizeof number + key.size()) + to_sort > memory_) {
    add_run(0, [&](const Visitor& visit) { drain_unsorted(visit); });
    while (runs_.size() >= fan_in && runs_[runs_.size() - fan_in].merges == runs_.back().merges) {
      add_run(runs_.back().merges + 1,
              [&](const Visitor& visit) { merge_runs_from(runs_.size() - fan_in, visit); });
    }
  }
  unsorted_.append(bytes_of(&number, 1), key);
}

void Sorter::drain(const Visitor& visit) {
  if (runs_.empty()) return drain_unsorted(visit);
  add_run(0, [&](const Visitor& keep) { drain_unsorted(keep); });
  merge_runs_from(0, visit);
}

void Sorter::add_run(int merges, const std::function<void(const Visitor&)>& fill) {
  Spool run(folder_, std::min<std::size_t>(memory_ / 16, 1 << 19));
  fill([&](Bytes key, std::uint64_t number) { run.append(bytes_of(&number, 1), key); });
  run.spill();
  runs_.push_back({std::move(run), merges});
}

void Sorter::drain_unsorted(const Visitor& visit) {
  const std::vector<Record> records = unsorted_.load();
  std::vector<Pair> pairs(records.begin(), records.end());
  std::sort(pairs.begin(), pairs.end());
  for (const Pair& pair : pairs) visit(pair.key(), pair.number());
  unsorted_ = Spool(folder_, memory_);
}

void Sorter::merge_runs_from(std::size_t first, const Visitor& visit) {
  using Head = std::pair<Pair, Spool::Reader*>;
  const auto later = [](const Head& a, const Head& b) { return b.first < a.first; };
  std::priority_queue<Head, std::vector<Head>, decltype(later)> heads(later);
  const auto advance = [&](Spool::Reader& reader) {
    if (const auto record = reader.next()) heads.emplace(Pair(*record), &reader);
  };
  std::vector<Spool::Reader> readers;
  const std::size_t count = runs_.size() - first;
  readers.reserve(count);
  for (std::size_t run = first; run < runs_.size(); ++run) {
    advance(readers.emplace_back(runs_[run].pairs, memory_ / 2 / count));
  }
  while (!heads.empty()) {
    const auto [pair, reader] = heads.top();
    heads.pop();
    visit(pair.key(), pair.number());
    advance(*reader);
  }
  runs_.erase(runs_.end() - static_cast<std::ptrdiff_t>(count), runs_.end());
}

}  // namespace nearstone::storage
