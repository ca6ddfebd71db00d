// Reads the header of NumPy's .npy format, versions 1 to 3.
//   bytes 0-5  "\x93NUMPY"
//   bytes 6-7  major and minor version
//   then       the header's length: 2 bytes in version 1, else 4, little-endian
//   then       a Python literal: {'descr': '<f4', 'fortran_order': False, 'shape': (3, 2), }
#include <fmt/core.h>

#include <array>
#include <cstring>

#include "input/array_reader.h"
#include "input/numbers.h"
#include "words.h"

namespace nearstone::cli {
namespace {

constexpr std::string_view magic = "\x93NUMPY";
constexpr std::size_t word_bytes = sizeof(std::uint64_t);
constexpr std::uint32_t max_header_bytes = 1 << 20;

template <class Number>
constexpr Element widened() {
  const Widen widen = [](const std::byte* elements, std::size_t count, double* values) {
    for (std::size_t i = 0; i < count; ++i) {
      Number number;
      std::memcpy(&number, elements + i * sizeof number, sizeof number);
      values[i] = static_cast<double>(number);
    }
  };
  return {.size = sizeof(Number), .widen = widen};
}

constexpr Element kept(ValueType type) { return {.size = size_of(type), .type = type}; }

struct NumberKind {
  char letter;
  Element element;
};

constexpr auto number_kinds = std::to_array<NumberKind>({
    {'f', kept(ValueType::float32)},
    {'f', kept(ValueType::float16)},
    {'u', kept(ValueType::uint8)},
    {'i', kept(ValueType::int8)},
    {'f', kept(ValueType::float64)},
    {'f', widened<long double>()},
    {'u', widened<std::uint16_t>()},
    {'i', widened<std::int16_t>()},
    {'u', widened<std::uint32_t>()},
    {'i', widened<std::int32_t>()},
    {'u', widened<std::uint64_t>()},
    {'i', widened<std::int64_t>()},
    {'b', widened<std::uint8_t>()},
});

class NpyHeader {
 public:
  explicit NpyHeader(ByteSource& source) : place_(source.place()) {
    std::array<char, 8> start{};
    source.read(start.data(), start.size());
    if (std::string_view(start.data(), magic.size()) != magic) {
      place_.fail("this is not a .npy file; write one with numpy.save");
    }
    const int version = static_cast<unsigned char>(start[6]);
    if (version < 1 || version > 3) place_.fail(fmt::format("unknown .npy version {}", version));
    std::uint32_t length = 0;
    read_part(source, &length, version == 1 ? 2 : 4);
    if (length > max_header_bytes) fail_damaged();
    text_.resize(length);
    read_part(source, text_.data(), length);
  }

  [[nodiscard]] NumberKind kind() const {
    std::string_view type = value_of("descr");
    if (type.starts_with('[')) {
      place_.fail("the array has named fields; save a plain array of numbers");
    }
    type = enclosed(type, type.front());
    const bool big_endian = type.starts_with('>');
    if (type.find_first_of("<>|=") == 0) type.remove_prefix(1);
    for (auto [letter, element] : number_kinds) {
      element.big_endian = big_endian;
      if (type == fmt::format("{}{}", letter, element.size)) return {letter, element};
    }
    place_.fail(
        fmt::format("the array's type {} is not a real number; convert it with "
                    ".astype('float32')",
                    in_quotes(type)));
  }

  [[nodiscard]] bool column_major() const {
    const std::string_view value = value_of("fortran_order");
    if (!value.starts_with("True") && !value.starts_with("False")) fail_damaged();
    return value.starts_with("True");
  }

  [[nodiscard]] std::vector<std::uint64_t> shape() const {
    std::vector<std::uint64_t> sizes;
    for (std::string_view rest = enclosed(value_of("shape"), ')'); !trimmed(rest).empty();) {
      const std::size_t length = std::min(rest.find(','), rest.size());
      std::string_view digits = trimmed(rest.substr(0, length));
      if (digits.ends_with('L')) digits.remove_suffix(1);  // Written by Python 2.
      const auto size = parse_unsigned(digits);
      if (!size) fail_damaged();
      sizes.push_back(*size);
      rest.remove_prefix(std::min(length + 1, rest.size()));
    }
    return sizes;
  }

 private:
  [[noreturn]] void fail_damaged() const { place_.fail("its .npy header is damaged"); }

  void read_part(ByteSource& source, void* part, std::size_t size) const {
    if (source.read(part, size) < size) place_.fail("the file is cut off within its header");
  }

  // The text from the key's value onwards, never empty.
  [[nodiscard]] std::string_view value_of(std::string_view key) const {
    const std::size_t colon = text_.find(':', text_.find(key));
    if (colon == std::string::npos) fail_damaged();
    const std::string_view value = trimmed(std::string_view(text_).substr(colon + 1));
    if (value.empty()) fail_damaged();
    return value;
  }

  // What lies between the first character and `close`.
  [[nodiscard]] std::string_view enclosed(std::string_view value, char close) const {
    const std::size_t end = value.find(close, 1);
    if (end == std::string_view::npos) fail_damaged();
    return value.substr(1, end - 1);
  }

  Place place_;
  std::string text_;
};

}  // namespace

std::unique_ptr<Reader> open_npy(ByteSource& source, Schema& schema) {
  const NpyHeader header(source);
  auto [letter, element] = header.kind();
  std::vector<std::uint64_t> shape = header.shape();
  const bool has_words = schema.takes_bits() && letter == 'u' && element.size == word_bytes;
  // One axis is one vector, unless vectors are known to have one value, or may have one word.
  const bool is_column =
      has_words ? schema.dimensions.value_or(1) <= 8 * word_bytes : schema.dimensions == 1;
  if (shape.size() == 1) shape.insert(is_column ? shape.end() : shape.begin(), 1);
  if (shape.size() != 2) {
    source.place().fail(
        fmt::format("the array has {} axes; reshape it to (rows, dimensions)", shape.size()));
  }
  if (schema.takes_bits() && letter == 'b') element = kept(ValueType::int8);
  if (has_words && schema.dimensions != shape[1]) {
    element = {.size = word_bytes, .type = ValueType::bits, .big_endian = element.big_endian};
  }
  return open_array(
      source, schema,
      {shape[0], shape[1], element, header.column_major(), has_words && !schema.dimensions});
}

}  // namespace nearstone::cli
