// Streams items into a new index.
#pragma once

#include <cstdint>
#include <filesystem>
#include <memory>
#include <span>
#include <string>

#include "nearstone/options.h"
#include "nearstone/values.h"

namespace nearstone {

struct BuildSummary {
  std::uint64_t count = 0;     // Items in the index.
  std::uint64_t replaced = 0;  // Rows that gave way to a later row with the same id.
  std::uint64_t bytes = 0;     // Size on disk.
};

// The index appears, whole and on disk, when finish() returns. A builder that fails or is
// destroyed before then leaves nothing behind, and leaves an index that it was to replace as it
// was. Use a builder from one thread at a time.
class Builder {
 public:
  // Takes the writer's lock. `folder` must be absent or empty, or hold an index if `force` is set.
  explicit Builder(const std::filesystem::path& folder, const Settings& settings = {},
                   const BuildOptions& options = {});
  Builder(Builder&& other) noexcept;
  Builder& operator=(Builder&& other) noexcept;
  ~Builder();

  // Copies the rows. `ids` has one id a row, or none: such rows are numbered from one above the
  // highest id so far. Of rows with the same id, the last wins.
  // `attributes` has those of each row, or none.
  // If a row is refused, no row of this call is taken and the builder stays usable.
  void add(Matrix rows, std::span<const Id> ids = {}, std::span<const Attributes> attributes = {});
  void add(const Id& id, Vector value, const Attributes& attributes = {});
  // Replaces Settings::mapping.
  void set_mapping(std::string mapping);

  // Without any rows, the settings or an empty matrix must give the dimensions, or say that the
  // values are sets or text.
  BuildSummary finish();

 private:
  class Impl;
  Impl& unfinished();
  std::unique_ptr<Impl> impl_;
};

}  // namespace nearstone
