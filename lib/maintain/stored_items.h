// Reads the items of a generation as they were given, without anything that is derived from them.
#pragma once

#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "storage/meta.h"

namespace nearstone::maintain {

struct StoredItem {
  storage::Row row;
  storage::Bytes key;
  Vector value;  // Not aligned.
};

// Its pages are items, or leaves.
inline storage::Column item_column(const storage::Meta& meta) {
  return meta.kind == Kind::kdtree ? storage::Column::leaves : storage::Column::items;
}

// Goes on from the page `next` and moves that along, until `visit` returns false; it then ends the
// page. Returns whether there may be more.
bool read_items(const storage::Database& database, const storage::Meta& meta, std::uint64_t& next,
                const std::function<bool(const StoredItem&)>& visit);

// A generation that may be damaged, of which each part is opened apart from the others.
class Remains {
 public:
  // Throws unless the settings are legible and the items can be opened.
  Remains(std::filesystem::path generation, storage::Access access, std::size_t memory);

  [[nodiscard]] const storage::Meta& meta() const { return meta_; }
  [[nodiscard]] const std::string& queries() const { return queries_; }
  // How many there should be, if anything still says so.
  [[nodiscard]] std::optional<std::uint64_t> count() const { return count_; }

  // Visits all that are legible, and returns the faults that hide the others.
  std::vector<std::string> for_each_item(
      const std::function<void(const StoredItem&, storage::Bytes attributes)>& visit) const;
  // As far as they are legible. Returns whether all are.
  bool for_each_id(const std::function<void(storage::Bytes key, storage::Row)>& visit) const;

 private:
  [[nodiscard]] storage::Database open(std::vector<storage::Column> columns) const;
  storage::Meta read_settings();

  std::filesystem::path generation_;
  storage::DatabaseOptions options_;
  std::string queries_;
  std::optional<std::uint64_t> count_;
  storage::Meta meta_;
  storage::Database items_;
};

}  // namespace nearstone::maintain
