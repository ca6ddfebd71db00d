// The rows that a build or a write is given, with their ids.
#pragma once

#include <nanobind/nanobind.h>

#include <cstdint>
#include <optional>
#include <span>
#include <vector>

#include "arguments.h"
#include "converted.h"
#include "queries.h"

namespace nearstone::python {

// Calls `take(rows, ids)` for each of the pieces that _input.py yields.
template <class Take>
void for_each_piece(nb::handle pieces, const Take& take) {
  std::uint64_t first_row = 0;
  for (const nb::handle piece : pieces) {
    const nb::object ids = piece[0];
    const Matrix rows = rows_of(piece[1]);
    take(rows, ids.is_none() ? std::vector<Id>() : to_ids(ids, first_row));
    first_row += rows.rows;
  }
}

// The arguments of one `add`.
class Additions {
 public:
  Additions(nb::handle values, nb::handle ids, Layout layout) {
    if (read_directly(values, ids, layout)) return;
    const bool one_id = !ids.is_none() && is_one_id(ids);
    const nb::object cut = nb::module_::import_("nearstone._input").attr("additions");
    pieces_ = cut(values, ids, one_id, form_of(layout.type), layout.dimensions);
  }

  // Whether they are at hand as one piece, so that reading them runs no Python code.
  [[nodiscard]] bool is_whole() const { return !pieces_; }

  // Calls `take(rows, ids)` for each piece. The library counts rows over a whole batch, which had
  // `earlier_rows` before these; a refused row is named by its place in this call instead.
  template <class Take>
  void for_each(std::uint64_t earlier_rows, const Take& take) const {
    const auto take_piece = [&](Matrix rows, std::span<const Id> ids) {
      try {
        take(rows, ids);
      } catch (const Error& error) {
        if (!error.row()) throw;
        throw is_whole() && whole_->single() ? without_row(error)
                                             : at_row(error, *error.row() - earlier_rows);
      }
    };
    is_whole() ? take_piece(whole_->rows(), ids_) : for_each_piece(pieces_, take_piece);
  }

 private:
  // _input.py takes longer than a small write. It is left whatever may be large or unsound.
  bool read_directly(nb::handle values, nb::handle ids, Layout layout) {
    whole_ = Queries::direct(values, layout);
    if (!whole_) return false;
    const Matrix rows = whole_->rows();
    if (rows.rows > piece_rows || (rows.dimensions == 0 && !is_document(rows.type))) return false;
    if (ids.is_none()) return true;
    if (is_one_id(ids)) {
      ids_.push_back(to_id(ids));
      return rows.rows == 1;
    }
    if (!is_list_or_array(ids) || nb::len(ids) != rows.rows) return false;
    ids_ = to_ids(ids, 0);
    return ids_.size() == rows.rows;
  }

  std::optional<Queries> whole_;
  std::vector<Id> ids_;
  nb::object pieces_;
};

}  // namespace nearstone::python
