// The changes of one commit, as they are being made.
#pragma once

#include <array>
#include <exception>
#include <functional>
#include <map>
#include <string>
#include <vector>

#include "storage/database.h"
#include "storage/lists.h"
#include "storage/meta.h"
#include "storage/page_cache.h"
#include "storage/patch.h"

namespace nearstone::storage {

// Thrown when the changes outgrow their limit.
struct TooManyChanges : std::exception {};

class Transaction {
 public:
  using ReadPage = std::function<std::string(Column, std::uint32_t number)>;

  // A page, or its patch.
  struct Revision {
    std::string bytes;
    bool is_patch;
    std::size_t size;
    std::size_t old_size;
  };

  // `read` gives the pages of the version that `meta` describes.
  Transaction(Meta meta, ReadPage read, std::size_t most_bytes);

  // With the sizes of the columns kept up to date.
  [[nodiscard]] Meta& meta() { return meta_; }

  // As changed so far, and aligned.
  [[nodiscard]] std::string read(Column column, std::uint32_t number) const;
  // In place of a page of `old_size`, or past the end of the column.
  void put(Column column, std::uint32_t number, std::string page,
           std::size_t old_size = vacant_page.size());
  // The same, but writes only the difference where that is small.
  void edit(Column column, std::uint32_t number, Bytes old_page, std::string page);
  // Its two steps. Several threads may read and revise at once, while none changes anything.
  [[nodiscard]] Revision revise(Column column, std::uint32_t number, Bytes old_page,
                                std::string page) const;
  // For one who knows the difference, which mostly spares reading the page.
  [[nodiscard]] Revision revise(Column column, std::uint32_t number, std::size_t old_size,
                                std::span<const Splice> splices) const;
  void put(Column column, std::uint32_t number, Revision revision);
  // For the columns that are not paged.
  void write(Write one);
  // Counts memory that is held for changes yet to come.
  void count(std::size_t bytes);

  [[nodiscard]] std::uint32_t at(List list, std::uint32_t index);
  void set(List list, std::uint32_t index, std::uint32_t value);

  // These take a vacant number, or else the next. A page stays vacant until it is put.
  Row take_row();
  std::uint32_t take_page(Column column);
  void vacate(Row row);
  void vacate(Column column, std::uint32_t number, std::size_t old_size);

  // Writes all at once, as the next version. The changes are valid while this exists.
  std::vector<PageChange> commit(Database& database, Durability durability);

 private:
  using PageName = std::pair<Column, std::uint32_t>;
  struct ListPage {
    std::string old_page;
    std::array<std::uint32_t, list_page_entries> entries;
  };

  [[nodiscard]] bool may_patch(Column column, std::uint32_t number) const;

  std::uint32_t& entry(List list, std::uint32_t index);
  std::optional<std::uint32_t> pop(List list);
  void push(List list, std::uint32_t number);

  Meta meta_;
  ReadPage read_;
  std::size_t most_bytes_;
  std::size_t bytes_ = 0;
  std::map<PageName, Revision> pages_;
  std::map<PageName, ListPage> lists_;
  std::vector<Write> writes_;
};

}  // namespace nearstone::storage
