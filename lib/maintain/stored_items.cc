#include "lib/maintain/stored_items.h"

#include <fmt/core.h>

#include "lib/attributes/reading.h"
#include "storage/budget.h"
#include "storage/damage.h"
#include "storage/id_table.h"
#include "storage/pages.h"
#include "storage/tree_pages.h"

namespace nearstone::maintain {
namespace {

using storage::Bytes;
using storage::Column;
using storage::Row;
using Visitor = std::function<bool(const StoredItem&)>;

constexpr std::size_t documents_at_once = 256;
constexpr std::size_t most_faults = 20;
// Where nothing says how many pages there are, so many illegible ones in a row are the end.
constexpr std::uint64_t longest_gap = 1 << 16;

// Visits checked pages that are not vacant. `next` is past each by then.
bool read_pages(const storage::Database& database, const storage::Meta& meta, std::uint64_t& next,
                const std::function<bool(std::uint32_t, Bytes)>& visit) {
  const Column column = item_column(meta);
  bool goes_on = true;
  std::string aligned;
  aligned.reserve(storage::kib);
  database.scan(
      column, storage::BigEndian<std::uint32_t>(next).bytes(), [&](Bytes key, Bytes page) {
        if (column == Column::leaves) page = aligned = page;
        if (storage::from_big_endian<std::uint32_t>(key) != next || !is_sound(column, page, meta)) {
          database.throw_damaged(
              fmt::format("entry {} of \"{}\" is missing or malformed", next, name_of(column)));
        }
        const auto number = static_cast<std::uint32_t>(next++);
        return goes_on = storage::is_vacant(page) || visit(number, page);
      });
  return !goes_on;
}

// An item has the id, and its original the value.
bool read_documents(const storage::Database& database, const storage::Meta& meta,
                    std::uint64_t& next, const Visitor& visit) {
  for (bool has_more = true; has_more;) {
    std::vector<std::pair<std::uint32_t, std::string>> keys;
    std::uint64_t end = next;
    const auto fault = storage::damage_in([&] {
      has_more = read_pages(database, meta, end, [&](std::uint32_t row, Bytes item) {
        keys.emplace_back(row, meta.key_in(item));
        return keys.size() < documents_at_once;
      });
    });
    std::size_t done = 0;
    bool goes_on = true;
    if (!keys.empty()) {
      next = keys[0].first;
      database.scan(
          Column::originals, storage::BigEndian(keys[0].first).bytes(),
          [&](Bytes key, Bytes original) {
            const auto& [row, id] = keys[done];
            if (storage::from_big_endian<std::uint32_t>(key) != row) return false;
            goes_on = visit({Row{row}, id, {original.data(), meta.value_type, original.size()}});
            next = ++done < keys.size() ? keys[done].first : end;
            return goes_on && done < keys.size();
          });
    }
    if (!goes_on) return true;
    if (done < keys.size()) database.throw_damaged(fmt::format("row {} has no original", next));
    next = end;
    if (fault) database.throw_damaged(*fault);
  }
  return false;
}

}  // namespace

bool read_items(const storage::Database& database, const storage::Meta& meta, std::uint64_t& next,
                const Visitor& visit) {
  if (is_document(meta.value_type)) return read_documents(database, meta, next, visit);
  return read_pages(database, meta, next, [&](std::uint32_t number, Bytes page) {
    const auto visit_item = [&](std::uint32_t row, Bytes item) {
      return visit({Row{row}, meta.key_in(item), meta.value_in(item)});
    };
    if (meta.kind == Kind::lsh) return visit_item(number, page);
    const storage::LeafPage leaf = storage::view_leaf(page.data());
    bool goes_on = true;
    for (std::size_t i = 0; i < leaf.items.count; ++i)
      goes_on &= visit_item(leaf.rows[i], leaf.items[i]);
    return goes_on;
  });
}

Remains::Remains(std::filesystem::path generation, storage::Access access, std::size_t memory)
    : generation_(std::move(generation)),
      options_{.access = access, .cache_bytes = memory / 32},
      meta_(read_settings()),
      items_(open({item_column(meta_), Column::originals, Column::attributes})) {
  if (meta_.rows == storage::nowhere) meta_.schema = storage::read_spare_schema(items_);
}

storage::Database Remains::open(std::vector<Column> columns) const {
  storage::DatabaseOptions options = options_;
  options.columns = std::move(columns);
  return {generation_, options};
}

storage::Meta Remains::read_settings() {
  storage::Meta meta;
  storage::damage_in([&] {
    const storage::Database database = open({Column::meta});
    meta = storage::read_meta(database);
    count_ = meta.count;
    queries_ = storage::read_queries(database);
  });
  if (count_) return meta;
  meta = storage::read_spare_settings(open({Column::ids}));
  meta.rows = storage::nowhere;
  std::uint64_t ids = 0;
  if (for_each_id([&](Bytes /*key*/, Row /*row*/) { ++ids; })) count_ = ids;
  return meta;
}

std::vector<std::string> Remains::for_each_item(
    const std::function<void(const StoredItem&, Bytes)>& visit) const {
  const Column column = item_column(meta_);
  const std::uint64_t end = meta_.rows == storage::nowhere ? meta_.rows : meta_.size(column).pages;
  std::vector<std::string> faults;
  std::uint64_t gap = 0;
  attributes::RecordReader records(items_, *meta_.schema);
  bool lacks_attributes = false;
  for (std::uint64_t next = 0; next < end && (end < storage::nowhere || gap < longest_gap);
       ++next) {
    const std::uint64_t first = next;
    const auto fault = storage::damage_in([&] {
      read_items(items_, meta_, next, [&](const StoredItem& item) {
        Bytes record;
        const auto lack = storage::damage_in([&] { record = records.at(item.row, item.key); });
        if (!lack) visit(item, record);
        if (!std::exchange(lacks_attributes, lack.has_value()) && lack &&
            faults.size() < most_faults)
          faults.push_back(
              fmt::format("\"attributes\" from row {} on: {}", number_of(item.row), *lack));
        return true;
      });
    });
    if (!fault) break;
    gap = next == first ? gap + 1 : 0;
    if ((faults.empty() || gap == 0) && faults.size() < most_faults)
      faults.push_back(fmt::format("\"{}\" from entry {} on: {}", name_of(column), next, *fault));
  }
  return faults;
}

bool Remains::for_each_id(const std::function<void(Bytes, Row)>& visit) const {
  return !storage::damage_in([&] {
    storage::for_each_id(open({Column::ids, Column::new_ids}), visit);
  });
}

}  // namespace nearstone::maintain
