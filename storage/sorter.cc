#include "storage/sorter.h"

#include <algorithm>
#include <queue>

#include "storage/order.h"

namespace nearstone::storage {
namespace {

constexpr std::size_t fan_in = 32;

// A record is the key's length, the key and the value.
using KeyLength = std::uint16_t;

std::pair<Bytes, Bytes> pair_in(Record record) {
  KeyLength length = 0;
  std::memcpy(&length, record.data(), sizeof length);
  const char* key = record.data() + sizeof length;
  return {{key, length}, {key + length, record.bytes().end()}};
}

void append(Spool& spool, Bytes key, Bytes value) {
  const auto length = static_cast<KeyLength>(key.size());
  char* out = spool.extend(sizeof length + key.size() + value.size());
  std::memcpy(out, &length, sizeof length);
  copy_bytes(value, copy_bytes(key, out + sizeof length));
}

// It settles most comparisons without touching the record.
std::uint64_t prefix_of(Record record) {
  return from_big_endian<std::uint64_t>(pair_in(record).first);
}

struct Head {
  bool operator>(const Head& other) const {
    return prefix != other.prefix ? prefix > other.prefix : pair_in(record) > pair_in(other.record);
  }

  std::uint64_t prefix;
  Record record;
  Spool::Reader* reader;
};

}  // namespace

Sorter::Sorter(std::filesystem::path folder, std::size_t memory)
    : folder_(std::move(folder)), memory_(memory), unsorted_(folder_, memory) {}

void Sorter::add(Bytes key, Bytes value) {
  const std::size_t to_sort = (unsorted_.count() + 1) * (sizeof(Record) + sizeof(std::uint64_t));
  if (unsorted_.bytes() + Record::frame_size(sizeof(KeyLength) + key.size() + value.size()) +
          to_sort >
      memory_) {
    add_run(0, [&](const Visitor& visit) { drain_unsorted(visit); });
    while (runs_.size() >= fan_in && runs_[runs_.size() - fan_in].merges == runs_.back().merges) {
      add_run(runs_.back().merges + 1,
              [&](const Visitor& visit) { merge_runs_from(runs_.size() - fan_in, visit); });
    }
  }
  const auto prefix = from_big_endian<std::uint64_t>(key);
  ascending_ = unsorted_.count() == 0 || (ascending_ && prefix > last_prefix_);
  last_prefix_ = prefix;
  append(unsorted_, key, value);
}

void Sorter::drain(const Visitor& visit) {
  if (runs_.empty()) return drain_unsorted(visit);
  add_run(0, [&](const Visitor& keep) { drain_unsorted(keep); });
  merge_runs_from(0, visit);
}

void Sorter::add_run(int merges, const std::function<void(const Visitor&)>& fill) {
  Spool run(folder_, std::min<std::size_t>(memory_ / 16, 1 << 19));
  fill([&](Bytes key, Bytes value) { append(run, key, value); });
  run.spill();
  runs_.push_back({std::move(run), merges});
}

void Sorter::drain_unsorted(const Visitor& visit) {
  if (ascending_) {
    for (Spool::Reader reader(unsorted_, 1 << 16); const auto record = reader.next();)
      std::apply(visit, pair_in(*record));
    return unsorted_.clear();
  }
  const std::vector<Record> records = unsorted_.load();
  std::vector<std::uint64_t> order(records.size());
  find_order(
      std::span(order),
      spread_out(order.size(), [&](std::size_t i) { return prefix_of(records[i]); }), sort_many,
      [&](std::size_t a, std::size_t b) { return pair_in(records[a]) < pair_in(records[b]); });
  const auto ahead = [&](std::size_t i) { return &records[order[std::min(i, order.size() - 1)]]; };
  for (std::size_t i = 0; i < order.size(); ++i) {
    __builtin_prefetch(ahead(i + 32));
    __builtin_prefetch(ahead(i + 16)->data());
    std::apply(visit, pair_in(*ahead(i)));
  }
  unsorted_.clear();
}

void Sorter::merge_runs_from(std::size_t first, const Visitor& visit) {
  unsorted_.spill();  // It is empty, and its memory is needed.
  std::priority_queue<Head, std::vector<Head>, std::greater<>> heads;
  const auto push = [&](std::optional<Record> record, Spool::Reader& reader) {
    if (record) heads.push({prefix_of(*record), *record, &reader});
  };
  std::vector<Spool::Reader> readers;
  const std::size_t count = runs_.size() - first;
  readers.reserve(count);
  for (std::size_t run = first; run < runs_.size(); ++run) {
    Spool::Reader& reader =
        readers.emplace_back(runs_[run].pairs, std::min<std::size_t>(memory_ / 2 / count, 1 << 18));
    push(reader.next(), reader);
  }
  while (!heads.empty()) {
    const Head head = heads.top();
    heads.pop();
    std::apply(visit, pair_in(head.record));
    // A run often goes on for a while before another has its turn.
    auto record = head.reader->next();
    for (; record && !heads.empty() && prefix_of(*record) < heads.top().prefix;
         record = head.reader->next()) {
      std::apply(visit, pair_in(*record));
    }
    push(record, *head.reader);
  }
  runs_.erase(runs_.end() - static_cast<std::ptrdiff_t>(count), runs_.end());
}

}  // namespace nearstone::storage
