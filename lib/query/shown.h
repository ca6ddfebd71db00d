// The attributes that come with hits.
#pragma once

#include <span>
#include <string>
#include <vector>

#include "storage/meta.h"

namespace nearstone::query {

class Shown {
 public:
  Shown() = default;
  // Throws for a name that an index with items does not know.
  Shown(const storage::Meta& meta, std::span<const std::string> names);

  [[nodiscard]] bool is_asked_for() const { return is_asked_for_; }
  // The most that those of one hit take.
  [[nodiscard]] std::size_t memory() const { return memory_; }

  // One for each row.
  void read(const storage::Database& database, const storage::Meta& meta,
            std::span<const std::uint32_t> rows, Attributes* out) const;

 private:
  bool is_asked_for_ = false;
  std::size_t memory_ = 0;
  std::vector<storage::FieldNumber> fields_;
};

}  // namespace nearstone::query
