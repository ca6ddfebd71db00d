#include "lib/attributes/record.h"

#include <fmt/format.h>

#include <cmath>
#include <ostream>

#include "lib/attributes/timestamps.h"
#include "lib/refuse.h"
#include "lib/sets/shingler.h"

namespace nearstone::attributes {
namespace {

template <class Number>
void append_number(AttributeType type, Number number, std::string& out) {
  (out += static_cast<char>(type)) += storage::bytes_of(&number, 1);
}

void append_length(AttributeType type, std::size_t bytes, std::string& out) {
  if (bytes > UINT32_MAX) {
    throw Error(Errc::invalid_value,
                fmt::format("an attribute has {} bytes, and those of an item may have {} in all",
                            bytes, max_attribute_bytes));
  }
  append_number(type, static_cast<std::uint32_t>(bytes), out);
}

void append_string(Bytes text, std::string& out) {
  append_length(AttributeType::string, text.size(), out);
  out += text;
}

template <class Texts>
void append_list(const Texts& texts, std::string& out) {
  std::size_t bytes = 0;
  for (const auto& text : texts) bytes += 1 + sizeof(std::uint32_t) + text.size();
  append_length(AttributeType::list, bytes, out);
  for (const auto& text : texts) append_string(text, out);
}

// A failure leaves `out` as it was.
template <class AppendCell>
void append_entry(Bytes name, std::string& out, AppendCell append) {
  if (name.empty() || name.size() > max_attribute_name_bytes) {
    throw Error(Errc::invalid_value,
                fmt::format("the name of an attribute has {} bytes; give one of 1 to {}",
                            name.size(), max_attribute_name_bytes));
  }
  const std::size_t before = out.size();
  try {
    (out += static_cast<char>(name.size())) += name;
    append();
  } catch (...) {
    out.resize(before);
    throw;
  }
}

void append_entry(Bytes name, Cell cell, Attributes& attributes) {
  std::string& out = AttributeAccess::bytes_of(attributes);
  append_entry(name, out, [&] { out += cell.bytes(); });
}

}  // namespace

Value Cell::value() const {
  switch (type()) {
    case AttributeType::integer: return as<std::int64_t>();
    case AttributeType::real: return as<double>();
    case AttributeType::boolean: return as<char>() != 0;
    case AttributeType::timestamp: return as<Timestamp>();
    case AttributeType::string: return std::string(payload());
    case AttributeType::list: {
      std::vector<std::string> texts;
      for_each_scalar([&](Cell text) { texts.emplace_back(text.payload()); });
      return texts;
    }
    default: return null;
  }
}

void append_cell(const Value& value, std::string& out) {
  std::visit(
      [&]<class Type>(const Type& one) {
        if constexpr (std::same_as<Type, std::monostate>) {
          out += static_cast<char>(AttributeType::null);
        } else if constexpr (std::same_as<Type, std::string>) {
          append_string(one, out);
        } else if constexpr (std::same_as<Type, std::vector<std::string>>) {
          append_list(one, out);
        } else {
          append_number(type_of(value), one, out);
        }
      },
      value);
}

std::optional<std::string> fault_of(Cell cell) {
  if (cell.type() == AttributeType::real && !std::isfinite(cell.as<double>()))
    return fmt::format("is {}; give a finite number, or null for none", cell.as<double>());
  if (cell.type() == AttributeType::timestamp && !is_in_range(cell.as<Timestamp>()))
    return "lies outside the years 1 to 9999; check the unit of the time";
  bool is_utf8 = true;
  if (cell.type() >= AttributeType::string)
    cell.for_each_scalar([&](Cell text) { is_utf8 &= sets::is_utf8(text.payload()); });
  if (is_utf8) return std::nullopt;
  return "is not valid UTF-8; convert it to that encoding";
}

std::optional<Cell> find_field(Bytes record, FieldNumber number) {
  std::optional<Cell> found;
  for_each_field(record, [&](FieldNumber other, Cell cell) {
    if (other == number) found = cell;
  });
  return found;
}

bool is_sound(Bytes record, const storage::Schema& schema) {
  bool agrees = true;
  std::size_t least = 0;
  const auto check = [&](FieldNumber number, Cell cell) {
    agrees = agrees && number >= std::exchange(least, number + 1U) &&
             number < schema.fields.size() && cell.type() != AttributeType::null &&
             are_alike(cell.type(), schema.fields[number].type);
    if (cell.type() == AttributeType::timestamp || cell.type() == AttributeType::real)
      agrees = agrees && !fault_of(cell);
    if (cell.type() != AttributeType::list) return;
    std::size_t bytes = 0;
    cell.for_each_scalar([&](Cell text) {
      bytes += text.type() == AttributeType::string ? text.bytes().size() : 0;
    });
    agrees = agrees && bytes == cell.payload().size();
  };
  return for_each_field(record, check) && agrees;
}

std::string updated(Bytes record, Bytes update) {
  std::string result;
  for_each_field(update, [&](FieldNumber changed, Cell cell) {
    std::size_t before = 0;
    std::size_t done = 0;
    while (done < record.size() && storage::load<FieldNumber>(&record[done]) <= changed) {
      const bool is_kept = storage::load<FieldNumber>(&record[done]) < changed;
      Bytes rest = record.substr(done + sizeof changed);
      Cell::take(rest);
      done = record.size() - rest.size();
      if (is_kept) before = done;
    }
    result += record.substr(0, before);
    record.remove_prefix(done);
    if (cell.type() != AttributeType::null) append_field(changed, cell, result);
  });
  return result += record;
}

Attributes select(Bytes record, const storage::Schema& schema,
                  std::span<const FieldNumber> fields) {
  thread_local std::vector<std::pair<FieldNumber, Cell>> cells;
  cells.clear();
  for_each_field(record, [&](FieldNumber number, Cell cell) { cells.emplace_back(number, cell); });
  Attributes selected;
  for (const FieldNumber number : fields) {
    const auto found =
        std::ranges::lower_bound(cells, number, {}, [](auto one) { return one.first; });
    if (found != cells.end() && found->first == number)
      append_entry(schema.fields[number].name, found->second, selected);
  }
  return selected;
}

Attributes select_all(Bytes record, const storage::Schema& schema) {
  Attributes selected;
  for_each_field(record, [&](FieldNumber number, Cell cell) {
    append_entry(schema.fields[number].name, cell, selected);
  });
  return selected;
}

}  // namespace nearstone::attributes

namespace nearstone {

Attributes::Attributes(std::initializer_list<Entry> entries) {
  for (const auto& [name, value] : entries) add(name, value);
}

void Attributes::add(std::string_view name, const Value& value) {
  attributes::append_entry(name, bytes_, [&] { attributes::append_cell(value, bytes_); });
}

void Attributes::add_string(std::string_view name, std::string_view text) {
  attributes::append_entry(name, bytes_, [&] { attributes::append_string(text, bytes_); });
}

void Attributes::add_list(std::string_view name, std::span<const std::string_view> texts) {
  attributes::append_entry(name, bytes_, [&] { attributes::append_list(texts, bytes_); });
}

Value Attributes::operator[](std::string_view name) const {
  std::optional<attributes::Cell> last;
  attributes::for_each_name(*this, [&](std::string_view other, attributes::Cell cell) {
    if (storage::equal_in_any_case(name, other)) last = cell;
  });
  return last ? last->value() : null;
}

std::vector<Attributes::Entry> Attributes::entries() const {
  std::vector<Entry> all;
  attributes::for_each_name(*this, [&](std::string_view name, attributes::Cell cell) {
    all.emplace_back(name, cell.value());
  });
  return all;
}

bool operator==(const Attributes& a, const Attributes& b) {
  if (a.bytes_ == b.bytes_) return true;
  bool agree = true;
  for (const Attributes* one : {&a, &b}) {
    attributes::for_each_name(*one, [&](std::string_view name, attributes::Cell /*cell*/) {
      agree &= a[name] == b[name];
    });
  }
  return agree;
}

std::ostream& operator<<(std::ostream& out, const Attributes& attributes) {
  const auto describe = []<class Type>(const Type& one) -> std::string {
    if constexpr (std::same_as<Type, std::monostate>) {
      return "null";
    } else if constexpr (std::same_as<Type, Timestamp>) {
      return to_string(one);
    } else if constexpr (std::same_as<Type, std::string>) {
      return fmt::format("{:?}", one);
    } else if constexpr (std::same_as<Type, std::vector<std::string>>) {
      return fmt::format("[{:?}]", fmt::join(one, ", "));
    } else {
      return fmt::to_string(one);
    }
  };
  std::vector<std::string> entries;
  for (const auto& [name, value] : attributes.entries())
    entries.push_back(fmt::format("{:?}: {}", name, std::visit(describe, value)));
  return out << fmt::format("{{{}}}", fmt::join(entries, ", "));
}

}  // namespace nearstone
