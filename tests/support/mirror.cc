#include "tests/support/mirror.h"

namespace nearstone {

std::ostream& operator<<(std::ostream& out, const WriteSummary& summary) {
  out << summary.added << " added, " << summary.replaced << " replaced, " << summary.removed
      << " removed, " << summary.updated << " updated, " << summary.count << " left";
  return summary.first_new_id ? out << ", numbered from " << *summary.first_new_id : out;
}

bool operator==(const WriteSummary& a, const WriteSummary& b) {
  return std::tie(a.added, a.replaced, a.removed, a.updated, a.count, a.first_new_id) ==
         std::tie(b.added, b.replaced, b.removed, b.updated, b.count, b.first_new_id);
}

namespace test {
namespace {

// An exact search may stream the items, so only this shows that they are filed where they belong.
void check_items_find_themselves(const Index& index, const Dataset& data) {
  const std::size_t step = 1 + data.size() / 60;
  std::size_t missed = 0;
  for (std::size_t row = 0; row < data.size(); row += step) {
    REQUIRE(index.get(data.items[row].id) == data.items[row]);
    const Hits hits = index.search(data[row], {.k = 3});
    data.check_hits(hits, data, row);
    missed += hits.empty() || hits[0].distance > data.distance(row, data, row) + 1e-6 ? 1 : 0;
  }
  // Under dot an item is seldom its own nearest neighbour.
  if (data.settings.metric != Metric::dot) CHECK(missed <= data.size() / step / 20);
}

}  // namespace

Mirror::Mirror(Settings settings, const Items& first, const OpenOptions& options)
    : space(std::move(settings)),
      options_(options),
      index_(Index::create(index(), space, options)) {
  if (!first.empty()) add(first);
}

void Mirror::reopen() {
  close();
  index_ = Index::open(index(), options_);
}

void Mirror::write(const std::vector<Change>& changes, const ProgressCallback& progress) {
  WriteBatch batch = index_->batch(progress);
  for (const Change& change : changes) {
    if (const auto* items = std::get_if<Items>(&change)) {
      batch.add(Dataset(space, *items).matrix(), ids_of(*items), attributes_of(*items));
    } else if (const auto* updates = std::get_if<Updates>(&change)) {
      batch.update(ids_of(updates->items), attributes_of(updates->items));
    } else if (const auto* filter = std::get_if<Filter>(&change)) {
      batch.remove_where(filter->where);
    } else {
      batch.remove(std::get<Ids>(change));
    }
  }
  const WriteSummary summary = batch.commit();

  WriteSummary expected;
  for (const Change& change : changes) apply(change, expected);
  expected.count = items_.size();
  REQUIRE(summary == expected);
}

void Mirror::apply(const Change& change, WriteSummary& summary) {
  if (const auto* items = std::get_if<Items>(&change)) {
    for (const Item& item : *items)
      ++(items_.insert_or_assign(item.id, item).second ? summary.added : summary.replaced);
  } else if (const auto* updates = std::get_if<Updates>(&change)) {
    for (const Item& item : updates->items) {
      Attributes& stored = items_.at(item.id).attributes;
      stored = updated(stored, item.attributes);
    }
    summary.updated += updates->items.size();
  } else if (const auto* filter = std::get_if<Filter>(&change)) {
    summary.removed += std::erase_if(
        items_, [&](const auto& entry) { return filter->keeps(entry.second.attributes); });
  } else {
    for (const Id& id : std::get<Ids>(change)) summary.removed += items_.erase(id);
  }
}

void Mirror::add_in_batches(const Items& items, std::size_t size) {
  for (std::size_t first = 0; first < items.size(); first += size) add(slice(items, first, size));
}

void Mirror::remove_in_batches(const Ids& ids, std::size_t size) {
  for (std::size_t first = 0; first < ids.size(); first += size) remove(slice(ids, first, size));
}

Items Mirror::items() const {
  Items items;
  for (const auto& [id, item] : items_) items.push_back(item);
  return items;
}

void Mirror::check() const { check_holds(*index_, space, items()); }

void check_holds(const Index& index, const Settings& space, Items items) {
  std::ranges::sort(items, {}, &Item::id);
  REQUIRE(index.size() == items.size());
  const Verdict verdict = index.verify();
  check_sound(verdict);
  CHECK(verdict.count == items.size());
  require_same(exported(index), items);
  if (items.empty()) return;
  const Dataset data(space, std::move(items));
  (void)data.complete_answer(index, data, data.size() / 2);
  check_items_find_themselves(index, data);
}

void check_sound(const Verdict& verdict) {
  CAPTURE(verdict.damage);
  REQUIRE(verdict.is_sound());
  CHECK(verdict.items_are_intact);
}

Items rest_of(ItemReader& reader) {
  Items items;
  for (Items part; !(part = reader.next()).empty();)
    std::ranges::move(part, std::back_inserter(items));
  std::ranges::sort(items, {}, &Item::id);
  return items;
}

Items exported(const Index& index, const Where& where) {
  ItemReader reader = index.export_items(where);
  return rest_of(reader);
}

Items numbered(Matrix rows, std::uint64_t first_id) {
  Items items;
  for (std::size_t row = 0; row < rows.rows; ++row) {
    const auto* floats = static_cast<const float*>(rows.row(row).data);
    const auto* doubles = static_cast<const double*>(rows.row(row).data);
    items.push_back({first_id + row, rows.type == ValueType::float32
                                         ? Doubles(floats, floats + rows.dimensions)
                                         : Doubles(doubles, doubles + rows.dimensions)});
  }
  return items;
}

Items with_long_ids(Items items) {
  for (Item& item : items) item.id = item.id.to_string() + std::string(900, '.');
  return items;
}

std::size_t cancel_until_done(const std::function<void(const ProgressCallback&)>& call,
                              const std::function<void()>& check_undone) {
  for (std::size_t cancelled = 0, allowed = 0;; ++cancelled, allowed = 1 + 3 * allowed) {
    CAPTURE(allowed);
    std::size_t reports = 0;
    try {
      call([&](const Progress&) { return reports++ < allowed; });
      return cancelled;
    } catch (const Error& error) {
      CAPTURE(error.what());
      REQUIRE(error.code() == Errc::cancelled);
    }
    check_undone();
  }
}

std::size_t entries_in(const std::filesystem::path& folder) {
  return static_cast<std::size_t>(std::distance(std::filesystem::directory_iterator(folder), {}));
}

}  // namespace test
}  // namespace nearstone
