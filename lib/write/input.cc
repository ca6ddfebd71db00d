#include "lib/write/input.h"

#include <fmt/format.h>

#include <limits>

#include "lib/query/ids.h"
#include "lib/sets/faults.h"
#include "lib/sets/shingler.h"
#include "lib/write/settings.h"
#include "storage/sorter.h"

namespace nearstone::write {
namespace {

using storage::Bytes;
using storage::Spool;

constexpr std::size_t rows_per_tick = 4096;

// Getting fresh memory from the kernel takes longer than filling it, and threads can share that.
void touch(std::span<char> memory, std::size_t threads) {
  constexpr std::size_t piece = 4 * storage::mib;
  if (memory.size() < piece) return;
  query::Workers(threads).run(memory.size() / piece, [&](std::size_t task, std::size_t /*worker*/) {
    for (std::size_t at = 0; at < piece; at += 4 * storage::kib) memory[task * piece + at] = 0;
  });
}

std::uint64_t rows_before(storage::Record removal) {
  return storage::load<std::uint64_t>(removal.data());
}
Bytes key_of_removal(storage::Record removal) {
  return removal.bytes().substr(sizeof(std::uint64_t));
}

std::optional<std::string> fault_of(const Id& id, IdType type) {
  if (id.type() != type) {
    return fmt::format(
        "the id is a {} but those of the index are of type {}; give all ids in one type",
        id.type() == IdType::string ? "string" : "number", name_of(type));
  }
  if (type == IdType::uint64) return std::nullopt;
  if (id.text().empty()) return "the id is empty; give every row an id";
  if (id.text().size() > max_id_bytes) {
    return fmt::format("the id has {} bytes, and the limit is {}; use a shorter one",
                       id.text().size(), max_id_bytes);
  }
  if (!sets::is_utf8(id.text())) return "the id is not valid UTF-8; convert it to that encoding";
  return std::nullopt;
}

}  // namespace

Input::Input(Settings settings, Room room, std::optional<std::uint64_t> highest_id)
    : settings_(std::move(settings)),
      room_(std::move(room)),
      records_(room_.folder, room_.buffer),
      removals_(room_.folder, room_.buffer / 4),
      highest_id_(highest_id) {}

Settings Input::settings_with(Matrix rows, std::span<const Id> ids) const {
  Settings settings = complete(settings_, rows);
  if (!settings.id_type && rows.rows > 0)
    settings.id_type = ids.empty() ? IdType::uint64 : ids[0].type();
  return settings;
}

void Input::check(Matrix rows, std::span<const Id> ids, const Tick& tick) const {
  const Settings settings = settings_with(rows, ids);
  check_settings(settings, room_.memory);
  if (rows.rows > max_items - rows_) {
    throw Error(Errc::invalid_value, max_items,
                fmt::format("an index holds at most {} items; split the data", max_items));
  }
  check_ids(rows.rows, ids, settings.id_type.value_or(IdType::uint64));
  metric::Converter converter(*settings.type, *settings.metric, *settings.dimensions);
  for (std::size_t i = 0; i < rows.rows || i == 0; i += rows_per_tick) {
    if (i > 0) tick();
    converter.check(rows.slice(i, std::min(rows_per_tick, rows.rows - i)), rows_ + i);
  }
  sets::require_memory_for(rows, settings.shingle.value_or(Shingle()), room_.memory, rows_);
}

void Input::check_ids(std::size_t count, std::span<const Id> ids, IdType type) const {
  if (!ids.empty() && ids.size() != count) {
    throw Error(Errc::invalid_argument,
                fmt::format("there are {} ids for {} rows; give one id a row", ids.size(), count));
  }
  for (std::size_t i = 0; i < ids.size(); ++i) {
    if (const auto fault = fault_of(ids[i], type))
      throw Error(Errc::invalid_value, rows_ + i, *fault);
  }
  if (!ids.empty() || count == 0) return;
  if (type == IdType::string) {
    throw Error(Errc::invalid_value, rows_,
                "the row has no id, and string ids cannot be made up; give every row an id");
  }
  if (count > std::numeric_limits<std::uint64_t>::max() - highest_id_.value_or(0)) {
    throw Error(Errc::invalid_value, rows_,
                fmt::format("the row has no id, and too few numbers are left above the id {}; give "
                            "every row an id",
                            highest_id_.value_or(0)));
  }
}

void Input::check_removal(std::span<const Id> ids) const {
  for (const Id& id : ids) {
    if (id.type() == settings_.id_type.value_or(id.type())) continue;
    throw Error(Errc::invalid_value, fmt::format("cannot remove {:?}: {}", id.to_string(),
                                                 *fault_of(id, *settings_.id_type)));
  }
}

void Input::remove(std::span<const Id> ids) {
  for (const Id& id : ids) {
    // An index that has no type of id yet holds none to remove, nor can any have a faulty one.
    if (!settings_.id_type || id.text().size() > max_id_bytes) continue;
    removals_.append(storage::bytes_of(&rows_, 1), query::key_of(id));
    are_distinct_ = false;
  }
}

void Input::append(Bytes value, Bytes key) {
  longest_id_ = std::max(longest_id_, key.size());
  if (!is_document(*settings_.type)) return records_.append(value, key);
  const auto size = static_cast<storage::DocumentSize>(value.size());
  char* out = records_.extend(sizeof size + size + key.size());
  for (const Bytes piece : {storage::bytes_of(&size, 1), value, key})
    out = storage::copy_bytes(piece, out);
}

void Input::add_stored(Bytes key, Vector value, Metric metric, bool may_repeat) {
  // New numbers that ascend lie above all the stored ones.
  if (may_repeat || (rows_ > 0 && settings_.id_type == IdType::string)) are_distinct_ = false;
  if (settings_.id_type == IdType::uint64)
    highest_id_ = std::max(highest_id_.value_or(0), storage::from_big_endian<std::uint64_t>(key));
  try {
    if (is_document(value.type))
      sets::require_memory_for(Matrix(value), settings_.shingle.value_or(Shingle()), room_.memory,
                               {});
    if (value.type == settings_.type && metric == settings_.metric)
      return append(value.bytes(), key);
    if (!converter_) converter_.emplace(*settings_.type, *settings_.metric, *settings_.dimensions);
    aligned_.assign(value.bytes().begin(), value.bytes().end());
    value.data = aligned_.data();
    converter_->check(Matrix(value));
  } catch (const Error& error) {
    if (error.code() == Errc::io || error.code() == Errc::disk_full) throw;
    throw Error(error.code(),
                fmt::format("the item {:?}: {}", query::id_of(key, *settings_.id_type).to_string(),
                            error.cause()));
  }
  append(converter_->convert(value).bytes(), key);
}

void Input::add(Matrix rows, std::span<const Id> ids, const Tick& tick) {
  settings_ = settings_with(rows, ids);
  metric::Converter converter(*settings_.type, *settings_.metric, *settings_.dimensions);
  std::size_t bytes = rows.rows * size_of(*settings_.type, *settings_.dimensions);
  for (std::size_t i = 0; is_document(rows.type) && i < rows.rows; ++i)
    bytes += rows.row(i).dimensions;
  touch(records_.room_for(bytes), room_.threads);
  if (ids.empty() && rows.rows > 0 && !first_new_id_)
    first_new_id_ = highest_id_ ? *highest_id_ + 1 : 0;
  for (std::size_t i = 0; i < rows.rows; ++i) {
    const std::uint64_t number = !ids.empty()  ? ids[i].number()
                                 : highest_id_ ? *highest_id_ + 1
                                               : 0;
    const storage::BigEndian digits(number);
    const Bytes key = settings_.id_type == IdType::string ? ids[i].text() : digits.bytes();
    if (settings_.id_type == IdType::string) {
      are_distinct_ = are_distinct_ && key > last_text_;
      last_text_ = key;
    } else {
      are_distinct_ = are_distinct_ && number > highest_id_;
      highest_id_ = std::max(highest_id_.value_or(0), number);
    }
    append(converter.convert(rows.row(i)).bytes(), key);
    if (++rows_ % rows_per_tick == 0) tick();
  }
}

storage::Meta Input::meta() const {
  const Settings settings = complete(settings_, std::nullopt);
  check_settings(settings, room_.memory);
  storage::Meta meta = meta_of(settings);
  meta.longest_id = longest_id_;
  meta.highest_id = highest_id_;
  meta.given.value_type = settings_.type.has_value();
  return meta;
}

void Input::for_each_piece(const storage::Meta& shape, std::size_t bytes,
                           const std::function<void(std::span<const Change>)>& visit) {
  Spool::Reader records(records_, bytes);
  Spool::Reader removals(removals_, bytes);
  std::span<const storage::Record> next_records;
  std::span<const storage::Record> next_removals;
  std::uint64_t row = 0;
  std::uint64_t removed = 0;
  std::vector<Change> piece;
  const auto refill = [&](auto& next, Spool::Reader& reader) {
    // The piece points into the block that is about to be replaced.
    if (&reader == &records ? row > 0 : removed > 0) visit(std::exchange(piece, {}));
    next = reader.next_block();
  };
  while (row < rows_ || removed < removals_.count()) {
    if (next_records.empty() && row < rows_) refill(next_records, records);
    if (next_removals.empty() && removed < removals_.count()) refill(next_removals, removals);
    if (!next_removals.empty() && rows_before(next_removals[0]) == row) {
      piece.push_back({key_of_removal(next_removals[0]), std::nullopt});
      next_removals = next_removals.subspan(1);
      ++removed;
    } else {
      piece.push_back({shape.key_in(next_records[0].bytes()), next_records[0]});
      next_records = next_records.subspan(1);
      ++row;
    }
  }
  visit(piece);
}

Spool Input::finish(const Plan& plan, WriteSummary& summary, const Tick& tick) {
  summary.first_new_id = first_new_id_;
  if (are_distinct_) {
    summary.added = rows_;
    summary.count = records_.count();
    return std::move(records_);
  }
  const auto tick_at = [&](std::uint64_t row) {
    if (row % rows_per_tick == 0) tick();
  };
  // The turns of an id sort by age. A stored item's is its row; from `first_change` on, a row has
  // an odd one, after the even one of the removals before it.
  constexpr std::uint64_t first_change = std::uint64_t{1} << 62;
  const storage::Meta shape = meta();
  storage::Sorter by_id(room_.folder, plan.sorter);
  std::uint64_t row = 0;
  for (Spool::Reader reader(records_, plan.pages); const auto record = reader.next();
       tick_at(++row)) {
    by_id.add(shape.key_in(record->bytes()),
              storage::BigEndian(row < rows_ ? first_change + 2 * row + 1 : row).bytes());
  }
  for (Spool::Reader reader(removals_, plan.pages); const auto removal = reader.next();) {
    by_id.add(key_of_removal(*removal),
              storage::BigEndian(first_change + 2 * rows_before(*removal)).bytes());
  }

  storage::Sorter replaced(room_.folder, plan.sorter);
  summary.count = records_.count();
  std::string last_key;
  bool is_there = false;
  by_id.drain([&](Bytes key, Bytes digits) {
    const auto turn = storage::from_big_endian<std::uint64_t>(digits);
    const bool is_stored = turn < first_change;
    is_there = is_there && key == last_key;
    if (is_there) {
      if (is_stored && on_clash) on_clash(key);
      replaced.add(storage::BigEndian(row).bytes(), {});
      --summary.count;
    }
    last_key = key;
    is_there = is_stored || count_change(turn % 2 == 0, is_there, summary);
    row = is_stored ? turn : (turn - first_change) / 2;
    if (is_there) tick_at(row);
  });
  if (summary.count == records_.count()) return std::move(records_);

  if (2 * records_.bytes() > plan.records) records_.spill();
  Spool old = std::move(records_);
  Spool kept(room_.folder, plan.records);
  Spool::Reader reader(old, plan.pages);
  row = 0;
  const auto keep_until = [&](std::uint64_t end) {
    for (; row < end; tick_at(++row)) kept.append(reader.next()->bytes());
  };
  replaced.drain([&](Bytes digits, Bytes /*value*/) {
    keep_until(storage::from_big_endian<std::uint64_t>(digits));
    reader.next();
    ++row;
  });
  keep_until(old.count());
  return kept;
}

}  // namespace nearstone::write
