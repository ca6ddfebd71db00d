// Checks that the postings say what the attributes do.
#pragma once

#include <vector>

#include "lib/maintain/ledger.h"
#include "storage/meta.h"

namespace nearstone::maintain {

// All pages come first. Both calls return false for one that is malformed.
class PostingsAudit {
 public:
  explicit PostingsAudit(const storage::Meta& meta);

  bool add_page(std::uint32_t number, storage::Bytes page);
  bool add_record(std::uint32_t row, storage::Bytes record);
  [[nodiscard]] bool is_balanced() const { return ledger_.is_balanced(); }

 private:
  const storage::Meta* meta_;
  Ledger ledger_;
  std::vector<bool> has_overflowed_;
};

}  // namespace nearstone::maintain
