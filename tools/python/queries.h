// The queries of a call, as rows that the library can read.
#pragma once

#include <nanobind/nanobind.h>

#include <cstddef>
#include <cstdint>
#include <optional>

#include "arrays.h"
#include "converted.h"
#include "errors.h"
#include "nearstone/index.h"
#include "tables.h"

namespace nearstone::python {

// The name by which _forms.py knows rows of this type.
const char* form_of(ValueType type);

// One value or a batch of them, converted if they must be.
class Queries {
 public:
  // A batch that needs converting is read a piece at a time.
  static Queries in_pieces(nb::handle source, Layout layout, const Tables& tables) {
    return {source, layout, tables, "queries"};
  }
  static Queries whole(nb::handle source, Layout layout, const Tables& tables) {
    return {source, layout, tables, "whole_queries"};
  }

  // Empty unless `source` has one of the usual forms, which are read without running Python code.
  static std::optional<Queries> direct(nb::handle source, Layout layout);

  [[nodiscard]] bool single() const { return single_; }
  // Only for a single value, or for whole queries.
  [[nodiscard]] Matrix rows() const { return converted_ ? converted_->rows() : *rows_; }

  // Calls `take(rows, first_row)` for each piece, and names a row that it refuses as the caller
  // would: by its place in the whole batch, and not at all if it is a single value.
  template <class Take>
  void for_each_piece(const Take& take) const {
    std::uint64_t first_row = 0;
    const auto take_next = [&](Matrix piece) {
      try {
        take(piece, first_row);
      } catch (const Error& error) {
        if (!error.row()) throw;
        throw single_ ? without_row(error) : at_row(error, first_row + *error.row());
      }
      first_row += piece.rows;
    };
    if (converted_ || rows_) return take_next(rows());
    for (const nb::handle piece : prepared_) take_next(rows_of(piece));
  }

 private:
  // `converter` names a function of _input.py.
  Queries(nb::handle source, Layout layout, const Tables& tables, const char* converter);

  Queries() = default;

  bool read_directly(nb::handle source, Layout layout);
  bool view(nb::handle array);
  bool convert_one(nb::handle source, Layout layout);

  nb::object prepared_;  // What `rows_` views, or else an iterator of pieces.
  std::optional<Matrix> rows_;
  std::optional<Converted> converted_;
  bool single_ = false;
};

// For the calls to which None means the stored items.
class OptionalQueries {
 public:
  OptionalQueries(nb::handle source, Layout layout, const Tables& tables) {
    if (source.is_none()) {
      tables.refuse_options();
    } else {
      queries_ = Queries::whole(source, layout, tables);
    }
  }
  [[nodiscard]] std::optional<Matrix> rows() const {
    return queries_ ? std::optional(queries_->rows()) : std::nullopt;
  }

 private:
  std::optional<Queries> queries_;
};

}  // namespace nearstone::python
