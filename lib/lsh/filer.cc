#include "lib/lsh/filer.h"

#include <limits>

namespace nearstone::lsh {
namespace {

// Only where centres are too close for the router to tell apart are more than two or three tried.
constexpr std::size_t most_tries = 16;

}  // namespace

Filer::Filer(const storage::Meta& meta)
    : space_(meta),
      query_(space_),
      router_(meta),
      point_(meta.padded_dimensions),
      bytes_(simd::rounded_bytes(meta.padded_dimensions)) {}

std::span<const float> Filer::point_of(const void* value) {
  space_.to_point(value, point_.data());
  space_.rotate(point_.data());
  return point_;
}

void Filer::start(std::span<const float> point) {
  query_.start_filing(point);
  router_.start(query_);
}

std::span<const Stop> Filer::look_ahead(storage::PageReader& reader, std::size_t level,
                                        std::size_t count) {
  const auto is_ready = [&] {
    const storage::PageReader::Turn turn(reader);
    return router_.look_ahead(reader, count, level);
  };
  while (!is_ready()) reader.fetch();
  return router_.upcoming(level);
}

std::uint32_t Filer::nearest_bucket(storage::PageReader& reader, std::span<const float> point) {
  start(point);
  Stop nearest{std::numeric_limits<float>::infinity(), look_ahead(reader, 0, 1)[0].page};
  for (std::size_t tried = 0; tried < most_tries; ++tried) {
    const std::span<const Stop> stops = look_ahead(reader, 0, tried + 1);
    if (tried == stops.size() || stops[tried].key >= nearest.key) break;
    const std::uint32_t number = stops[tried].page;
    reader.read_each(storage::Column::buckets, {&number, 1},
                     [&](std::size_t /*index*/, storage::Bytes page) {
                       const float* centre = storage::view_bucket(page.data()).centre.data();
                       const float squared = query_.frame(centre, bytes_.data()).base;
                       if (squared < nearest.key) nearest = {squared, number};
                     });
  }
  return nearest.page;
}

std::vector<std::uint32_t> Filer::buckets_around(storage::PageReader& reader,
                                                 std::span<const float> point, std::size_t count) {
  start(point);
  std::vector<std::uint32_t> buckets;
  for (const Stop& stop : look_ahead(reader, 0, count)) buckets.push_back(stop.page);
  return buckets;
}

std::uint32_t Filer::nearest_node(storage::PageReader& reader, std::span<const float> point) {
  start(point);
  const std::span<const Stop> stops = look_ahead(reader, 1, 1);
  return stops.empty() ? space_.meta().root : stops[0].page;
}

}  // namespace nearstone::lsh
