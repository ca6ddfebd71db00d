#include "lib/query/dump.h"

#include <fmt/format.h>

#include <ostream>

#include "lib/metric/values.h"
#include "lib/query/ids.h"
#include "storage/folder.h"

namespace nearstone::query {
namespace {

using storage::Bytes;
using storage::Column;

std::string describe_item(const storage::Meta& meta, Bytes item) {
  std::vector<double> values;
  metric::widen({item.data(), meta.value_type, meta.dimensions}, values);
  const Id id = id_of(item.substr(meta.value_bytes()), meta.id_type);
  // Escaped, so that no id can pass for a line of the dump or drive a terminal.
  const std::string name =
      id.type() == IdType::string ? fmt::format("{:?}", id.text()) : id.to_string();
  return fmt::format("{}=({})", name,
                     fmt::join(std::vector<float>(values.begin(), values.end()), ","));
}

std::string describe(const storage::Meta& meta, Column column, std::uint32_t number, Bytes page) {
  if (column == Column::nodes) {
    const storage::NodePage node = storage::view_node(page.data());
    return fmt::format("node {}: {} {}\n", number, node.level == 0 ? "buckets" : "nodes",
                       fmt::join(node.children, " "));
  }
  if (column == Column::buckets) {
    const storage::BucketPage bucket = storage::view_bucket(page.data());
    const std::uint32_t first = number_of(bucket.first_row);
    return fmt::format("bucket {}: rows {}-{}\n", number, first, first + bucket.count - 1);
  }
  if (column == Column::refinements) {
    return fmt::format("refinements {}: {} entries\n", number,
                       storage::refinement_count(page, meta.padded_dimensions));
  }
  return fmt::format("row {}: {}\n", number, describe_item(meta, page));
}

// Runs `read`, and prints the damage that it meets.
template <class Read>
bool survives(std::ostream& out, const std::string& place, Read read) {
  try {
    read();
    return true;
  } catch (const Error& error) {
    if (error.code() != Errc::corrupt) throw;
    out << fmt::format("damaged {}: {:?}\n", place, error.what());
    return false;
  }
}

}  // namespace

bool dump(storage::PageStore& store, const storage::Meta& meta, std::ostream& out) {
  out << fmt::format("{} {} format={} metric={} type={} dimensions={} ids={} count={}\n",
                     name_of(meta.kind), name_of(meta.family), storage::format_version,
                     name_of(meta.metric), name_of(meta.value_type), meta.dimensions,
                     name_of(meta.id_type), meta.count());
  for (const auto& effort : storage::read_calibration(store.database())) {
    out << fmt::format("effort k={} recall={}: margin={:.3g} deviations={:.3g}\n", effort.k,
                       effort.recall, effort.margin, effort.deviations);
  }
  bool sound = true;
  for (const Column column : storage::paged_columns) {
    const std::uint64_t end = meta.size(column).pages;
    // After damage the scan starts again just past it.
    for (std::uint64_t next = 0; next < end && out; ++next) {
      sound &= survives(out, std::string(name_of(column)), [&] {
        store.scan(column, next, end, [&](std::uint32_t number, Bytes page) {
          out << describe(meta, column, number, page);
          next = number + 1;
        });
      });
    }
  }
  return survives(out, "ids",
                  [&] {
                    std::uint64_t count = 0;
                    store.database().scan(Column::ids, {},
                                          [&](Bytes, Bytes) { return ++count > 0; });
                    if (count != meta.count())
                      store.database().throw_damaged("it has not one id an item");
                  }) &&
         sound;
}

}  // namespace nearstone::query
