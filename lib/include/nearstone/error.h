// The one exception type that nearstone throws.
#pragma once

#include <cstdint>
#include <optional>
#include <stdexcept>
#include <string>

namespace nearstone {

enum class Errc : std::uint8_t {
  invalid_argument,    // An option or a call that makes no sense.
  invalid_value,       // A value or id that cannot be stored or searched for.
  dimension_mismatch,  // A vector of another length than the index holds.
  not_found,           // No such folder, file or item.
  not_an_index,        // The path holds something else.
  already_exists,      // An index is there and `force` was not given, or merged ids clash.
  locked,              // Another writer has the index.
  newer_format,        // Written by a later release.
  corrupt,             // Stored bytes are damaged.
  disk_full,
  io,
  memory_too_small,  // The message gives the least that would do.
  cancelled,         // A progress callback returned false.
  forked,            // Used in a child process made by fork() without exec().
  read_only,         // A write through a handle that was not opened as writable.
};

// Programs branch on code(); people read what(), which names the place, the cause and a remedy.
class Error : public std::runtime_error {
 public:
  Error(Errc code, const std::string& message)
      : std::runtime_error(message), code_(code), cause_(message) {}

  // An error in one row of the input.
  Error(Errc code, std::uint64_t row, const std::string& cause)
      : std::runtime_error("row " + std::to_string(row) + " (counting from 0): " + cause),
        code_(code),
        row_(row),
        cause_(cause) {}

  [[nodiscard]] Errc code() const noexcept { return code_; }
  // The row at fault, counted over all that a Builder or a WriteBatch was given, or within one
  // batch of queries.
  [[nodiscard]] std::optional<std::uint64_t> row() const noexcept { return row_; }
  // The message without the row, for callers that have a better name for the place.
  [[nodiscard]] const char* cause() const noexcept { return cause_.what(); }

 private:
  Errc code_;
  std::optional<std::uint64_t> row_;
  std::runtime_error cause_;  // A string that is copied without throwing.
};

}  // namespace nearstone
