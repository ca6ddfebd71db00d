// Finds the centres that lie nearest to a point, which is where an item or a bucket is filed.
#pragma once

#include <vector>

#include "lib/lsh/router.h"

namespace nearstone::lsh {

// The index has items. Points are rotated.
class Filer {
 public:
  explicit Filer(const storage::Meta& meta);

  // Valid until the next call.
  std::span<const float> point_of(const void* value);

  std::uint32_t nearest_bucket(storage::PageReader& reader, std::span<const float> point);
  // By the router's estimates alone.
  std::vector<std::uint32_t> buckets_around(storage::PageReader& reader,
                                            std::span<const float> point, std::size_t count);
  // Among those that name buckets.
  std::uint32_t nearest_node(storage::PageReader& reader, std::span<const float> point);

 private:
  void start(std::span<const float> point);
  std::span<const Stop> look_ahead(storage::PageReader& reader, std::size_t level,
                                   std::size_t count);

  Space space_;
  QueryPoint query_;
  Router router_;
  std::vector<float> point_;
  std::vector<std::int8_t> bytes_;
};

}  // namespace nearstone::lsh
