// A writable index beside a map of what it should hold.
#pragma once

#include <variant>

#include "tests/support/conditions.h"
#include "tests/support/spaces.h"

namespace nearstone {

std::ostream& operator<<(std::ostream& out, const WriteSummary& summary);
bool operator==(const WriteSummary& a, const WriteSummary& b);

namespace test {

using Ids = std::vector<Id>;

inline constexpr OpenOptions for_writing{.writable = true, .sync = false};
// A batch of half a megabyte is then too large for one write.
inline constexpr OpenOptions for_writing_in_little{
    .memory = least_memory, .writable = true, .sync = false};

// Of each item, only the id and the attributes count.
struct Updates {
  Items items;
};

class Mirror : public TempFolder {
 public:
  // Items to add, ids to remove, attributes to change, or a filter on the items to remove.
  using Change = std::variant<Items, Ids, Updates, Filter>;

  // Creates the index, and adds the items in one batch. `settings` are as for a Dataset.
  explicit Mirror(Settings settings, const Items& first = {},
                  const OpenOptions& options = for_writing);

  Index* operator->() { return &*index_; }
  Index& operator*() { return *index_; }
  void close() { index_.reset(); }
  void reopen();

  // One batch, whose summary must be that of the changes made one by one.
  void write(const std::vector<Change>& changes, const ProgressCallback& progress = {});
  void add(const Items& items) { write({items}); }
  void remove(const Ids& ids) { write({ids}); }
  void add_in_batches(const Items& items, std::size_t size);
  void remove_in_batches(const Ids& ids, std::size_t size);

  // By id.
  [[nodiscard]] Items items() const;
  // As check_holds().
  void check() const;

  const Settings space;

 private:
  void apply(const Change& change, WriteSummary& summary);

  OpenOptions options_;
  std::optional<Index> index_;
  std::map<Id, Item> items_;
};

// The index is sound, and its exports, lookups and searches give these items and no others.
void check_holds(const Index& index, const Settings& space, Items items);
void check_sound(const Verdict& verdict);
// All that `reader` has left, by id.
Items rest_of(ItemReader& reader);
Items exported(const Index& index, const Where& where = {});

template <class Element>
std::vector<Element> slice(const std::vector<Element>& all, std::size_t first, std::size_t count) {
  const auto part = std::span(all).subspan(first, std::min(count, all.size() - first));
  return {part.begin(), part.end()};
}

// The rows of float32 or float64, under the ids from `first_id` on.
Items numbered(Matrix rows, std::uint64_t first_id = 0);
// With string ids of 900 bytes, few items outgrow a budget.
Items with_long_ids(Items items);

// Cancels `call` at ever later reports of its progress, and runs `check_undone` each time, until it
// succeeds. Returns the number of times that it was cancelled.
std::size_t cancel_until_done(const std::function<void(const ProgressCallback&)>& call,
                              const std::function<void()>& check_undone);

// The names in an index's folder.
std::size_t entries_in(const std::filesystem::path& folder);

}  // namespace test
}  // namespace nearstone
