// Changes that reach an index together or not at all.
#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <span>
#include <string>

#include "nearstone/values.h"

namespace nearstone {

// As if the changes had been made one by one, in their order.
struct WriteSummary {
  std::uint64_t added = 0;     // Rows whose id was not there.
  std::uint64_t replaced = 0;  // Rows whose id was, in the index or earlier in the batch.
  std::uint64_t removed = 0;   // Ids that were there. Removing any other is no error.
  std::uint64_t updated = 0;   // Ids given to update().
  std::uint64_t count = 0;     // Items in the index afterwards.
  // The id that the first row without one was given.
  std::optional<std::uint64_t> first_new_id{};
};

// Comes from Index::batch(). It may hold more than fits in memory, and nothing of it is seen before
// commit(). Destroying it before then discards it. Use it from one thread at a time.
class WriteBatch {
 public:
  WriteBatch(WriteBatch&& other) noexcept;
  WriteBatch& operator=(WriteBatch&& other) noexcept;
  ~WriteBatch();

  // Copies the rows. `ids` has one id a row, or none: such rows are numbered from one above the
  // highest id that was ever stored. An id that is there already has its whole item replaced.
  // `attributes` has those of each row, or none.
  // If a row is refused, no row of this call is taken and the batch stays usable.
  void add(Matrix rows, std::span<const Id> ids = {}, std::span<const Attributes> attributes = {});
  void add(const Id& id, Vector value, const Attributes& attributes = {});
  // Changes only the attributes that are given, one set for each id. If an id is not there at its
  // turn, commit() throws Errc::not_found and names it.
  void update(std::span<const Id> ids, std::span<const Attributes> attributes);
  void update(const Id& id, const Attributes& attributes);
  // An id of the other type is refused.
  void remove(std::span<const Id> ids);
  void remove(const Id& id);
  // Removes the items that match. It must come before the batch's adds and updates.
  void remove_where(const Where& where);
  // Replaces Settings::mapping.
  void set_mapping(std::string mapping);

  // When it returns, the handle's searches see all the changes, and they are on disk unless the
  // handle has `sync` off. If it throws, they are absent; after a failure of the disk itself they
  // may instead be wholly there. Either way the batch has ended. Upkeep follows the commit:
  // cancelling it fails nothing, and what `progress` throws then comes out with the changes made.
  WriteSummary commit();

 private:
  friend class Index;
  class Impl;
  explicit WriteBatch(std::unique_ptr<Impl> impl);
  Impl& unfinished();
  std::unique_ptr<Impl> impl_;
};

}  // namespace nearstone
