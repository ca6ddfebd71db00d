#include "lib/maintain/verify.h"

#include <fmt/core.h>

#include <algorithm>

#include "lib/kdtree/branch.h"

#include "lib/attributes/reading.h"
#include "lib/lsh/encoding.h"
#include "lib/maintain/derived.h"
#include "lib/maintain/ledger.h"
#include "lib/maintain/postings_audit.h"
#include "lib/maintain/stored_items.h"
#include "storage/budget.h"
#include "storage/damage.h"
#include "storage/folder.h"
#include "storage/id_table.h"
#include "storage/table_pages.h"

namespace nearstone::maintain {
namespace {

using storage::Bytes;
using storage::Column;
using storage::List;
using storage::nowhere;

constexpr std::size_t most_faults = 100;

// What must agree, in the order of `disagreements`.
enum Relation : std::uint8_t {
  ids,
  filed,
  places,
  parents,
  children,
  refinements,
  chains,
  originals,
  vacancies
};
constexpr std::array disagreements{
    "the ids and the items disagree",
    "the items and the entries of \"buckets\" disagree",
    "\"places\" and the cells that hold the rows disagree",
    R"(the parents in "links" and the children in "nodes" disagree)",
    "the entries of \"nodes\" and the pages that they name disagree",
    "the buckets and their refinements disagree",
    "the heads of the tables and their chains disagree",
    "the documents and their originals disagree",
    "the vacant numbers in \"links\" and the vacant rows and pages disagree"};

std::uint64_t number_of(List list) { return static_cast<std::uint64_t>(list); }

// What an entry of a kdtree says of the branch below it.
std::uint64_t digest_of(const kdtree::Branch& branch) {
  // Adding 0 makes one number of both zeros.
  std::vector<double> ends{static_cast<double>(branch.count), static_cast<double>(branch.depth)};
  for (const kdtree::Interval side : branch.extent)
    ends.insert(ends.end(), {side.low + 0.0, side.high + 0.0});
  return storage::hash_of(storage::bytes_of(ends.data(), ends.size()));
}

// Each page makes claims, or confirms those of others.
class Auditor {
 public:
  Auditor(const storage::Database& database, const ProgressCallback& progress,
          std::vector<std::string>& damage)
      : database_(&database),
        meta_(storage::read_meta(database)),
        deriver_(database, meta_),
        postings_(meta_),
        records_(database, *meta_.schema),
        progress_(&progress),
        damage_(&damage) {
    for (const storage::ColumnSize& size : meta_.columns) total_ += size.bytes;
  }

  // Returns the number of items.
  std::uint64_t run() {
    // What follows from an illegible column would only repeat that.
    bool is_legible = survives("meta", [&] {
      storage::read_calibration(*database_);
      storage::read_queries(*database_);
    });
    for (const Column column : storage::paged_columns)
      is_legible &= survives(name_of(column), [&] { read_column(column); });
    is_legible &= survives("attributes", [&] { read_attributes(is_legible); });
    is_legible &= survives("originals", [&] {
      database_->scan(Column::originals, {}, [&](Bytes key, Bytes original) {
        tick(original.size());
        ledgers_[originals].confirm({storage::from_big_endian<std::uint32_t>(key)});
        return true;
      });
    });
    is_legible &= survives("ids", [&] {
      storage::read_spare_settings(*database_);
      for_each_id(*database_, [&](Bytes key, storage::Row row) {
        tick(key.size());
        ledgers_[ids].confirm({storage::hash_of(key), storage::number_of(row)});
      });
    });
    if (is_legible) balance();
    return items_;
  }

 private:
  void note(std::string fault) {
    if (damage_->size() < most_faults) damage_->push_back(std::move(fault));
  }

  bool survives(std::string_view column, const std::function<void()>& read) {
    const auto fault = storage::damage_in(read);
    if (fault) note(fmt::format("\"{}\": {}", column, *fault));
    return !fault;
  }

  // Damage to what it reads for that is reported with the column that has it.
  void compare(Column column, std::uint32_t number, const std::function<bool()>& agrees) {
    storage::damage_in([&] {
      if (agrees()) return;
      note(fmt::format("entry {} of \"{}\", or what goes with it, does not describe its items",
                       number, name_of(column)));
    });
  }

  void tick(std::size_t bytes) {
    if ((done_ += bytes) < next_report_) return;
    query::report(*progress_, {"verifying", std::min(done_, total_), total_});
    next_report_ = done_ + 4 * storage::mib;
  }

  void read_column(Column column) {
    storage::ColumnSize found;
    std::string page;
    page.reserve(storage::kib);  // On the heap, where it is aligned.
    const auto fail = [&](std::string_view fault) {
      database_->throw_damaged(fmt::format("entry {} {}", found.pages, fault));
    };
    database_->scan(column, {}, [&](Bytes key, Bytes stored) {
      page = stored;
      tick(page.size());
      if (storage::from_big_endian<std::uint32_t>(key) != found.pages) fail("is missing");
      if (!is_sound(column, page, meta_) || page.size() > meta_.size(column).largest)
        fail("is malformed");
      if (!read_page(column, found.pages, page)) fail("contradicts itself");
      ++found.pages;
      found.bytes += page.size();
      return true;
    });
    if (found.pages < meta_.size(column).pages) fail("is missing");
    if (found.pages != meta_.size(column).pages || found.bytes != meta_.size(column).bytes)
      note(fmt::format(R"("{}" has not the size that "meta" gives it)", name_of(column)));
  }

  void read_attributes(bool are_items_known) {
    if (schema_records(*storage::read_spare_schema(*database_))[0].value !=
        schema_records(*meta_.schema)[0].value)
      note("the list of the attributes and its spare disagree");
    std::uint64_t count = 0;
    database_->scan(Column::attributes, storage::BigEndian(0U).bytes(),
                    [&](Bytes key, Bytes record) {
                      tick(record.size());
                      const auto row = storage::from_big_endian<std::uint32_t>(key);
                      ++count;
                      if (!postings_.add_record(row, attributes::without_owner(record)))
                        database_->throw_damaged(fmt::format("those of row {} are malformed", row));
                      return true;
                    });
    if (are_items_known && count != owned_)
      note("some attributes belong to no item, or to another");
  }

  bool read_page(Column column, std::uint32_t number, Bytes page) {
    if (column == Column::postings) return postings_.add_page(number, page);
    if (column >= Column::places) return read_list(column, number, page);
    if (storage::is_vacant(page)) {
      if (column == Column::nodes)
        ledgers_[vacancies].claim({number_of(List::vacant_nodes), number});
      if (column == meta_.cell_column())
        ledgers_[vacancies].claim({number_of(List::vacant_cells), number});
      return true;
    }
    if (column == Column::items) return read_item(number, page);
    if (column == Column::leaves) return read_leaf(number, storage::view_leaf(page.data()));
    if (meta_.kind == Kind::kdtree) return read_subtree(number, storage::view_subtree(page.data()));
    if (column == Column::nodes) return read_node(number, storage::view_node(page.data()));
    if (meta_.has_tables())
      return column == Column::refinements ||
             read_table_page(column, number, storage::view_table_page(page.data()));
    if (column == Column::buckets) return read_bucket(number, storage::view_bucket(page.data()));
    ledgers_[refinements].confirm(
        {number, storage::refinement_count(page, meta_.padded_dimensions)});
    return true;
  }

  bool read_item(std::uint32_t row, Bytes item) {
    const Bytes key = meta_.key_in(item);
    ++items_;
    // What is malformed is reported with its column, and what is another's by the count.
    storage::damage_in([&] { owned_ += records_.at(storage::Row{row}, key).empty() ? 0 : 1; });
    ledgers_[ids].claim({storage::hash_of(key), row});
    if (is_document(meta_.value_type)) ledgers_[originals].claim({row});
    if (meta_.kind == Kind::lsh && !meta_.has_tables()) ledgers_[filed].claim({row});
    if (meta_.id_type == IdType::string) return !key.empty() && key.size() <= meta_.longest_id;
    return key.size() == sizeof(std::uint64_t) &&
           storage::from_big_endian<std::uint64_t>(key) <= meta_.highest_id;
  }

  bool read_list(Column column, std::uint32_t number, Bytes page) {
    constexpr auto lists = static_cast<std::uint32_t>(List::places);
    const List list = column == Column::places ? List::places : static_cast<List>(number % lists);
    const std::uint64_t first =
        (column == Column::places ? number : number / lists) * storage::list_page_entries;
    for (std::uint32_t i = 0; i < storage::list_page_entries; ++i) {
      const std::uint32_t value = storage::entry_of(page, i);
      if (list == List::places && value == nowhere && first + i < meta_.rows)
        ledgers_[vacancies].claim({number_of(List::vacant_rows), first + i});
      if (value == nowhere) continue;
      if (list == List::places) {
        ledgers_[places].confirm({first + i, value});
      } else if (list >= List::cell_parents) {
        ledgers_[parents].confirm({number_of(list), first + i, value});
      } else {
        ledgers_[vacancies].confirm({number_of(list), value});
        ++stacked_.at(number_of(list));
        if (first + i >= meta_.vacant(list)) return false;
      }
    }
    return true;
  }

  void claim_child(List list, std::uint32_t child, std::uint32_t parent, std::uint64_t digest) {
    ledgers_[parents].claim({number_of(list), child, parent});
    ledgers_[children].claim({number_of(list), child, digest});
  }

  void confirm_node(std::uint32_t number, std::uint64_t digest) {
    if (number == meta_.root) {
      has_root_ = true;
    } else {
      ledgers_[children].confirm({number_of(List::node_parents), number, digest});
    }
  }

  bool read_node(std::uint32_t number, const storage::NodePage& node) {
    for (const std::uint32_t child : node.children)
      claim_child(storage::parents_at(node.level), child, number, node.level);
    confirm_node(number, node.level + 1);
    return true;
  }

  bool read_bucket(std::uint32_t number, const storage::BucketPage& bucket) {
    ledgers_[children].confirm({number_of(List::cell_parents), number, 0});
    compare(Column::buckets, number, [&] { return deriver_.agrees(bucket, number); });
    if (lsh::has_refinements(meta_)) ledgers_[refinements].claim({number, bucket.count});
    for (std::size_t i = 0; i < bucket.count; ++i) {
      ledgers_[filed].confirm({bucket.rows[i]});
      ledgers_[places].claim({bucket.rows[i], number});
    }
    return true;
  }

  bool read_branch(const kdtree::Branch& node, std::uint32_t page) {
    bool is_sound = !node.children.empty() &&
                    digest_of(node) == digest_of(kdtree::combine(node.children, false));
    for (const kdtree::Branch& child : node.children) {
      if (child.stored.kind() == storage::Child::none) {
        is_sound &= read_branch(child, page);
      } else {
        claim_child(
            child.stored.kind() == storage::Child::leaf ? List::cell_parents : List::node_parents,
            child.stored.number(), page, digest_of(child));
      }
    }
    return is_sound;
  }

  bool read_subtree(std::uint32_t number, const storage::SubtreePage& page) {
    const kdtree::Branch top = kdtree::open_subtree(meta_, page, number);
    confirm_node(number, digest_of(top));
    return read_branch(top, number) && (number != meta_.root || top.count == meta_.count);
  }

  bool read_leaf(std::uint32_t number, const storage::LeafPage& leaf) {
    kdtree::Branch branch{.extent{meta_.dimensions, kdtree::no_interval},
                          .count = leaf.items.count};
    bool is_sound = true;
    std::vector<double> value;
    for (std::size_t i = 0; i < leaf.items.count; ++i) {
      is_sound &= read_item(leaf.rows[i], leaf.items[i]);
      ledgers_[places].claim({leaf.rows[i], number});
      metric::widen(meta_.value_in(leaf.items[i]), value);
      for (std::size_t d = 0; d < value.size(); ++d)
        branch.extent[d] = hull(branch.extent[d], {value[d], value[d]});
    }
    compare(Column::leaves, number, [&] { return deriver_.agrees(leaf); });
    ledgers_[children].confirm({number_of(List::cell_parents), number, digest_of(branch)});
    return is_sound;
  }

  // A chained page does not know its table, so only the sum over the tables is checked.
  bool read_table_page(Column column, std::uint32_t number, const storage::TablePage& page) {
    for (const std::uint32_t row : page.rows) ledgers_[filed].confirm({row});
    if (std::ranges::adjacent_find(page.keys, std::greater_equal()) != page.keys.end())
      return false;
    if (column == Column::chains) {
      if (!page.keys.empty()) ledgers_[chains].confirm({number, page.keys[0]});
      return !page.keys.empty();
    }
    if (number < meta_.tables.heads)
      compare(column, number, [&] { return deriver_.agrees(page, number); });
    for (std::size_t i = 0; i < page.fences.size(); ++i)
      ledgers_[chains].claim({page.chain[i], page.fences[i]});
    const auto is_at_home = [&](std::uint64_t key) {
      return head_of(meta_.tables, number / meta_.tables.heads, key) == number;
    };
    return std::ranges::is_sorted(page.fences) && std::ranges::all_of(page.keys, is_at_home) &&
           std::ranges::all_of(page.fences, is_at_home);
  }

  void balance() {
    for (std::uint64_t row = 0; meta_.has_tables() && row < meta_.rows; ++row)
      ledgers_[filed].claim({row}, meta_.tables.count);
    for (std::size_t i = 0; i < ledgers_.size(); ++i) {
      if (!ledgers_.at(i).is_balanced()) note(disagreements.at(i));
    }
    if (!postings_.is_balanced()) note("the attributes and their postings disagree");
    if (items_ != meta_.count)
      note(fmt::format("it has {} items, and \"meta\" counts {}", items_, meta_.count));
    if (stacked_ != meta_.vacancies)
      note(R"("links" has not the vacant numbers that "meta" counts)");
    if (has_root_ != (meta_.count > 0 && !meta_.has_tables()))
      note(R"(the root is not among the "nodes")");
  }

  const storage::Database* database_;
  storage::Meta meta_;
  Deriver deriver_;
  PostingsAudit postings_;
  attributes::RecordReader records_;
  std::uint64_t owned_ = 0;  // The items that have attributes.
  const ProgressCallback* progress_;
  std::vector<std::string>* damage_;
  std::array<Ledger, disagreements.size()> ledgers_{};
  std::array<std::uint32_t, storage::vacancy_lists> stacked_{};
  std::uint64_t items_ = 0;
  bool has_root_ = false;
  std::uint64_t done_ = 0;
  std::uint64_t total_ = 0;
  std::uint64_t next_report_ = 0;
};

// Reads the items as compaction would.
void count_legible(const std::filesystem::path& generation, std::size_t memory, Verdict& verdict) {
  verdict.count = 0;
  verdict.items_are_intact = false;
  storage::damage_in([&] {
    const Remains remains(generation, storage::Access::read, memory);
    verdict.items_are_intact = remains
                                   .for_each_item([&](const StoredItem& /*item*/,
                                                      Bytes /*attributes*/) { ++verdict.count; })
                                   .empty() &&
                               remains.count() && verdict.count >= remains.count();
  });
}

}  // namespace

Verdict verify(const storage::Database& database, std::size_t memory,
               const ProgressCallback& progress) {
  Verdict verdict{.bytes = storage::Listing(database.path()).bytes, .damage = {}};
  const auto note = [&](const std::optional<std::string>& fault) {
    if (fault && verdict.damage.size() < most_faults) verdict.damage.push_back(*fault);
  };
  note(storage::damage_in(
      [&] { verdict.count = Auditor(database, progress, verdict.damage).run(); }));
  if (verdict.is_sound()) note(storage::damage_in([&] { database.check_all_checksums(); }));
  if (!verdict.is_sound()) count_legible(database.path(), memory, verdict);
  return verdict;
}

Verdict verify(const std::filesystem::path& folder, const OpenOptions& options,
               const ProgressCallback& progress) {
  storage::require_memory(options.memory, 0);
  std::optional<storage::Database> database;
  const auto fault = storage::damage_in([&] {
    database = storage::open_current(
        folder, {.cache_bytes = options.memory / 4, .direct_io = options.direct_io});
  });
  if (!fault) return verify(*database, options.memory, progress);
  Verdict verdict{.damage = {*fault}, .items_are_intact = false};
  storage::damage_in([&] {
    const std::filesystem::path generation = storage::likely_generation(folder);
    verdict.bytes = storage::Listing(generation).bytes;
    count_legible(generation, options.memory, verdict);
  });
  return verdict;
}

}  // namespace nearstone::maintain
