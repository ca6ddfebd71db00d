// The rows that a build or a write is given, with their ids and attributes.
#include "additions.h"

#include "arguments.h"
#include "attribute_rows.h"
#include "attribute_values.h"
#include "converted.h"
#include "documents.h"

namespace nearstone::python {
namespace {

template <class Work>
void counting_within_call(std::uint64_t earlier_rows, bool is_single, const Work& work) {
  try {
    work();
  } catch (const Error& error) {
    if (!error.row()) throw;
    throw is_single ? without_row(error) : at_row(error, *error.row() - earlier_rows);
  }
}

}  // namespace

void for_each_piece(nb::handle pieces, const TakeRows& take) {
  std::uint64_t first_row = 0;
  for (const nb::handle piece : pieces) {
    const nb::object given = piece[0];
    const Matrix rows = rows_of(piece[1]);
    const nb::object runs = piece[2];
    const std::vector<Id> ids = given.is_none() ? std::vector<Id>() : to_ids(given, first_row);
    if (runs.is_none() || rows.rows == 0) {
      take(rows, ids, {});
    } else {
      read_runs(runs, first_row, [&](std::size_t first, std::span<const Attributes> attributes) {
        const std::span all(ids);
        take(rows.slice(first, attributes.size()),
             all.empty() ? all : all.subspan(first, attributes.size()), attributes);
      });
    }
    first_row += rows.rows;
  }
}

Additions::Additions(nb::handle values, nb::handle ids, nb::handle attributes, Layout layout,
                     const Tables& tables) {
  if (!tables.has_options() && read_directly(values, ids, attributes, layout)) return;
  const bool one_id = !ids.is_none() && is_scalar(ids);
  const nb::object cut = nb::module_::import_("nearstone._input").attr("additions");
  tables_ = tables.make();
  pieces_ = cut(values, ids, one_id, attributes, form_of(layout.type), layout.dimensions, tables_);
}

// _input.py takes longer than a small write. It is left whatever may be large or unsound.
bool Additions::read_directly(nb::handle values, nb::handle ids, nb::handle attributes,
                              Layout layout) {
  whole_ = Queries::direct(values, layout);
  if (!whole_) return false;
  const Matrix rows = whole_->rows();
  if (rows.rows > piece_rows || (rows.dimensions == 0 && !is_document(rows.type))) return false;
  if (!attributes.is_none()) {
    if (!whole_->single() || !is_mapping(attributes)) return false;
    attributes_.push_back(to_attributes(attributes));
  }
  if (ids.is_none()) return true;
  if (is_scalar(ids)) {
    ids_.push_back(to_id(ids));
    return rows.rows == 1;
  }
  if (!is_list_or_array(ids) || nb::len(ids) != rows.rows) return false;
  ids_ = to_ids(ids, 0);
  return ids_.size() == rows.rows;
}

void Additions::for_each(std::uint64_t earlier_rows, const TakeRows& take) const {
  const auto take_piece = [&](auto... parts) {
    counting_within_call(earlier_rows, is_whole() && whole_->single(), [&] { take(parts...); });
  };
  if (!is_whole()) return for_each_piece(pieces_, take_piece);
  take_piece(whole_->rows(), std::span(ids_), std::span(attributes_));
}

Updates::Updates(nb::handle ids, nb::handle attributes, const Tables& tables) {
  const bool one_id = !ids.is_none() && !attributes.is_none() && is_scalar(ids);
  if (one_id && is_mapping(attributes) && !tables.has_options()) {
    id_ = to_id(ids);
    attributes_ = to_attributes(attributes);
    return;
  }
  const nb::object cut = nb::module_::import_("nearstone._attributes").attr("updates");
  pieces_ = cut(ids, one_id, attributes, tables.make());
}

void Updates::for_each(std::uint64_t earlier_rows, const Take& take) const {
  const auto take_piece = [&](std::span<const Id> ids, std::span<const Attributes> attributes) {
    counting_within_call(earlier_rows, is_whole(), [&] { take(ids, attributes); });
  };
  if (is_whole()) return take_piece({&id_, 1}, {&attributes_, 1});
  std::uint64_t first_row = 0;
  for (const nb::handle piece : pieces_) {
    const std::vector<Id> ids = to_ids(nb::object(piece[0]), first_row);
    read_runs(nb::object(piece[1]), first_row,
              [&](std::size_t first, std::span<const Attributes> attributes) {
                take_piece(std::span(ids).subspan(first, attributes.size()), attributes);
              });
    first_row += ids.size();
  }
}

}  // namespace nearstone::python
