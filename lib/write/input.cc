#include "lib/write/input.h"

#include <fmt/format.h>

#include <limits>

#include "lib/attributes/reading.h"
#include "lib/query/ids.h"
#include "lib/refuse.h"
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

// Begins an entry of the edits. Its key follows, and then its attributes.
struct EditHead {
  std::uint64_t records_before : 46;
  std::uint64_t key_bytes : 16;
  Change::Kind kind : 2;
};

Change change_in(storage::Record edit) {
  const auto head = storage::load<EditHead>(edit.data());
  const Bytes rest = edit.bytes().substr(sizeof head);
  return {head.kind, rest.substr(0, head.key_bytes), rest.substr(head.key_bytes)};
}

// Begins what is sorted under an id, so that its changes come by age. The attributes follow.
struct Turn {
  std::uint64_t order;  // Big-endian.
  std::uint64_t row : 61;
  bool is_stored : 1;
  Change::Kind kind : 2;
};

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

Input::Input(Settings settings, Room room, const storage::Meta& earlier)
    : settings_(std::move(settings)),
      room_(std::move(room)),
      records_(room_.folder, room_.buffer),
      edits_(room_.folder, room_.buffer / 4),
      encoder_(earlier.schema),
      highest_id_(earlier.highest_id) {}

Settings Input::settings_with(Matrix rows, std::span<const Id> ids) const {
  Settings settings = complete(settings_, rows);
  if (!settings.id_type && rows.rows > 0)
    settings.id_type = ids.empty() ? IdType::uint64 : ids[0].type();
  return settings;
}

void Input::check(Matrix rows, std::span<const Id> ids, std::span<const Attributes> attributes,
                  const Tick& tick) const {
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
  if (!attributes.empty()) check_attributes(rows.rows, attributes, rows_);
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

void Input::check_attributes(std::size_t count, std::span<const Attributes> attributes,
                             std::uint64_t first_row) const {
  if (attributes.size() != count) {
    refuse(fmt::format("there are attributes for {} rows, and {} rows; give those of each row",
                       attributes.size(), count));
  }
  attributes::Encoder trial = encoder_;
  for (std::size_t i = 0; i < count; ++i) {
    try {
      trial.encode(attributes[i], true);
    } catch (const Error& error) {
      throw Error(error.code(), first_row + i, std::string(error.cause()));
    }
  }
}

void Input::check_id_types(std::span<const Id> ids, std::string_view verb) const {
  for (const Id& id : ids) {
    if (id.type() == settings_.id_type.value_or(id.type())) continue;
    throw Error(Errc::invalid_value, fmt::format("cannot {} {:?}: {}", verb, id.to_string(),
                                                 *fault_of(id, *settings_.id_type)));
  }
}

void Input::check_removal(std::span<const Id> ids) const { check_id_types(ids, "remove"); }

void Input::check_update(std::span<const Id> ids, std::span<const Attributes> attributes) const {
  check_id_types(ids, "update");
  for (std::size_t i = 0; i < ids.size(); ++i) {
    if (const auto fault = fault_of(ids[i], ids[i].type()))
      throw Error(Errc::invalid_value, updates_ + i, *fault);
  }
  check_attributes(ids.size(), attributes, updates_);
  if (!settings_.id_type && !ids.empty()) throw_absent(ids[0]);
}

// That of an add comes just before its record, and needs no key.
void Input::note(Change::Kind kind, Bytes key, Bytes attributes) {
  if (kind == Change::Kind::add && attributes.empty()) return;
  const EditHead head{records_.count(), key.size(), kind};
  char* out = edits_.extend(sizeof head + key.size() + attributes.size());
  for (const Bytes piece : {storage::bytes_of(&head, 1), key, attributes})
    out = storage::copy_bytes(piece, out);
}

void Input::update(std::span<const Id> ids, std::span<const Attributes> attributes) {
  for (std::size_t i = 0; i < ids.size(); ++i, ++updates_)
    note(Change::Kind::update, query::key_of(ids[i]), encoder_.encode(attributes[i], true));
}

void Input::remove(std::span<const Id> ids) {
  for (const Id& id : ids) {
    // An index that has no type of id yet holds none to remove, nor can any have a faulty one.
    if (settings_.id_type && id.text().size() <= max_id_bytes) remove_key(query::key_of(id));
  }
}

void Input::remove_key(Bytes key) {
  note(Change::Kind::remove, key, {});
  ++removals_;
}

void Input::append(Bytes value, Bytes key) {
  longest_id_ = std::max(longest_id_, key.size());
  if (!is_document(*settings_.type)) return records_.append(value, key);
  const auto size = static_cast<storage::DocumentSize>(value.size());
  char* out = records_.extend(sizeof size + size + key.size());
  for (const Bytes piece : {storage::bytes_of(&size, 1), value, key})
    out = storage::copy_bytes(piece, out);
}

void Input::add_stored(Bytes key, Vector value, Bytes attributes, const storage::Meta& from,
                       bool may_repeat) {
  // New numbers that ascend lie above all the stored ones.
  if (may_repeat || (rows_ > 0 && settings_.id_type == IdType::string)) are_distinct_ = false;
  if (settings_.id_type == IdType::uint64)
    highest_id_ = std::max(highest_id_.value_or(0), storage::from_big_endian<std::uint64_t>(key));
  try {
    if (!attributes.empty())
      note(Change::Kind::add, {}, encoder_.translate(attributes, *from.schema));
    if (is_document(value.type))
      sets::require_memory_for(Matrix(value), settings_.shingle.value_or(Shingle()), room_.memory,
                               {});
    if (value.type == settings_.type && from.metric == settings_.metric)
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

void Input::add(Matrix rows, std::span<const Id> ids, std::span<const Attributes> attributes,
                const Tick& tick) {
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
    if (!attributes.empty()) note(Change::Kind::add, {}, encoder_.encode(attributes[i], false));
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
  meta.schema = schema();
  meta.given.value_type = settings_.type.has_value();
  return meta;
}

void Input::for_each_piece(const storage::Meta& shape, std::size_t bytes,
                           const std::function<void(std::span<const Change>)>& visit) {
  Spool::Reader records(records_, bytes);
  Spool::Reader edits(edits_, bytes);
  std::span<const storage::Record> next_records;
  std::span<const storage::Record> next_edits;
  std::uint64_t row = 0;
  std::uint64_t edited = 0;
  std::vector<Change> piece;
  const auto refill = [&](auto& next, Spool::Reader& reader) {
    // The piece points into the block that is about to be replaced.
    if (&reader == &records ? row > 0 : edited > 0) visit(std::exchange(piece, {}));
    next = reader.next_block();
  };
  while (row < records_.count() || edited < edits_.count()) {
    if (next_records.empty() && row < records_.count()) refill(next_records, records);
    if (next_edits.empty() && edited < edits_.count()) refill(next_edits, edits);
    Change& change = piece.emplace_back(Change{Change::Kind::add, {}});
    if (!next_edits.empty() &&
        storage::load<EditHead>(next_edits[0].data()).records_before == row) {
      change = change_in(next_edits[0]);
      next_edits = next_edits.subspan(1);
      ++edited;
    }
    if (change.kind != Change::Kind::add) continue;
    change.record = next_records[0];
    change.key = shape.key_in(change.record.bytes());
    next_records = next_records.subspan(1);
    ++row;
  }
  visit(piece);
}

Survivors Input::finish(const Plan& plan, WriteSummary& summary, const Tick& tick) {
  summary.first_new_id = first_new_id_;
  summary.count = records_.count();
  Spool attributes(room_.folder, plan.table);
  const bool has_attributes = !schema()->fields.empty();
  if (are_distinct_ && edits_.count() == 0 && !has_attributes) {
    summary.added = rows_;
    return {std::move(records_), std::move(attributes)};
  }
  const storage::Meta shape = meta();
  storage::Sorter by_id(room_.folder, plan.sorter);
  std::uint64_t row = 0;
  std::uint64_t order = records_.count();  // A stored item's is its row.
  std::string value;
  for_each_piece(shape, plan.pages / 8, [&](std::span<const Change> piece) {
    tick();
    for (const Change& change : piece) {
      const bool adds = change.kind == Change::Kind::add;
      const bool is_stored = adds && row >= rows_;
      const Turn turn{storage::swap_bytes(is_stored ? row : order++), row, is_stored, change.kind};
      by_id.add(change.key, value.assign(storage::bytes_of(&turn, 1)).append(change.attributes));
      row += adds ? 1 : 0;
    }
  });
  edits_ = Spool(room_.folder, 0);

  storage::Sorter replaced(room_.folder, plan.sorter);
  std::string last_key;
  Fate fate;
  const auto end_id = [&] {
    if (std::exchange(fate.is_there, false) && has_attributes)
      attributes.append(nearstone::attributes::with_owner(fate.attributes, last_key));
  };
  by_id.drain([&](Bytes key, Bytes sorted) {
    if (++order % rows_per_tick == 0) tick();
    if (key != last_key) end_id();
    last_key = key;
    const auto turn = storage::load<Turn>(sorted.data());
    if (fate.is_there && turn.kind != Change::Kind::update) {
      if (turn.is_stored && on_clash) on_clash(key);
      replaced.add(storage::BigEndian(row).bytes(), {});
      --summary.count;
    }
    if (turn.kind == Change::Kind::add) row = turn.row;
    WriteSummary uncounted;
    fate.take({turn.kind, key, sorted.substr(sizeof turn)}, shape.id_type,
              turn.is_stored ? uncounted : summary);
  });
  end_id();
  return {summary.count == records_.count() ? std::move(records_) : without(replaced, plan, tick),
          std::move(attributes)};
}

// The records, but for those of these rows.
Spool Input::without(storage::Sorter& rows, const Plan& plan, const Tick& tick) {
  if (2 * records_.bytes() > plan.records) records_.spill();
  Spool old = std::move(records_);
  Spool kept(room_.folder, plan.records);
  Spool::Reader reader(old, plan.pages);
  std::uint64_t row = 0;
  const auto keep_until = [&](std::uint64_t end) {
    while (row < end) {
      kept.append(reader.next()->bytes());
      if (++row % rows_per_tick == 0) tick();
    }
  };
  rows.drain([&](Bytes digits, Bytes /*value*/) {
    keep_until(storage::from_big_endian<std::uint64_t>(digits));
    reader.next();
    ++row;
  });
  keep_until(old.count());
  return kept;
}

}  // namespace nearstone::write
