// Rows on their way from a file to the library.
#pragma once

#include <cstddef>
#include <cstdint>
#include <span>
#include <string>
#include <vector>

#include "input/place.h"
#include "nearstone/values.h"

namespace nearstone::cli {

// A batch is full at whichever comes first. Together they bound the readers' memory.
inline constexpr std::size_t batch_bytes = std::size_t{4} << 20;
inline constexpr std::size_t batch_rows = std::size_t{1} << 16;

// Rows of one file, all of one length.
struct Batch {
  std::size_t most_rows = batch_rows;
  ValueType type = ValueType::float64;
  std::size_t dimensions = 0;
  std::vector<double> numbers{};    // The values, if the type is float64.
  std::vector<std::byte> packed{};  // The values, if it is not.
  std::vector<Id> ids{};            // One a row, or none.

  std::string file{};
  bool has_lines = false;
  std::vector<std::uint64_t> positions{};  // Each row's line in a text file, or else its number.

  [[nodiscard]] std::size_t rows() const { return positions.size(); }

  [[nodiscard]] Matrix matrix() const {
    if (type == ValueType::float64) return {numbers.data(), type, rows(), dimensions};
    return {packed.data(), type, rows(), dimensions};
  }

  // Returns where the values lie.
  std::span<std::byte> resize(std::size_t row_count) {
    positions.resize(row_count);
    if (type == ValueType::float64) {
      numbers.resize(row_count * dimensions);
      return std::as_writable_bytes(std::span(numbers));
    }
    packed.resize(row_count * dimensions * size_of(type));
    return packed;
  }

  [[nodiscard]] Place place(std::size_t row) const {
    if (has_lines) return {.file = file, .line = positions[row]};
    return {.file = file, .row = positions[row]};
  }

  // Makes a library call on these rows, and gives a row that it refuses its place in the file.
  // `first_row` is the number that the library has for the first of them.
  template <class Call>
  void with_places(const Call& call, std::uint64_t first_row = 0) const {
    try {
      call();
    } catch (const Error& error) {
      const std::uint64_t row = error.row().value_or(first_row + rows()) - first_row;
      if (row >= rows()) throw;
      place(row).fail(error.cause(), error.code());
    }
  }
};

}  // namespace nearstone::cli
