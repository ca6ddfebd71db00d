#include "lib/query/dump.h"

#include <fmt/format.h>

#include <ostream>

#include "lib/attributes/reading.h"
#include "lib/metric/values.h"
#include "lib/query/ids.h"
#include "lib/sets/hashed_set.h"
#include "storage/folder.h"
#include "storage/id_table.h"
#include "storage/table_pages.h"
#include "storage/tree_pages.h"

namespace nearstone::query {
namespace {

using storage::Bytes;
using storage::Column;

std::string describe_values(const storage::Meta& meta, std::span<const double> values) {
  if (meta.value_type == ValueType::float64) return fmt::format("{}", fmt::join(values, ","));
  return fmt::format("{}", fmt::join(std::vector<float>(values.begin(), values.end()), ","));
}

std::string describe_numbers(storage::Rows numbers, std::size_t count) {
  if (numbers.listed == nullptr) return fmt::format("{}-{}", numbers[0], numbers[count - 1]);
  return fmt::format("{}", fmt::join(std::span(numbers.listed, count), " "));
}

std::string describe_item(const storage::Meta& meta, Bytes item) {
  const Id id = id_of(meta.key_in(item), meta.id_type);
  // Escaped, so that no id can pass for a line of the dump or drive a terminal.
  const std::string name =
      id.type() == IdType::string ? fmt::format("{:?}", id.text()) : id.to_string();
  const Vector value = meta.value_in(item);
  if (is_document(value.type))
    return fmt::format("{}={} tokens", name, sets::HashedSet(value.bytes(), meta.metric).size());
  std::vector<double> values;
  metric::widen(value, values);
  return fmt::format("{}=({})", name, describe_values(meta, values));
}

std::string describe_table_page(const storage::Meta& meta, Column column, std::uint32_t number,
                                Bytes bytes) {
  const storage::TablePage page = storage::view_table_page(bytes.data());
  std::string text = column == Column::chains
                         ? fmt::format("chained {}:", number)
                         : fmt::format("table {} head {}:", number / meta.tables.heads,
                                       number % meta.tables.heads);
  if (!page.fences.empty()) text += " chained " + describe_numbers(page.chain, page.fences.size());
  for (std::size_t i = 0; i < page.keys.size(); ++i) {
    text += fmt::format(
        "\n  {:016x}: rows {}", page.keys[i],
        fmt::join(page.rows.subspan(page.starts[i], page.starts[i + 1] - page.starts[i]), " "));
  }
  return text + "\n";
}

std::string describe_subtree(const storage::Meta& meta, std::uint32_t number, Bytes page) {
  const storage::SubtreePage subtree = storage::view_subtree(page.data());
  constexpr std::array kinds{"node", "subtree", "leaf"};
  std::string text = fmt::format("subtree {}:\n", number);
  std::vector<double> low(meta.dimensions);
  std::vector<double> high(meta.dimensions);
  for (std::size_t i = 0; i < subtree.nodes * storage::node_width; ++i) {
    if (subtree.counts[i] == 0) continue;
    const std::size_t node = i / storage::node_width;
    for (std::size_t d = 0; d < meta.dimensions; ++d) {
      const std::size_t at =
          (node * meta.dimensions + d) * storage::box_stride + i % storage::node_width;
      low[d] = subtree.extents[at];
      high[d] = subtree.extents[at + storage::node_width];
    }
    text += fmt::format("  node {}: {} {} count={} from ({}) to ({})\n", node,
                        kinds.at(subtree.children[i].kind()), subtree.children[i].number(),
                        subtree.counts[i], describe_values(meta, low), describe_values(meta, high));
  }
  return text;
}

std::string describe_leaf(const storage::Meta& meta, std::uint32_t number, Bytes page) {
  const storage::LeafPage leaf = storage::view_leaf(page.data());
  std::string text = fmt::format("leaf {}:\n", number);
  for (std::size_t i = 0; i < leaf.items.count; ++i) {
    text += fmt::format("  row {}: {}\n", leaf.rows[i], describe_item(meta, leaf.items[i]));
  }
  return text;
}

std::string describe(const storage::Meta& meta, Column column, std::uint32_t number, Bytes page) {
  if (column >= Column::places) return {};  // They repeat what others say.
  if (column == Column::leaves) return describe_leaf(meta, number, page);
  if (meta.kind == Kind::kdtree) return describe_subtree(meta, number, page);
  if (meta.has_tables() && column == Column::refinements)
    return fmt::format("refinements {}: from row {}\n", number, number * storage::refined_rows);
  if (meta.has_tables() && column != Column::items)
    return describe_table_page(meta, column, number, page);
  if (column == Column::nodes) {
    const storage::NodePage node = storage::view_node(page.data());
    return fmt::format("node {}: {} {}\n", number, node.level == 0 ? "buckets" : "nodes",
                       fmt::join(node.children, " "));
  }
  if (column == Column::buckets) {
    const storage::BucketPage bucket = storage::view_bucket(page.data());
    return fmt::format("bucket {}: rows {}\n", number, describe_numbers(bucket.rows, bucket.count));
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
                     name_of(meta.kind),
                     meta.kind == Kind::lsh ? name_of(meta.family) : name_of(meta.split_rule),
                     storage::format_version,
                     meta.metric == Metric::minkowski ? fmt::format("minkowski p={}", meta.p)
                                                      : std::string(name_of(meta.metric)),
                     name_of(meta.value_type), meta.dimensions, name_of(meta.id_type), meta.count);
  if (meta.value_type == ValueType::text) out << fmt::format("shingle={}\n", name_of(meta.shingle));
  if (meta.has_tables())
    out << fmt::format("tables={} hashes={}\n", meta.tables.count, meta.tables.hashes);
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
  for (const storage::Field& field : meta.schema->fields)
    out << fmt::format("attribute {:?}: {}\n", field.name, name_of(field.type));
  sound &= survives(out, "attributes", [&] {
    attributes::RecordReader records(store.database(), *meta.schema);
    for (std::uint32_t row = 0; !meta.schema->fields.empty() && row < meta.rows && out; ++row) {
      const Bytes record = records.at(storage::Row{row});
      if (!record.empty())
        out << fmt::format("attributes of row {}: ", row)
            << attributes::select_all(record, *meta.schema) << '\n';
    }
  });
  sound &= survives(out, "originals", [&] {
    std::uint64_t count = 0;
    store.database().scan(Column::originals, {},
                          [&](Bytes /*key*/, Bytes /*original*/) { return ++count > 0; });
    if (count != (is_document(meta.value_type) ? meta.count : 0))
      store.database().throw_damaged("it has not one original a document");
  });
  return survives(out, "ids",
                  [&] {
                    std::uint64_t count = 0;
                    storage::for_each_id(store.database(),
                                         [&](Bytes /*key*/, storage::Row /*row*/) { ++count; });
                    if (count != meta.count)
                      store.database().throw_damaged("it has not one id an item");
                  }) &&
         sound;
}

}  // namespace nearstone::query
