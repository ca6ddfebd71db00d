// A page that passes as sound has all that its view promises. The input is a byte for the specimen,
// one for the column, and the page.

#include "storage/pages.h"

#include "storage/posting_pages.h"
#include "storage/table_pages.h"
#include "storage/tree_pages.h"
#include "tests/fuzz/specimens.h"
#include "tests/fuzz/target.h"

namespace nearstone::fuzz {
namespace {

using namespace storage;

void check_below(Rows numbers, std::size_t count, std::uint64_t end) {
  for (std::size_t i = 0; i < count; ++i) require(numbers[i] < end);
}

void check_item(Bytes item, const Meta& index) {
  touch(index.value_in(item).bytes());
  touch(index.key_in(item));
}

void check(const NodePage& page, const Meta& index) {
  const std::size_t count = page.children.size();
  check_below({0, page.children.data()}, count,
              index.size(page.level == 0 ? Column::buckets : Column::nodes).pages);
  touch(page.centre.data(), index.padded_dimensions);
  for (const float* factors : {page.offsets.data(), page.gains.data(), page.squares})
    touch(factors, count);
  touch(page.codes.data(), code_bytes(count, index.padded_dimensions));
}

void check(const BucketPage& page, const Meta& index) {
  check_below(page.rows, page.count, index.rows);
  touch(page.centre.data(), index.padded_dimensions);
  touch(page.offsets.data(), padded_factors(page.count));
  touch(page.gains.data(), padded_factors(page.count));
  touch(page.sketches.data(), sketch_bytes(page.count, index.padded_dimensions));
}

void check(const TablePage& page, const Meta& index) {
  const std::size_t count = page.rows.size();
  touch(page.keys);
  touch(page.fences);
  for (std::size_t key = 0; key < page.keys.size(); ++key)
    require(page.starts[key] <= page.starts[key + 1] && page.starts[key + 1] <= count);
  check_below({0, page.rows.data()}, count, index.rows);
  check_below(page.chain, page.fences.size(), index.size(Column::chains).pages);
  if (is_document(index.value_type)) touch(page.sizes, count);
  touch(page.sketches, count * index.tables.sketch_words);
}

template <class Page>
void check_boxes(const Page& page, std::size_t nodes, const Meta& index) {
  touch(page.origin, index.point_dimensions());
  touch(page.boxes, nodes * box_stride * index.point_dimensions());
  touch(page.extents, nodes * box_stride * index.dimensions);
}

void check(const SubtreePage& page, const Meta& index) {
  check_boxes(page, page.nodes, index);
  touch(page.all_equal, page.nodes);
  touch(page.depths, page.nodes * node_width);
  if (page.hulls != nullptr) touch(page.hulls, page.nodes * box_stride * index.point_dimensions());
  for (std::size_t i = 0; i < page.nodes * node_width; ++i) {
    if (page.counts[i] == 0) continue;
    const std::uint32_t number = page.children[i].number();
    switch (page.children[i].kind()) {
      case Child::node: require(number > i / node_width && number < page.nodes); break;
      case Child::subtree: require(number < index.size(Column::nodes).pages); break;
      case Child::leaf: require(number < index.size(Column::leaves).pages); break;
      default: require(false);
    }
  }
}

void check(const LeafPage& page, const Meta& index) {
  const std::size_t count = page.items.count;
  check_boxes(page, 1, index);
  check_below(page.rows, count, index.rows);
  touch(page.points, round_up(count, node_width) * index.point_dimensions());
  for (std::size_t i = 0; i < count; ++i) check_item(page.items[i], index);
}

void check_refinements(Bytes page, const Meta& index) {
  if (index.has_tables())
    return touch(refinement_of(index.tables, page, 0), refined_bytes(index.tables));
  const std::size_t count = refinement_count(page, index.padded_dimensions);
  if (const std::uint8_t* entries = view_refinements(page, count, index.padded_dimensions))
    touch(entries, refinement_bytes(count, index.padded_dimensions));
}

void check_postings(Bytes bytes) {
  const PostingPage page = view_postings(bytes);
  const std::size_t keys = page.counts.size();
  std::vector<Posting> changes;
  for (std::size_t i = 0; i < keys; i += 1 + keys / 8) {
    require(page.lower_bound(0, page.key(i)) <= keys);
    const auto rows = page.rows_of(i, i + 1);
    for (const std::uint16_t row : rows) require(row < chunk_rows);
    if (!rows.empty()) changes = {{page.key(i), rows.back(), false}};
  }
  changes.push_back({to_posting_key(std::string(keys % max_posting_key_bytes + 1, '\xff')), 7});
  if (const auto edited = edit_postings(bytes, changes)) require(is_sound_posting_page(*edited));
}

void run(Bytes input) {
  const Meta& index = specimens()[take_byte(input) % specimens().size()].meta;
  const Column column = paged_columns.at(take_byte(input) % paged_columns.size());
  const Fenced copy(input);
  const Bytes page = copy.bytes();
  if (index.size(column).pages == 0 || !is_sound(column, page, index) || is_vacant(page)) return;
  switch (column) {
    case Column::nodes:
      return index.kind == Kind::kdtree ? check(view_subtree(page.data()), index)
                                        : check(view_node(page.data()), index);
    case Column::buckets:
    case Column::chains:
      return index.has_tables() ? check(view_table_page(page.data()), index)
                                : check(view_bucket(page.data()), index);
    case Column::refinements: return check_refinements(page, index);
    case Column::items: return check_item(page, index);
    case Column::leaves: return check(view_leaf(page.data()), index);
    case Column::postings: return check_postings(page);
    default: (void)entry_of(page, list_page_entries - 1);
  }
}

// The same FlatBuffer, 4 bytes further from its start, which chance would hardly make of it.
std::string shifted(Bytes page) {
  const std::uint32_t root = load<std::uint32_t>(page.data()) + 4;
  return std::string(bytes_of(&root, 1)).append(page);
}

// The first pages of each column, and the last.
Seeds seeds() {
  Seeds all;
  for (char number = 0; const Specimen& specimen : specimens()) {
    for (const Column column : paged_columns) {
      specimen.database.scan(column, {}, [&](Bytes key, Bytes page) {
        const auto place = from_big_endian<std::uint32_t>(key);
        const std::string start{number, static_cast<char>(column)};
        if (place < 8 || place + 1 == specimen.meta.size(column).pages)
          all.push_back(start + std::string(page));
        if (place == 0 && page.size() >= 4) all.push_back(start + shifted(page));
        return true;
      });
    }
    ++number;
  }
  return all;
}

}  // namespace

constexpr Target pages{"pages", seeds, run};

}  // namespace nearstone::fuzz
