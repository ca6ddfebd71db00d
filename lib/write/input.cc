#include "lib/write/input.h"

#include <fmt/core.h>

#include <limits>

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
void touch(std::span<char> memory, const query::Workers& workers) {
  constexpr std::size_t piece = 4 * storage::mib;
  workers.run(memory.size() / piece, [&](std::size_t task, std::size_t /*worker*/) {
    for (std::size_t at = 0; at < piece; at += 4 * storage::kib) memory[task * piece + at] = 0;
  });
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

Input::Input(Settings settings, std::filesystem::path folder, std::size_t memory,
             std::size_t threads)
    : settings_(std::move(settings)),
      folder_(std::move(folder)),
      memory_(memory),
      workers_(threads),
      records_(folder_, Plan(memory, 1).records) {}

Settings Input::settings_with(Matrix rows, std::span<const Id> ids) const {
  Settings settings = complete(settings_, rows);
  if (!settings.id_type && rows.rows > 0)
    settings.id_type = ids.empty() ? IdType::uint64 : ids[0].type();
  return settings;
}

void Input::check(Matrix rows, std::span<const Id> ids, const std::function<void()>& tick) const {
  const Settings settings = settings_with(rows, ids);
  check_settings(settings, memory_);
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
  sets::require_memory_for(rows, settings.shingle.value_or(Shingle()), memory_, rows_);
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

void Input::add(Matrix rows, std::span<const Id> ids, const std::function<void()>& tick) {
  settings_ = settings_with(rows, ids);
  metric::Converter converter(*settings_.type, *settings_.metric, *settings_.dimensions);
  std::size_t bytes = rows.rows * size_of(*settings_.type, *settings_.dimensions);
  for (std::size_t i = 0; is_document(rows.type) && i < rows.rows; ++i)
    bytes += rows.row(i).dimensions;
  touch(records_.room_for(bytes), workers_);
  for (std::size_t i = 0; i < rows.rows; ++i) {
    const std::uint64_t number = !ids.empty()  ? ids[i].number()
                                 : highest_id_ ? *highest_id_ + 1
                                               : 0;
    const storage::BigEndian digits(number);
    const Bytes key = settings_.id_type == IdType::string ? ids[i].text() : digits.bytes();
    if (settings_.id_type == IdType::string) {
      ascending_ = ascending_ && key > last_text_;
      last_text_ = key;
    } else {
      ascending_ = ascending_ && number > highest_id_;
      highest_id_ = std::max(highest_id_.value_or(0), number);
    }
    longest_id_ = std::max(longest_id_, key.size());
    const Bytes value = converter.convert(rows.row(i)).bytes();
    if (is_document(*settings_.type)) {
      const auto size = static_cast<storage::DocumentSize>(value.size());
      char* out = records_.extend(sizeof size + size + key.size());
      for (const Bytes piece : {storage::bytes_of(&size, 1), value, key})
        out = storage::copy_bytes(piece, out);
    } else {
      records_.append(value, key);
    }
    if (++rows_ % rows_per_tick == 0) tick();
  }
}

storage::Meta Input::meta() const {
  const Settings settings = complete(settings_, std::nullopt);
  check_settings(settings, memory_);
  storage::Meta meta = meta_of(settings);
  meta.longest_id = longest_id_;
  return meta;
}

Spool Input::finish(const Plan& plan, const std::function<void()>& tick) {
  if (ascending_) return std::move(records_);
  const auto tick_at = [&](std::uint64_t row) {
    if (row % rows_per_tick == 0) tick();
  };
  const storage::Meta shape = meta();
  storage::Sorter by_id(folder_, plan.sorter);
  std::uint64_t row = 0;
  for (Spool::Reader reader(records_, plan.pages); const auto record = reader.next();
       tick_at(++row)) {
    by_id.add(shape.key_in(record->bytes()), storage::BigEndian(row).bytes());
  }

  storage::Sorter replaced(folder_, plan.sorter);
  bool any_replaced = false;
  std::string last_key;
  by_id.drain([&](Bytes key, Bytes digits) {
    const auto number = storage::from_big_endian<std::uint64_t>(digits);
    tick_at(number);
    if (key == last_key) {
      replaced.add(storage::BigEndian(row).bytes(), {});
      any_replaced = true;
    }
    last_key = key;
    row = number;
  });
  if (!any_replaced) return std::move(records_);

  if (2 * records_.bytes() > plan.records) records_.spill();
  Spool old = std::move(records_);
  Spool kept(folder_, plan.records);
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
  keep_until(rows_);
  return kept;
}

}  // namespace nearstone::write
