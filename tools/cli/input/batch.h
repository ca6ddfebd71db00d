// Rows on their way from a file to the library.
#pragma once

#include <cstddef>
#include <cstdint>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "input/place.h"
#include "nearstone/values.h"

namespace nearstone::cli {

// A batch is full at whichever comes first. Together they bound the readers' memory.
inline constexpr std::size_t batch_bytes = std::size_t{4} << 20;
inline constexpr std::size_t batch_rows = std::size_t{1} << 16;

[[noreturn]] void refuse_long_document(const Place& place);

// Rows of one file or folder: vectors of one length, or documents.
struct Batch {
  std::size_t most_rows = batch_rows;
  std::size_t most_bytes = batch_bytes;
  ValueType type = ValueType::float64;
  std::size_t dimensions = 0;
  std::vector<double> numbers{};    // Vectors, if the type is float64.
  std::vector<std::byte> packed{};  // Vectors, if it is not.
  // Invariant: has room for a full batch and the longest document, so it never moves.
  std::vector<char> text{};
  std::vector<std::string_view> documents{};  // In `text`.
  std::vector<Id> ids{};                      // One a row, or none.
  std::vector<Attributes> attributes{};       // One a row, or none.
  std::size_t side_bytes = 0;                 // Of the ids and the attributes.

  std::string file{};
  std::vector<std::string> files{};  // One a row, if `file` is a folder.
  bool has_lines = false;
  std::vector<std::uint64_t> positions{};  // Each row's line in a text file, or else its number.

  [[nodiscard]] std::size_t rows() const { return positions.size(); }
  [[nodiscard]] bool is_full() const {
    return rows() >= most_rows ||
           numbers.size() * sizeof(double) + packed.size() + text.size() + side_bytes >= most_bytes;
  }
  [[nodiscard]] Matrix matrix() const;
  [[nodiscard]] Place place(std::size_t row) const;

  // Leaves the vectors, which readers of arrays write over.
  void clear();
  // Returns where the vectors lie.
  std::span<std::byte> resize(std::size_t row_count);
  void append_text(std::string_view piece);
  void add_document(std::string_view document, const Place& place);
  void add_id(Id id);
  void add_attributes(Attributes row);
  // Moves here the rows of a small batch from `first` on, as far as most_rows allows, and returns
  // how many. Not for documents.
  std::size_t take_rows(Batch& other, std::size_t first);

  // Makes a library call on these rows, and gives a row that it refuses its place in the file.
  // `first_row` is the number that the library has for the first of them.
  template <class Call>
  void with_places(const Call& call, std::uint64_t first_row = 0) const {
    try {
      call();
    } catch (const Error& error) {
      const std::uint64_t row = error.row().value_or(first_row + rows()) - first_row;
      if (row < rows()) place(row).fail(error.cause(), error.code());
      if (!is_about_values(error)) throw;
      Place{file}.fail(error.cause(), error.code());
    }
  }
};

}  // namespace nearstone::cli
