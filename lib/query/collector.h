// Holds one query's answer so far, and gives back the bound that prunes the rest.
#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "lib/metric/box.h"
#include "lib/metric/exact.h"
#include "lib/metric/values.h"
#include "lib/query/batch.h"
#include "lib/sets/hashed_set.h"

namespace nearstone::query {

struct Neighbour {
  double distance;
  std::uint64_t number;  // The id, unless that is a string.
  storage::Row row;
  std::uint32_t place;  // Of its string id, or its value in a box, among those of the collector.
};

// The most that one takes with all that goes with it, from its collector to the caller.
std::size_t neighbour_memory(const storage::Meta& meta, bool in_box = false);

// Items that are measured together.
struct Offers {
  static constexpr std::size_t most = 64;
  std::size_t count = 0;
  std::array<storage::Bytes, most> items;
  std::array<storage::Row, most> rows;
};

// An item is a value and then its id's key, as keys.h describes.
class Collector {
 public:
  explicit Collector(const storage::Meta& meta);

  // The batch has been checked.
  void start(const Batch& batch, std::size_t query, const Request& request);

  [[nodiscard]] const Request& request() const { return request_; }
  // Of metric::query_type(), or a hashed set. A box has none.
  [[nodiscard]] Vector query() const { return query_; }
  [[nodiscard]] std::span<const double> wide_query() const { return distance_.query(); }
  [[nodiscard]] const metric::Box* box() const { return in_box_ ? &box_ : nullptr; }
  [[nodiscard]] std::optional<storage::Row> left_out() const { return left_out_; }
  [[nodiscard]] bool skips(storage::Row row) const {
    if (request_.matches != nullptr && !request_.matches->contains(number_of(row))) return true;
    return only_later_rows_ ? row <= left_out_ : row == left_out_;
  }
  // No item beyond this distance can be a hit.
  [[nodiscard]] double bound() const { return bound_; }
  void lower_bound_to(double distance) { bound_ = std::min(bound_, distance); }
  [[nodiscard]] std::size_t missing() const { return request_.k - nearest_.size(); }
  [[nodiscard]] std::uint64_t distances() const { return distances_; }

  // Measures an item. True if that changed the bound.
  bool offer(storage::Row row, storage::Bytes item);
  // Faster for many, but lowers the bound later: fill in the offers, and have them taken. A search
  // uses one way or the other.
  Offers& offers() { return offers_; }
  void take_offers();

  // The two steps of offer(), for threads that share a collector: only keep() changes it.
  [[nodiscard]] double measure(storage::Bytes item) const;
  bool keep(storage::Row row, storage::Bytes item, double distance);

  // Whether no further item could improve the answer as it was asked for.
  [[nodiscard]] bool is_settled() const {
    return nearest_.size() >= request_.enough ||
           (bound_ == 0 && missing() == 0 && request_.takes_any_tie);
  }
  // Asks that the query be begun again, and compared with every item. False if hits have left.
  bool defer() { return is_deferred_ = !was_cleared_; }
  [[nodiscard]] bool is_deferred() const { return is_deferred_; }

  // Of hits that are only counted.
  void add_count(std::uint64_t hits) { count_ += hits; }
  [[nodiscard]] std::uint64_t count() const { return count_; }

  // If so, a search ends its turn for report_growth(), which calls the request's `on_growth`.
  [[nodiscard]] bool has_grown() const { return nearest_.size() >= next_report_; }
  void report_growth();
  [[nodiscard]] std::size_t hits_per_report() const { return hits_per_report_[in_box_ ? 1 : 0]; }
  // The hits that were reported.
  [[nodiscard]] std::size_t reported() const { return reported_; }
  // Forgets the hits, but not the bound.
  void clear();
  // A collector is used again, and must not keep the memory of one vast answer.
  void release();

  // Nearest first, equal distances by id.
  std::span<const Neighbour> sorted();
  [[nodiscard]] const std::string& text_of(const Neighbour& hit) const { return texts_[hit.place]; }
  [[nodiscard]] Id id_of(const Neighbour& hit) const {
    return has_texts_ ? Id(text_of(hit)) : Id(hit.number);
  }
  [[nodiscard]] std::string key_of(const Neighbour& hit) const {
    return has_texts_ ? text_of(hit) : std::string(storage::BigEndian(hit.number).bytes());
  }
  [[nodiscard]] std::span<const double> value_of(const Neighbour& hit) const {
    return std::span(values_).subspan(hit.place * meta_->dimensions, meta_->dimensions);
  }

 private:
  enum class Order : std::uint8_t { none, heap, sorted };  // A heap has the farthest on top.

  [[nodiscard]] bool is_nearer(const Neighbour& a, const Neighbour& b) const;
  void measure(std::span<const storage::Bytes> items, double* distances) const;
  void keep_values(std::span<const storage::Bytes> items);
  void sort();

  const storage::Meta* meta_;
  const simd::Kernels* kernels_;
  std::size_t value_bytes_;
  bool has_texts_;
  std::array<std::size_t, 2> hits_per_report_;  // Of a search, and of a box.
  metric::Converter converter_;
  sets::SetMaker maker_;
  metric::ExactDistance distance_;
  metric::Box box_;

  Request request_;
  Vector query_{nullptr, ValueType::float32, 0};
  bool in_box_ = false;
  std::optional<storage::Row> left_out_;
  bool only_later_rows_ = false;
  bool was_cleared_ = false;
  bool is_deferred_ = false;
  double bound_ = 0;
  std::uint64_t distances_ = 0;
  std::uint64_t count_ = 0;
  std::size_t reported_ = 0;
  std::size_t next_report_ = 0;

  Order order_ = Order::none;
  std::vector<Neighbour> nearest_;
  std::vector<std::string> texts_;
  std::uint32_t free_place_ = 0;
  std::vector<double> values_;

  Offers offers_{};
  std::array<double, Offers::most> measured_{};
  std::array<std::uint32_t, simd::short_sort> short_order_{};
  std::vector<std::uint64_t> long_order_;
  std::vector<Neighbour> spare_;
};

}  // namespace nearstone::query
