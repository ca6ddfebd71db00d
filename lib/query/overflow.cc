#include "lib/query/overflow.h"

#include "storage/file.h"
#include "storage/order.h"

namespace nearstone::query {
namespace {

using storage::BigEndian;
using storage::Bytes;

}  // namespace

Overflow::Overflow(const Engine& engine, const Question& question)
    : engine_(&engine),
      form_(engine.meta(), question),
      k_(question.request.k),
      sorter_(storage::temporary_folder(), engine.shares().answers / 2) {}

// The key is the distance, if there is one, and the id. The value is the row, and then the distance
// or the vector.
void Overflow::take(Collector& collector) {
  const std::span<const Neighbour> hits = collector.sorted();
  std::string key;
  std::string value;
  for (const Neighbour& hit : hits) {
    key.clear();
    if (!form_.in_box) key += BigEndian(storage::ordered_bits(hit.distance)).bytes();
    key += collector.key_of(hit);
    const auto reals = form_.in_box ? collector.value_of(hit) : std::span(&hit.distance, 1);
    value = storage::bytes_of(&hit.row, 1);
    sorter_.add(key, value += storage::bytes_of(reals.data(), reals.size()));
  }
  if (k_ < form_.meta->count && !hits.empty()) {
    runs_.emplace(hits.back().distance, hits.size());
    for (in_runs_ += hits.size(); in_runs_ - runs_.rbegin()->second >= k_;) {
      in_runs_ -= runs_.extract(std::prev(runs_.end())).mapped();
    }
    if (in_runs_ >= k_) collector.lower_bound_to(runs_.rbegin()->first);
  }
  collector.clear();
}

std::uint64_t Overflow::drain(std::size_t size, const std::function<void(const Results&)>& receive,
                              const ProgressCallback& progress) {
  std::uint64_t total = 0;
  Results part;
  std::vector<std::uint32_t> rows;
  const auto hand_on = [&] {
    shorten(part, part.offsets[1]);
    form_.shown->read(engine_->database(), *form_.meta, std::exchange(rows, {}),
                      part.attributes.data());
    report(progress, {"sorting", 0, 0});
    receive(std::exchange(part, {}));
  };
  sorter_.drain([&](Bytes key, Bytes value) {
    if (total == k_) return;
    const std::size_t hit = total++ % size;
    if (hit == 0) part = form_.make(1, size);
    if (!form_.in_box) key.remove_prefix(sizeof(double));
    if (part.texts.empty()) {
      part.numbers[hit] = storage::from_big_endian<std::uint64_t>(key);
    } else {
      part.texts[hit] = key;
    }
    rows.push_back(storage::load<std::uint32_t>(value.data()));
    value.remove_prefix(sizeof(storage::Row));
    double* reals = (form_.in_box ? part.vectors : part.distances).data();
    const std::size_t width = value.size() / sizeof(double);
    std::memcpy(reals + hit * width, value.data(), value.size());
    part.offsets[1] = hit + 1;
    if (hit + 1 == size) hand_on();
  });
  if (part.size() > 0) hand_on();
  return total;
}

}  // namespace nearstone::query
