// What goes into an index and comes out of it: ids, vectors, items and hits.
#pragma once

#include <compare>
#include <concepts>
#include <cstddef>
#include <cstdint>
#include <iosfwd>
#include <memory>
#include <ranges>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "nearstone/error.h"

namespace nearstone {

inline constexpr std::size_t max_dimensions = 16384;
inline constexpr std::size_t max_id_bytes = 1024;
inline constexpr std::uint64_t max_items = 4'000'000'000;

// The numbers of these enums are stored on disk: never renumber.
enum class IdType : std::uint8_t { uint64 = 1, string = 2 };
enum class ValueType : std::uint8_t { float32 = 1, float16 = 2, uint8 = 3, int8 = 4, float64 = 5 };

// A uint64 or a UTF-8 string. Numbers order by value, strings by their bytes.
class Id {
 public:
  Id() = default;
  template <std::integral Integer>
  Id(Integer number) : number_(static_cast<std::uint64_t>(number)) {
    if (std::cmp_less(number, 0)) {
      throw Error(Errc::invalid_value,
                  "id " + std::to_string(number) + " is negative; use ids from 0 up, or strings");
    }
  }
  Id(std::string text) : text_(std::make_shared<const std::string>(std::move(text))) {}
  Id(const char* text) : Id(std::string(text)) {}

  [[nodiscard]] IdType type() const { return text_ ? IdType::string : IdType::uint64; }
  // 0 for a string.
  [[nodiscard]] std::uint64_t number() const { return number_; }
  // Empty for a number.
  [[nodiscard]] std::string_view text() const { return text_ ? *text_ : std::string_view(); }
  // The string, or the number's digits.
  [[nodiscard]] std::string to_string() const { return text_ ? *text_ : std::to_string(number_); }

  friend bool operator==(const Id& a, const Id& b) { return std::is_eq(a <=> b); }
  friend std::strong_ordering operator<=>(const Id& a, const Id& b) {
    if (a.type() != b.type()) return a.type() <=> b.type();
    return a.text_ ? a.text() <=> b.text() : a.number_ <=> b.number_;
  }
  friend std::ostream& operator<<(std::ostream& out, const Id& id);

 private:
  std::uint64_t number_ = 0;
  std::shared_ptr<const std::string> text_;
};

// The bits of an IEEE 754 half-precision number.
enum class Float16 : std::uint16_t {};

// Maps an element type to its ValueType.
constexpr ValueType value_type_of(const float* /*values*/) { return ValueType::float32; }
constexpr ValueType value_type_of(const Float16* /*values*/) { return ValueType::float16; }
constexpr ValueType value_type_of(const std::uint8_t* /*values*/) { return ValueType::uint8; }
constexpr ValueType value_type_of(const std::int8_t* /*values*/) { return ValueType::int8; }
constexpr ValueType value_type_of(const double* /*values*/) { return ValueType::float64; }

// Bytes in one element.
constexpr std::size_t size_of(ValueType type) {
  switch (type) {
    case ValueType::float64: return 8;
    case ValueType::float32: return 4;
    case ValueType::float16: return 2;
    default: return 1;
  }
}

template <class Range>
concept Numbers = std::ranges::contiguous_range<Range> && requires(const Range& range) {
  value_type_of(std::ranges::data(range));
};

// A view of one vector; any std::vector, std::array or std::span of numbers converts to it.
struct Vector {
  Vector(const void* values, ValueType value_type, std::size_t length)
      : data(values), type(value_type), dimensions(length) {}
  template <Numbers Range>
  Vector(const Range& values)
      : Vector(std::ranges::data(values), value_type_of(std::ranges::data(values)),
               std::ranges::size(values)) {}

  const void* data;
  ValueType type;
  std::size_t dimensions;
};

// A view of vectors that lie one after another, aligned and in the machine's byte order.
struct Matrix {
  Matrix(const void* values, ValueType value_type, std::size_t row_count, std::size_t length)
      : data(values), type(value_type), rows(row_count), dimensions(length) {}
  // Throws unless `values` holds whole rows.
  template <Numbers Range>
  Matrix(const Range& values, std::size_t length) : Matrix(Vector(values), length) {}
  Matrix(Vector values, std::size_t length);
  explicit Matrix(Vector one_row) : Matrix(one_row.data, one_row.type, 1, one_row.dimensions) {}

  [[nodiscard]] Vector row(std::size_t index) const {
    return {slice(index, 1).data, type, dimensions};
  }
  [[nodiscard]] Matrix slice(std::size_t first, std::size_t count) const {
    const std::size_t offset = first * dimensions * size_of(type);
    return {static_cast<const std::byte*>(data) + offset, type, count, dimensions};
  }

  const void* data;
  ValueType type;
  std::size_t rows;
  std::size_t dimensions;
};

// A stored item. Doubles hold every stored type without loss.
struct Item {
  Id id;
  std::vector<double> vector;

  friend bool operator==(const Item&, const Item&) = default;
};

struct Hit {
  Id id;
  double distance = 0;

  friend bool operator==(const Hit&, const Hit&) = default;
};

}  // namespace nearstone
