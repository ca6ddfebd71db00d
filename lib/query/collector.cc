#include "lib/query/collector.h"

#include <algorithm>

#include "lib/metric/elements.h"
#include "storage/budget.h"
#include "storage/order.h"

namespace nearstone::query {
namespace {

constexpr std::size_t bytes_per_report = 128 * storage::kib;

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
      hits_per_report_{bytes_per_report / neighbour_memory(meta) + 1,
                       bytes_per_report / neighbour_memory(meta, true) + 1},
      converter_(meta),
      maker_(meta.metric, meta.shingle),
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
    if (is_document(query_.type) && !batch.is_hashed) {
      const storage::Bytes set = maker_.make(query_);
      query_ = {set.data(), query_.type, set.size()};
    }
    distance_.start(query_);
    if (!batch.radii.empty()) request_.radius = batch.radii[query];
  }
  left_out_ = batch.left_out_of(query);
  bound_ = request_.radius;
  only_later_rows_ = batch.only_later_rows;
  distances_ = count_ = 0;
  clear();
  was_cleared_ = is_deferred_ = false;
}

void Collector::clear() {
  nearest_.clear();
  texts_.clear();
  values_.clear();
  order_ = Order::none;
  reported_ = 0;
  next_report_ = request_.on_growth != nullptr ? hits_per_report() : request_.enough;
  was_cleared_ = true;
}

void Collector::release() {
  maker_.release();
  if (std::max(nearest_.capacity(), spare_.capacity()) <= 4 * hits_per_report()) return;
  nearest_ = std::vector<Neighbour>();
  spare_ = std::vector<Neighbour>();
  texts_ = std::vector<std::string>();
  values_ = std::vector<double>();
  long_order_ = std::vector<std::uint64_t>();
}

void Collector::report_growth() {
  if (!has_grown() || request_.on_growth == nullptr) return;
  const std::size_t gained = nearest_.size() - std::exchange(reported_, nearest_.size());
  next_report_ = reported_ + hits_per_report();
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
  if (has_texts_ || request_.count_only || left_out_) {
    for (std::size_t i = 0; i < offers_.count; ++i)
      keep(offers_.rows[i], offers_.items[i], measured_[i]);
    return;
  }
  const std::size_t before = nearest_.size();
  nearest_.resize(before + offers_.count);
  // In locals, since the compiler cannot tell that the stores leave the members alone.
  Neighbour* const hits = nearest_.data();
  const double bound = bound_;
  std::size_t size = before;
  for (std::size_t i = 0, count = offers_.count, skip = value_bytes_; i < count; ++i) {
    const storage::Bytes item = offers_.items[i];
    hits[size] = {measured_[i],
                  storage::from_big_endian<std::uint64_t>({item.data() + skip, item.size() - skip}),
                  offers_.rows[i], static_cast<std::uint32_t>(size)};
    offers_.items[size - before] = item;
    size += measured_[i] <= bound ? 1 : 0;
  }
  nearest_.resize(size);
  if (in_box_) keep_values({offers_.items.data(), size - before});
  order_ = Order::none;
  // Sorting takes as long as there are hits, so it waits until enough of them are to go.
  if (size >= request_.k && (bound_ == request_.radius || size - request_.k > request_.k / 2))
    sorted();
}

void Collector::keep_values(std::span<const storage::Bytes> items) {
  const std::size_t before = values_.size();
  values_.resize(before + items.size() * meta_->dimensions);
  metric::visit_type(meta_->value_type, [&]<class Value>(Value /*zero*/) {
    metric::visit_dimensions(meta_->dimensions, [&](auto dimensions) {
      for (double* out = values_.data() + before; const storage::Bytes item : items) {
        for (std::size_t d = 0; d < dimensions; ++d)
          *out++ = metric::element<Value>(item.data(), d);
      }
    });
  });
}

bool Collector::is_nearer(const Neighbour& a, const Neighbour& b) const {
  if (a.distance != b.distance) return a.distance < b.distance;
  return has_texts_ ? text_of(a) < text_of(b) : a.number < b.number;
}

bool Collector::keep(storage::Row row, storage::Bytes item, double distance) {
  if (!(distance <= bound_) || skips(row)) return false;
  if (request_.count_only) {
    ++count_;
    return false;
  }
  Neighbour hit{distance, 0, row, static_cast<std::uint32_t>(nearest_.size())};
  if (has_texts_) {
    // Once there are k, each takes the place that the last to go has left.
    if (texts_.size() > nearest_.size()) hit.place = free_place_;
    if (hit.place == texts_.size()) texts_.emplace_back();
    texts_[hit.place] = meta_->key_in(item);
  } else {
    hit.number = storage::from_big_endian<std::uint64_t>(meta_->key_in(item));
  }
  if (in_box_) keep_values({&item, 1});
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
  const auto arrange = [&, hits = nearest_.data()](auto order, auto sort_numbers) {
    const auto nearer = [&](std::size_t a, std::size_t b) { return is_nearer(hits[a], hits[b]); };
    const auto id_of = [=](std::size_t i) { return hits[i].number; };
    const auto distance_of = [=](std::size_t i) { return storage::ordered_bits(hits[i].distance); };
    if (in_box_) {
      storage::find_order(order, storage::spread_out(count, id_of), sort_numbers, nearer);
    } else if (meta_->metric == Metric::hamming) {
      // Most distances tie, so the key goes on with the id.
      const int bits = static_cast<int>(std::bit_width(meta_->dimensions));
      const auto key_of = [=, spread_id = storage::spread_out(count, id_of)](std::size_t i) {
        return static_cast<std::uint64_t>(hits[i].distance) << (64 - bits) | spread_id(i) >> bits;
      };
      storage::find_order(order, key_of, sort_numbers, nearer);
    } else {
      storage::find_order(order, distance_of, sort_numbers, nearer);
    }
    std::ranges::transform(order, spare_.begin(), [=](std::size_t i) { return hits[i]; });
  };
  if (count <= simd::short_sort) {
    arrange(std::span(short_order_).first(count),
            [&](auto order) { kernels_->sort_short(order.data(), count); });
  } else {
    long_order_.resize(count);
    arrange(std::span(long_order_), storage::sort_many);
  }
  nearest_.swap(spare_);
}

}  // namespace nearstone::query
