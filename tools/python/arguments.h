// Turns Python arguments into the library's values, refusing those that would lose meaning.
#pragma once

#include <nanobind/nanobind.h>

#include <cstddef>
#include <cstdint>
#include <optional>
#include <string_view>
#include <vector>

#include "arrays.h"
#include "errors.h"
#include "nearstone/values.h"

namespace nearstone::python {

namespace nb = nanobind;

// A string, or an integer from 0 to 2^64 - 1; never a float or a bool.
Id to_id(nb::handle object);
// Errors count rows from `first_row`.
std::vector<Id> to_ids(nb::handle iterable, std::uint64_t first_row);

// Counts arrive signed, so that a negative one gets a message with its name.
std::size_t to_count(std::string_view name, std::int64_t value);
std::optional<std::size_t> to_count(std::string_view name, std::optional<std::int64_t> value);

// A number of bytes, or text such as "512MiB".
std::size_t to_bytes(nb::handle memory);

// One vector or a batch of them, converted if they must be.
class Queries {
 public:
  // A batch that needs converting is read a piece at a time.
  static Queries in_pieces(nb::handle source) { return {source, "queries"}; }
  static Queries whole(nb::handle source) { return {source, "whole_queries"}; }

  [[nodiscard]] bool single() const { return view_ && view_->single; }
  // Only for a single vector, or for whole queries.
  [[nodiscard]] Matrix rows() const { return view_->rows; }

  // Calls `take(rows, first_row)` for each piece, and names a row that it refuses as the caller
  // would: by its place in the whole batch, and not at all if it is a single vector.
  template <class Take>
  void for_each_piece(const Take& take) const {
    std::uint64_t first_row = 0;
    try {
      if (view_) return take(view_->rows, first_row);
      for (const nb::handle piece : prepared_) {
        const Matrix rows = view_prepared(piece).rows;
        take(rows, first_row);
        first_row += rows.rows;
      }
    } catch (const Error& error) {
      if (!error.row()) throw;
      throw single() ? Error(error.code(), error.cause()) : at_row(error, first_row + *error.row());
    }
  }

 private:
  // `converter` names a function of _input.py.
  Queries(nb::handle source, const char* converter);

  nb::object prepared_;  // An array, or an iterator of them.
  std::optional<ArrayView> view_;
};

// For the calls to which None means the stored items.
class OptionalQueries {
 public:
  explicit OptionalQueries(nb::handle source) {
    if (!source.is_none()) queries_ = Queries::whole(source);
  }
  [[nodiscard]] std::optional<Matrix> rows() const {
    return queries_ ? std::optional(queries_->rows()) : std::nullopt;
  }

 private:
  std::optional<Queries> queries_;
};

}  // namespace nearstone::python
