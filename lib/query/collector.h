// Holds one query's answer so far, and gives back the bound that prunes the rest.
#pragma once

#include <cstdint>
#include <limits>
#include <optional>
#include <span>
#include <vector>

#include "lib/metric/exact.h"
#include "storage/meta.h"

namespace nearstone::query {

// The k nearest items within the radius.
struct Request {
  [[nodiscard]] bool has_radius() const {
    return radius != std::numeric_limits<double>::infinity();
  }

  std::size_t k = std::numeric_limits<std::size_t>::max();
  double radius = std::numeric_limits<double>::infinity();
};

struct Neighbour {
  Hit hit;
  storage::Row row;
};

// The most that one takes, with its id.
inline std::size_t neighbour_memory(const storage::Meta& meta) {
  if (meta.id_type == IdType::uint64 || meta.count() == 0) return sizeof(Neighbour);
  return sizeof(Neighbour) + 96 + meta.size(storage::Column::items).largest - meta.value_bytes();
}

class Collector {
 public:
  explicit Collector(const storage::Meta& meta);

  // The query is float32, and has passed a Converter.
  void start(Vector query, const Request& request, std::optional<storage::Row> left_out = {});

  [[nodiscard]] const Request& request() const { return request_; }
  [[nodiscard]] std::optional<storage::Row> left_out() const { return left_out_; }
  // No item beyond this distance can be a hit.
  [[nodiscard]] double bound() const { return bound_; }
  [[nodiscard]] std::size_t missing() const { return request_.k - nearest_.size(); }
  [[nodiscard]] std::uint64_t distances() const { return distances_; }

  // Measures an entry of the "items" column. True if that changed the bound.
  bool offer(storage::Row row, storage::Bytes item);

  // The two steps of offer(), for threads that share a collector: only keep() changes it.
  [[nodiscard]] double measure(storage::Bytes item) const { return distance_.to(item.data()); }
  bool keep(storage::Row row, storage::Bytes item, double distance);

  // Nearest first, equal distances by id.
  std::span<const Neighbour> finish();
  std::vector<Hit> finish_hits();

 private:
  const storage::Meta* meta_;
  metric::ExactDistance distance_;
  Request request_;
  std::optional<storage::Row> left_out_;
  double bound_ = 0;
  std::uint64_t distances_ = 0;
  std::vector<Neighbour> nearest_;  // Once there are k, a heap with the farthest on top.
};

}  // namespace nearstone::query
