#include "lib/query/collector.h"

#include <algorithm>

#include "storage/order.h"

namespace nearstone::query {
namespace {

constexpr std::size_t hits_per_report = 1024;

}  // namespace

std::size_t neighbour_memory(const storage::Meta& meta, bool in_box) {
  const std::size_t text = meta.id_type == IdType::string ? 48 + meta.longest_id : 0;
  return 4 * sizeof(Neighbour) + 3 * text + (in_box ? 4 * sizeof(double) * meta.dimensions : 0);
}

Collector::Collector(const storage::Meta& meta)
    : meta_(&meta),
      kernels_(&simd::kernels()),
      value_bytes_(meta.value_bytes()),
      has_texts_(meta.id_type == IdType::string),
      converter_(metric::query_type(meta.value_type), meta.metric),
      distance_(meta),
      box_(meta) {}

void Collector::start(const Batch& batch, std::size_t query, const Request& request) {
  request_ = request;
  in_box_ = batch.maxima.has_value();
  if (in_box_) {
    box_.start(batch.queries.row(query), batch.maxima->row(query));
    request_.radius = 0;
  } else {
    query_ = converter_.convert(batch.queries.row(query));
    distance_.start(query_);
    if (!batch.radii.empty()) request_.radius = batch.radii[query];
  }
  left_out_ = batch.left_out_of(query);
  bound_ = request_.radius;
  distances_ = count_ = 0;
  clear();
}

void Collector::clear() {
  nearest_.clear();
  texts_.clear();
  values_.clear();
  order_ = Order::none;
  reported_ = 0;
  next_report_ = request_.on_growth != nullptr ? hits_per_report : SIZE_MAX;
}

void Collector::release() {
  if (std::max(nearest_.capacity(), spare_.capacity()) <= 4 * hits_per_report) return;
  nearest_ = std::vector<Neighbour>();
  spare_ = std::vector<Neighbour>();
  texts_ = std::vector<std::string>();
  values_ = std::vector<double>();
  keys_ = std::vector<std::uint64_t>();
}

void Collector::report_growth() {
  if (!has_grown()) return;
  const std::size_t gained = nearest_.size() - std::exchange(reported_, nearest_.size());
  next_report_ = reported_ + hits_per_report;
  (*request_.on_growth)(*this, gained);
}

void Collector::measure(std::span<const storage::Bytes> items, double* distances) const {
  in_box_ ? box_.to(items, distances) : distance_.to(items, distances);
}

double Collector::measure(storage::Bytes item) const {
  double distance = 0;
  measure({&item, 1}, &distance);
  return distance;
}

bool Collector::offer(storage::Row row, storage::Bytes item) {
  ++distances_;
  return keep(row, item, measure(item));
}

void Collector::take_offers() {
  distances_ += offers_.count;
  measure({offers_.items.data(), offers_.count}, measured_.data());
  if (has_texts_ || in_box_ || request_.count_only || left_out_) {
    for (std::size_t i = 0; i < offers_.count; ++i)
      keep(offers_.rows[i], offers_.items[i], measured_[i]);
    return;
  }
  std::size_t size = nearest_.size();
  nearest_.resize(size + offers_.count);
  for (std::size_t i = 0; i < offers_.count; ++i) {
    nearest_[size] = {measured_[i],
                      storage::from_big_endian<std::uint64_t>(key_in(offers_.items[i])),
                      offers_.rows[i], 0};
    size += measured_[i] <= bound_ ? 1 : 0;
  }
  nearest_.resize(size);
  order_ = Order::none;
  // Sorting takes as long as there are hits, so it waits until enough of them are to go.
  if (size >= request_.k && (bound_ == request_.radius || size - request_.k > request_.k / 2))
    sorted();
}

bool Collector::is_nearer(const Neighbour& a, const Neighbour& b) const {
  if (a.distance != b.distance) return a.distance < b.distance;
  return has_texts_ ? text_of(a) < text_of(b) : a.number < b.number;
}

bool Collector::keep(storage::Row row, storage::Bytes item, double distance) {
  if (!(distance <= bound_) || row == left_out_) return false;
  if (request_.count_only) {
    ++count_;
    return false;
  }
  Neighbour hit{distance, 0, row, static_cast<std::uint32_t>(nearest_.size())};
  if (has_texts_) {
    // Once there are k, each takes the place that the last to go has left.
    if (texts_.size() > nearest_.size()) hit.place = free_place_;
    if (hit.place == texts_.size()) texts_.emplace_back();
    texts_[hit.place] = key_in(item);
  } else {
    hit.number = storage::from_big_endian<std::uint64_t>(key_in(item));
  }
  if (in_box_) {
    values_.resize(values_.size() + meta_->dimensions);
    metric::widen({item.data(), meta_->value_type, meta_->dimensions},
                  &values_[values_.size() - meta_->dimensions]);
  }
  nearest_.push_back(hit);
  if (nearest_.size() < request_.k) {
    order_ = Order::none;
    return false;
  }

  const auto nearer = [this](const Neighbour& a, const Neighbour& b) { return is_nearer(a, b); };
  if (std::exchange(order_, Order::heap) == Order::heap) {
    std::ranges::push_heap(nearest_, nearer);
  } else {
    std::ranges::make_heap(nearest_, nearer);
  }
  if (nearest_.size() > request_.k) {
    std::ranges::pop_heap(nearest_, nearer);
    free_place_ = nearest_.back().place;
    nearest_.pop_back();
  }
  const double before = std::exchange(bound_, nearest_.front().distance);
  return bound_ < before;
}

std::span<const Neighbour> Collector::sorted() {
  if (std::exchange(order_, Order::sorted) == Order::sorted) return nearest_;
  const std::size_t count = nearest_.size();
  if (count > 1) sort();
  if (count >= request_.k) {
    nearest_.resize(request_.k);
    bound_ = nearest_.back().distance;
  }
  return nearest_;
}

void Collector::sort() {
  const std::size_t count = nearest_.size();
  spare_.resize(count);
  if (count <= Offers::most && !has_texts_) {
    for (std::size_t i = 0; i < count; ++i) {
      measured_[i] = nearest_[i].distance;
      numbers_[i] = nearest_[i].number;
    }
    std::array<std::int64_t, Offers::most> ranks;  // NOLINT(*-member-init)
    kernels_->rank_pairs(measured_.data(), numbers_.data(), count, ranks.data());
    for (std::size_t i = 0; i < count; ++i) spare_[ranks[i]] = nearest_[i];
  } else {
    keys_.resize(count);
    for (std::size_t i = 0; i < count; ++i) {
      keys_[i] = in_box_ ? nearest_[i].number : storage::ordered_bits(nearest_[i].distance);
    }
    storage::find_order(
        keys_, [&](std::size_t a, std::size_t b) { return is_nearer(nearest_[a], nearest_[b]); });
    for (std::size_t i = 0; i < count; ++i) spare_[i] = nearest_[keys_[i]];
  }
  nearest_.swap(spare_);
}

}  // namespace nearstone::query
