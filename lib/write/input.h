// Takes in the rows of a bulk load: checks them, gives them ids, and keeps the last of each id.
#pragma once

#include <filesystem>
#include <functional>
#include <optional>
#include <span>
#include <string>

#include "lib/metric/values.h"
#include "lib/query/workers.h"
#include "lib/write/plan.h"
#include "storage/meta.h"
#include "storage/spool.h"

namespace nearstone::write {

class Input {
 public:
  Input(Settings settings, std::filesystem::path folder, std::size_t memory, std::size_t threads);

  // Throws if a row is refused, and changes nothing. `tick` is called now and then.
  void check(Matrix rows, std::span<const Id> ids, const std::function<void()>& tick) const;
  // The rows have passed check().
  void add(Matrix rows, std::span<const Id> ids, const std::function<void()>& tick);

  [[nodiscard]] std::uint64_t rows() const { return rows_; }
  // The settings, with what was left out of them taken from the rows.
  [[nodiscard]] storage::Meta meta() const;
  // Records as the "items" column holds them, with distinct ids, but a document is still as given.
  storage::Spool finish(const Plan& plan, const std::function<void()>& tick);

 private:
  [[nodiscard]] Settings settings_with(Matrix rows, std::span<const Id> ids) const;
  void check_ids(std::size_t count, std::span<const Id> ids, IdType type) const;

  Settings settings_;
  std::filesystem::path folder_;
  std::size_t memory_;
  query::Workers workers_;
  storage::Spool records_;
  std::uint64_t rows_ = 0;
  std::optional<std::uint64_t> highest_id_;
  std::size_t longest_id_ = 0;
  // While ids ascend, none is repeated.
  std::string last_text_;
  bool ascending_ = true;
};

}  // namespace nearstone::write
