// Checks that pages say of their items what would be derived from those now. Another processor may
// round differently, so a few bits may differ.
#pragma once

#include "lib/hashing/hasher.h"
#include "storage/pages.h"
#include "storage/table_pages.h"
#include "storage/tree_pages.h"

namespace nearstone::maintain {

class Deriver {
 public:
  Deriver(const storage::Database& database, const storage::Meta& meta);

  [[nodiscard]] bool agrees(const storage::LeafPage& leaf) const;
  // With its refinements.
  [[nodiscard]] bool agrees(const storage::BucketPage& bucket, std::uint32_t number) const;
  // With its chain, and the refinements and originals of its rows. Each item takes a read of its
  // own, so only the heads of one table are to be given, and of a large index some are passed over.
  bool agrees(const storage::TablePage& head, std::uint32_t number);

 private:
  [[nodiscard]] std::string read(storage::Column column, std::uint32_t number) const;
  bool agrees_with_entries(const storage::TablePage& page);

  const storage::Database* database_;
  const storage::Meta* meta_;
  std::optional<hashing::Hasher> hasher_;
  sets::SetMaker maker_;
};

}  // namespace nearstone::maintain
