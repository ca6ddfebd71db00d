#include "storage/pages.h"

#include <pages_generated.h>

#include <algorithm>

#include "storage/flat.h"
#include "storage/posting_pages.h"
#include "storage/table_pages.h"
#include "storage/tree_pages.h"

namespace nearstone::storage {
namespace {

// A builder fills its buffer from the end, so what is to end the page goes first.
auto put_at_end(FlatBufferBuilder& builder, std::span<const std::uint8_t> bytes) {
  builder.ForceVectorAlignment(bytes.size(), 1, 16);
  return put(builder, bytes);
}

// What comes before the entries of a refinement page, which ends with their length. Since that is a
// multiple of 8, no padding depends on it.
std::size_t refinement_header() {
  static const std::size_t bytes = encode(RefinementPage{}).size();
  return bytes;
}

bool entries_end(Bytes page) {
  const auto entries = view(flatbuffers::GetRoot<stored::RefinementPage>(page.data())->entries());
  return entries.size() > refinement_bytes(0, 0) &&
         bytes_of(entries.data(), entries.size()).end() == page.end();
}

bool is_sound_node(Bytes bytes, const Meta& meta) {
  if (!verifies<stored::NodePage>(bytes)) return false;
  const NodePage page = view_node(bytes.data());
  const std::uint64_t limit = meta.size(page.level == 0 ? Column::buckets : Column::nodes).pages;
  const std::size_t count = page.children.size();
  const auto squares = view(flatbuffers::GetRoot<stored::NodePage>(bytes.data())->squares());
  return count >= 1 && count <= max_page_entries && page.offsets.size() == count &&
         page.gains.size() == count && squares.size() == count &&
         page.centre.size() == meta.padded_dimensions &&
         page.codes.size() == code_bytes(count, meta.padded_dimensions) &&
         std::all_of(page.children.begin(), page.children.end(),
                     [&](std::uint32_t child) { return child < limit; });
}

bool is_sound_bucket(Bytes bytes, const Meta& meta) {
  if (!verifies<stored::BucketPage>(bytes)) return false;
  const BucketPage page = view_bucket(bytes.data());
  const auto listed = view(flatbuffers::GetRoot<stored::BucketPage>(bytes.data())->rows());
  return page.count >= 1 && page.count <= max_page_entries &&
         are_sound(page.rows, listed, page.count, meta.rows) &&
         page.centre.size() == meta.padded_dimensions &&
         page.offsets.size() == padded_factors(page.count) &&
         page.gains.size() == page.offsets.size() &&
         page.sketches.size() == sketch_bytes(page.count, meta.padded_dimensions);
}

}  // namespace

std::string encode(const RefinementPage& page) {
  FlatBufferBuilder builder(page.entries.size() + 64);
  return finish(builder, stored::CreateRefinementPage(builder, put(builder, page.entries)));
}

std::string encode(const NodePage& page) {
  FlatBufferBuilder builder(2 * page.codes.size());
  const auto codes = put_at_end(builder, page.codes);
  const auto squares = builder.CreateVector(page.squares, page.children.size());
  const auto gains = put(builder, page.gains);
  const auto offsets = put(builder, page.offsets);
  const auto children = put(builder, page.children);
  const auto centre = put(builder, page.centre);
  return finish(builder, stored::CreateNodePage(builder, page.level, centre, children, offsets,
                                                gains, codes, squares, page.radius, page.changes));
}

std::string encode(const BucketPage& page) {
  FlatBufferBuilder builder(2 * page.sketches.size());
  const auto sketches = put_at_end(builder, page.sketches);
  const auto rows = put(builder, page.rows, page.count);
  const auto gains = put(builder, page.gains);
  const auto offsets = put(builder, page.offsets);
  const auto centre = put(builder, page.centre);
  return finish(builder, stored::CreateBucketPage(builder, page.rows.first, page.count,
                                                  page.all_equal, centre, offsets, gains, sketches,
                                                  rows, page.radius, page.changes));
}

bool is_sound(Column column, Bytes page, const Meta& meta) {
  if (column == Column::postings) return is_sound_posting_page(page);
  if (is_vacant(page)) return !meta.has_tables() || column == Column::items;
  switch (column) {
    case Column::places:
    case Column::links: return page.size() == list_page_bytes;
    case Column::leaves: return is_sound_leaf(page, meta);
    case Column::nodes:
      return meta.kind == Kind::kdtree ? is_sound_subtree(page, meta) : is_sound_node(page, meta);
    case Column::chains: return is_sound_table_page(page, meta);
    case Column::buckets:
      return meta.has_tables() ? is_sound_table_page(page, meta) : is_sound_bucket(page, meta);
    case Column::refinements:
      return verifies<stored::RefinementPage>(page) && entries_end(page) &&
             page.size() > refined_bytes(meta.tables);
    default:
      if (!is_document(meta.value_type)) return page.size() >= meta.value_bytes();
      return page.size() >= sizeof(DocumentSize) &&
             page.size() - sizeof(DocumentSize) >= load<DocumentSize>(page.data());
  }
}

std::size_t refinement_page_bytes(std::size_t count, std::size_t padded_dimensions) {
  return refinement_header() + refinement_bytes(count, padded_dimensions);
}

std::vector<Splice> splice_refinements(std::size_t count, std::size_t kept,
                                       std::span<const Splice> replaced, Bytes added,
                                       std::size_t padded_dimensions) {
  const std::size_t header = refinement_header();
  const std::size_t stride = refinement_stride(padded_dimensions);
  const flatbuffers::uoffset_t length = refinement_bytes(kept, padded_dimensions) + added.size();
  std::vector<Splice> splices{
      {header - sizeof length, sizeof length, std::string(bytes_of(&length, 1))}};
  for (const auto& [offset, dropped, bytes] : replaced)
    splices.push_back({header + offset, dropped, bytes});
  splices.push_back({header + kept * stride, (count - kept) * stride, std::string(added)});
  return splices;
}

NodePage view_node(const char* page) {
  const auto* node = flatbuffers::GetRoot<stored::NodePage>(page);
  return {
      node->level(),       view(node->centre()), view(node->children()),    view(node->offsets()),
      view(node->gains()), view(node->codes()),  start_of(node->squares()), node->radius(),
      node->changes()};
}

BucketPage view_bucket(const char* page) {
  const auto* bucket = flatbuffers::GetRoot<stored::BucketPage>(page);
  return {{bucket->first_row(), start_of(bucket->rows())},
          bucket->count(),
          bucket->all_equal(),
          view(bucket->centre()),
          view(bucket->offsets()),
          view(bucket->gains()),
          view(bucket->sketches()),
          bucket->radius(),
          bucket->changes()};
}

}  // namespace nearstone::storage
