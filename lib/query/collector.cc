#include "lib/query/collector.h"

#include <algorithm>

#include "lib/query/ids.h"

namespace nearstone::query {
namespace {

constexpr auto is_nearer = [](const Neighbour& a, const Neighbour& b) {
  return a.hit.distance != b.hit.distance ? a.hit.distance < b.hit.distance : a.hit.id < b.hit.id;
};

}  // namespace

Collector::Collector(const storage::Meta& meta)
    : meta_(&meta), distance_(meta.metric, meta.value_type) {}

void Collector::start(Vector query, const Request& request, std::optional<storage::Row> left_out) {
  distance_.start(query);
  request_ = request;
  left_out_ = left_out;
  bound_ = request.radius;
  distances_ = 0;
  nearest_.clear();
}

bool Collector::offer(storage::Row row, storage::Bytes item) {
  ++distances_;
  return keep(row, item, measure(item));
}

bool Collector::keep(storage::Row row, storage::Bytes item, double distance) {
  if (distance > bound_ || row == left_out_) return false;
  Neighbour neighbour{{id_of(item.substr(meta_->value_bytes()), meta_->id_type), distance}, row};
  if (missing() > 0) {
    nearest_.push_back(std::move(neighbour));
    if (missing() > 0) return false;
    std::make_heap(nearest_.begin(), nearest_.end(), is_nearer);
  } else {
    if (!is_nearer(neighbour, nearest_.front())) return false;
    std::pop_heap(nearest_.begin(), nearest_.end(), is_nearer);
    nearest_.back() = std::move(neighbour);
    std::push_heap(nearest_.begin(), nearest_.end(), is_nearer);
  }
  bound_ = nearest_.front().hit.distance;
  return true;
}

std::span<const Neighbour> Collector::finish() {
  std::sort(nearest_.begin(), nearest_.end(), is_nearer);
  return nearest_;
}

std::vector<Hit> Collector::finish_hits() {
  std::vector<Hit> hits;
  hits.reserve(nearest_.size());
  for (const Neighbour& neighbour : finish()) hits.push_back(neighbour.hit);
  // A collector is used again, and must not keep the memory of one vast answer.
  if (nearest_.size() > 1024) nearest_ = std::vector<Neighbour>();
  return hits;
}

}  // namespace nearstone::query
