#include "storage/transaction.h"

#include <utility>

#include "storage/hash.h"
#include "storage/journal.h"

namespace nearstone::storage {
namespace {

// About one edit in so many writes its page whole, which bounds the patches that a read applies.
constexpr std::uint64_t patches_per_page = 64;
constexpr std::size_t change_overhead = 128;

std::string patched(Bytes page, Bytes patch) {
  std::string result;
  if (!apply_patch(page, patch, result))
    throw Error(Errc::corrupt,
                "a page of the index has not the size that others give it; compact the index");
  return result;
}

List vacancies_of(Column column) {
  return column == Column::nodes ? List::vacant_nodes : List::vacant_cells;
}

}  // namespace

Transaction::Transaction(Meta meta, ReadPage read, std::size_t most_bytes)
    : meta_(std::move(meta)), read_(std::move(read)), most_bytes_(most_bytes) {}

std::string Transaction::read(Column column, std::uint32_t number) const {
  const auto found = pages_.find({column, number});
  if (found == pages_.end()) return read_(column, number);
  if (!found->second.is_patch) return found->second.bytes;
  return patched(read_(column, number), found->second.bytes);
}

void Transaction::count(std::size_t bytes) {
  if ((bytes_ += bytes + change_overhead) > most_bytes_) throw TooManyChanges();
}

void Transaction::put(Column column, std::uint32_t number, Revision revision) {
  count(revision.bytes.size());
  ColumnSize& size = meta_.columns.at(index_of(column));
  for (; size.pages <= number; ++size.pages, size.bytes += vacant_page.size()) {
    pages_[{column, size.pages}] = {std::string(vacant_page), false, vacant_page.size(), 0};
    revision.old_size = vacant_page.size();
  }
  size.bytes += revision.size - revision.old_size;
  size.largest = std::max<std::uint64_t>(size.largest, revision.size);
  pages_[{column, number}] = std::move(revision);
}

void Transaction::put(Column column, std::uint32_t number, std::string page, std::size_t old_size) {
  const std::size_t size = page.size();
  put(column, number, {std::move(page), false, size, old_size});
}

bool Transaction::may_patch(Column column, std::uint32_t number) const {
  const std::array draw{meta_.version, std::uint64_t{number}};
  return !pages_.contains({column, number}) &&
         hash_of(bytes_of(draw.data(), draw.size())) % patches_per_page != 0;
}

Transaction::Revision Transaction::revise(Column column, std::uint32_t number, Bytes old_page,
                                          std::string page) const {
  const std::size_t size = page.size();
  auto patch = may_patch(column, number) ? make_patch(old_page, page) : std::nullopt;
  return {std::move(patch ? *patch : page), patch.has_value(), size, old_page.size()};
}

Transaction::Revision Transaction::revise(Column column, std::uint32_t number, std::size_t old_size,
                                          std::span<const Splice> splices) const {
  Revision revision{make_patch(old_size, splices), may_patch(column, number), old_size, old_size};
  for (const Splice& splice : splices) revision.size += splice.put.size() - splice.dropped;
  if (!revision.is_patch) revision.bytes = patched(read(column, number), revision.bytes);
  return revision;
}

void Transaction::edit(Column column, std::uint32_t number, Bytes old_page, std::string page) {
  if (page != old_page) put(column, number, revise(column, number, old_page, std::move(page)));
}

void Transaction::write(Write one) {
  count(one.key.size() + one.value.size());
  writes_.push_back(std::move(one));
}

std::uint32_t& Transaction::entry(List list, std::uint32_t index) {
  const auto [column, number, place] = place_in(list, index);
  auto found = lists_.find({column, number});
  if (found == lists_.end()) {
    count(list_page_bytes);
    ListPage page{
        number < meta_.size(column).pages ? read(column, number) : std::string(vacant_page), {}};
    for (std::uint32_t i = 0; i < list_page_entries; ++i)
      page.entries[i] = entry_of(page.old_page, i);
    found = lists_.emplace(PageName{column, number}, std::move(page)).first;
  }
  return found->second.entries[place];
}

std::uint32_t Transaction::at(List list, std::uint32_t index) { return entry(list, index); }

void Transaction::set(List list, std::uint32_t index, std::uint32_t value) {
  entry(list, index) = value;
}

std::optional<std::uint32_t> Transaction::pop(List list) {
  std::uint32_t& height = meta_.vacancies.at(static_cast<std::size_t>(list));
  return height == 0 ? std::nullopt : std::optional(std::exchange(entry(list, --height), nowhere));
}

void Transaction::push(List list, std::uint32_t number) {
  set(list, meta_.vacancies.at(static_cast<std::size_t>(list))++, number);
}

Row Transaction::take_row() {
  const auto vacant = pop(List::vacant_rows);
  return static_cast<Row>(vacant ? *vacant : meta_.rows++);
}

std::uint32_t Transaction::take_page(Column column) {
  if (const auto vacant = pop(vacancies_of(column))) return *vacant;
  const auto number = static_cast<std::uint32_t>(meta_.size(column).pages);
  put(column, number, std::string(vacant_page));
  return number;
}

void Transaction::vacate(Row row) {
  set(List::places, number_of(row), nowhere);
  push(List::vacant_rows, number_of(row));
}

void Transaction::vacate(Column column, std::uint32_t number, std::size_t old_size) {
  put(column, number, std::string(vacant_page), old_size);
  set(column == Column::nodes ? List::node_parents : List::cell_parents, number, nowhere);
  push(vacancies_of(column), number);
}

std::vector<PageChange> Transaction::commit(Database& database, Durability durability) {
  most_bytes_ = SIZE_MAX;
  for (const auto& [name, page] : lists_) {
    edit(name.first, name.second, page.old_page,
         std::string(bytes_of(page.entries.data(), page.entries.size())));
  }
  // The changes point into `writes_`, which must not move after that.
  std::vector<PageChange> changes;
  changes.reserve(pages_.size());
  const std::size_t first = writes_.size();
  for (auto& [name, change] : pages_) {
    changes.push_back({name.first, name.second, {}, change.is_patch});
    writes_.push_back({name.first, std::string(BigEndian(name.second).bytes()),
                       std::move(change.bytes),
                       change.is_patch ? Write::Kind::patch : Write::Kind::put});
  }
  ++meta_.version;
  add_to_journal(changes, meta_, writes_);
  writes_.push_back(tally_record(meta_));
  for (std::size_t i = 0; i < changes.size(); ++i) changes[i].bytes = writes_[first + i].value;
  database.write(writes_, durability);
  return changes;
}

}  // namespace nearstone::storage
