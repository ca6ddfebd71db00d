// What goes into an index and comes out of it: ids, values, items and hits.
#pragma once

#include <compare>
#include <concepts>
#include <cstddef>
#include <cstdint>
#include <iosfwd>
#include <memory>
#include <ranges>
#include <span>
#include <string>
#include <string_view>
#include <utility>
#include <variant>
#include <vector>

#include "nearstone/attributes.h"
#include "nearstone/error.h"

namespace nearstone {

inline constexpr std::size_t max_dimensions = 16384;
inline constexpr std::size_t max_id_bytes = 1024;
inline constexpr std::size_t max_document_bytes = std::size_t{128} << 20;  // Of a text or a set.
inline constexpr std::uint64_t max_items = 4'000'000'000;

// The numbers of these enums are stored on disk: never renumber.
enum class IdType : std::uint8_t { uint64 = 1, string = 2 };
enum class ValueType : std::uint8_t {
  float32 = 1,
  float16 = 2,
  uint8 = 3,
  int8 = 4,
  float64 = 5,
  bits = 6,     // Eight dimensions to a byte, most significant first. Spare bits are 0.
  set = 7,      // A Set.
  weights = 8,  // A WeightedSet.
  text = 9,     // UTF-8.
};

constexpr bool is_dense(ValueType type) { return type < ValueType::bits; }
// Sets and texts, which have no dimensions and differ in length.
constexpr bool is_document(ValueType type) { return type > ValueType::bits; }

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

// Bytes in a vector of so many dimensions.
constexpr std::size_t size_of(ValueType type, std::size_t dimensions = 1) {
  switch (type) {
    case ValueType::float64: return 8 * dimensions;
    case ValueType::float32: return 4 * dimensions;
    case ValueType::float16: return 2 * dimensions;
    case ValueType::bits: return (dimensions + 7) / 8;
    default: return dimensions;
  }
}

template <class Range>
concept Numbers = std::ranges::contiguous_range<Range> && requires(const Range& range) {
  value_type_of(std::ranges::data(range));
};

// A view of one value. Any std::vector, std::array or std::span of numbers converts to it, as do
// text, a Set and a WeightedSet.
//
// An index of bits also takes numbers that are all 0 or 1, and uint8 that hold packed bits. The
// index's dimensions tell those two apart; without them, uint8 that are all 0 or 1 are refused.
struct Vector {
  Vector(const void* values, ValueType value_type, std::size_t length)
      : data(values), type(value_type), dimensions(length) {}
  template <Numbers Range>
  Vector(const Range& values)
      : Vector(std::ranges::data(values), value_type_of(std::ranges::data(values)),
               std::ranges::size(values)) {}
  Vector(std::string_view text) : Vector(text.data(), ValueType::text, text.size()) {}
  Vector(const std::string& text) : Vector(std::string_view(text)) {}
  Vector(const char* text) : Vector(std::string_view(text)) {}

  [[nodiscard]] std::string_view bytes() const {
    return {static_cast<const char*>(data), size_of(type, dimensions)};
  }

  const void* data;
  ValueType type;
  std::size_t dimensions;  // Of a document, its bytes.
};

// A view of values of one type. Vectors lie one after another, aligned and in the machine's byte
// order; documents lie anywhere.
struct Matrix {
  Matrix(const void* values, ValueType value_type, std::size_t row_count, std::size_t length)
      : data(values), type(value_type), rows(row_count), dimensions(length) {}
  // Throws unless `values` holds whole rows.
  template <Numbers Range>
  Matrix(const Range& values, std::size_t length) : Matrix(Vector(values), length) {}
  Matrix(Vector values, std::size_t length);
  explicit Matrix(Vector one_row) : Matrix(one_row.data, one_row.type, 1, one_row.dimensions) {}
  // Texts, or the bytes() of sets.
  explicit Matrix(std::span<const std::string_view> all, ValueType value_type = ValueType::text)
      : data(nullptr), type(value_type), rows(all.size()), dimensions(0), documents(all.data()) {}

  [[nodiscard]] Vector row(std::size_t index) const {
    if (documents != nullptr) return {documents[index].data(), type, documents[index].size()};
    return {slice(index, 1).data, type, dimensions};
  }
  [[nodiscard]] Matrix slice(std::size_t first, std::size_t count) const {
    if (documents != nullptr) return Matrix({documents + first, count}, type);
    const std::size_t offset = first * size_of(type, dimensions);
    return {static_cast<const std::byte*>(data) + offset, type, count, dimensions};
  }

  const void* data;
  ValueType type;
  std::size_t rows;
  std::size_t dimensions;
  const std::string_view* documents = nullptr;
};

// A member of a set. The number 7 and the string "7" differ.
using Token = std::variant<std::int64_t, std::string>;

// A stored item, as it was given. Only the fields of the index's type are filled.
struct Item {
  Id id;
  std::vector<double> vector{};  // Doubles hold every stored type without loss; a bit is 0 or 1.
  std::string text{};
  std::vector<Token> set{};
  std::vector<double> weights{};  // One for each of `set`.
  Attributes attributes{};        // From a box, only those to show.

  friend bool operator==(const Item&, const Item&) = default;
};

struct Hit {
  Id id;
  double distance = 0;
  Attributes attributes{};  // Those to show.

  friend bool operator==(const Hit&, const Hit&) = default;
};

// One result of a join.
struct Pair {
  Id left;
  Id right;
  double distance = 0;

  friend bool operator==(const Pair&, const Pair&) = default;
};

// An item that dedup drops, and the one that it gives way to.
struct Duplicate {
  Id id;
  Id kept;
  double distance = 0;

  friend bool operator==(const Duplicate&, const Duplicate&) = default;
};

}  // namespace nearstone
