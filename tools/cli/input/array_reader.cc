// Reads a two-dimensional array of binary numbers whose shape is known.
#include "input/array_reader.h"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <cstring>
#include <numeric>

#include "interrupt.h"
#include "words.h"

namespace nearstone::cli {
namespace {

// A size known at compile time lets the loops below make no call for each element.
template <std::size_t Size = 1, class Call>
void with_constant_size(std::size_t size, const Call& call) {
  if (size == Size) {
    call(std::integral_constant<std::size_t, Size>());
  } else if constexpr (Size < sizeof(long double)) {
    with_constant_size<2 * Size>(size, call);
  }
}

void swap_byte_order(std::span<std::byte> elements, std::size_t element_size) {
  with_constant_size(element_size, [elements](auto size) {
    for (std::size_t at = 0; at < elements.size(); at += size) {
      std::reverse(&elements[at], &elements[at] + size);
    }
  });
}

void spread(std::span<const std::byte> elements, std::size_t element_size, std::byte* destination,
            std::size_t stride) {
  with_constant_size(element_size, [=](auto size) {
    for (std::size_t i = 0; i < elements.size() / size; ++i) {
      std::memcpy(destination + i * stride, &elements[i * size], size);
    }
  });
}

std::uint64_t length_of(const ArrayLayout& layout) {
  const bool is_packed = layout.element.type == ValueType::bits && layout.columns <= max_dimensions;
  return layout.columns * (is_packed ? 8 * layout.element.size : 1);
}

class ArrayReader : public Reader {
 public:
  ArrayReader(ByteSource& source, const ArrayLayout& layout)
      : source_(source), layout_(layout), row_bytes_(layout.columns * layout.element.size) {
    if (layout.column_major) source.make_seekable(total_bytes() + 1);
    if (const auto size = source.remaining()) require_size(*size);
  }

  void read(Batch& batch) override {
    const Element& element = layout_.element;
    const std::size_t widened_bytes = element.widen != nullptr ? layout_.columns * 8 : 0;
    const auto rows = std::min<std::uint64_t>(
        {layout_.rows - next_row_, batch.most_rows, batch_bytes / (row_bytes_ + widened_bytes)});
    batch.type = element.type;
    batch.dimensions = length_of(layout_);
    std::span<std::byte> elements = batch.resize(rows);
    if (element.widen != nullptr) {
      batch.packed.resize(rows * row_bytes_);
      elements = batch.packed;
    }
    if (layout_.column_major) {
      gather_columns(elements, rows);
    } else {
      read_rows(elements);
    }
    // The bytes of bits are wanted most significant first.
    if (element.big_endian != (element.type == ValueType::bits)) {
      swap_byte_order(elements, element.size);
    }
    if (layout_.may_be_unpacked && next_row_ == 0 && rows > 0) refuse_unpacked(elements);
    if (element.widen != nullptr) {
      element.widen(elements.data(), batch.numbers.size(), batch.numbers.data());
    }
    std::iota(batch.positions.begin(), batch.positions.end(), next_row_);
    next_row_ += rows;
  }

 private:
  [[nodiscard]] std::uint64_t total_bytes() const { return layout_.rows * row_bytes_; }

  void require_size(std::uint64_t size) const {
    if (size == total_bytes()) return;
    const std::string promise =
        fmt::format("its header promises {} of {}, which take {}", counted(layout_.rows, "row"),
                    counted(layout_.columns, "value"), counted(total_bytes(), "byte"));
    if (size > total_bytes()) {
      source_.place().fail(promise + ", but more follow; it may be of another format or type");
    }
    source_.place().fail(fmt::format("the file is cut off: {}, but it has {}", promise, size));
  }

  void refuse_unpacked(std::span<const std::byte> words) const {
    const std::size_t size = layout_.element.size;
    for (std::size_t i = 0; i < words.size(); ++i) {
      if (words[i] > std::byte{i % size == size - 1}) return;
    }
    source_.place().fail(
        fmt::format("the first rows hold only 0 and 1; pass --dimensions {} if each is a bit, or "
                    "--dimensions {} if each is a word of packed bits",
                    layout_.columns, length_of(layout_)),
        Errc::invalid_argument);
  }

  void read_rows(std::span<std::byte> rows) {
    std::byte extra{};
    const std::size_t count =
        rows.empty() ? source_.read(&extra, 1) : source_.read(rows.data(), rows.size());
    if (count != rows.size()) require_size(next_row_ * row_bytes_ + count);
  }

  void gather_columns(std::span<std::byte> packed, std::size_t rows) {
    stop_if_interrupted();
    const std::size_t size = layout_.element.size;
    std::vector<std::byte> piece(rows * size);
    for (std::size_t column = 0; column < layout_.columns && rows > 0; ++column) {
      source_.read_ahead((column * layout_.rows + next_row_) * size, piece.data(), piece.size());
      spread(piece, size, &packed[column * size], row_bytes_);
    }
  }

  ByteSource& source_;
  ArrayLayout layout_;
  std::size_t row_bytes_;
  std::uint64_t next_row_ = 0;
};

}  // namespace

std::unique_ptr<Reader> open_array(ByteSource& source, Schema& schema, const ArrayLayout& layout) {
  schema.require_length(length_of(layout), source.place());
  if (layout.rows > max_items) {
    source.place().fail(
        fmt::format("its header promises {} rows; the limit is {}", layout.rows, max_items));
  }
  return std::make_unique<ArrayReader>(source, layout);
}

// A "bin" file is the number of rows and the number of columns, as uint32, and then the array.
std::unique_ptr<Reader> open_bin(ByteSource& source, Schema& schema, ValueType type) {
  std::array<std::uint32_t, 2> shape{};
  if (source.read(shape.data(), sizeof shape) < sizeof shape) {
    source.place().fail("the file is cut off within its 8-byte header");
  }
  const Element element{.size = size_of(type), .type = type};
  return open_array(source, schema, {.rows = shape[0], .columns = shape[1], .element = element});
}

}  // namespace nearstone::cli
