// The rows that a build or a write is given, with their ids and attributes.
#pragma once

#include <nanobind/nanobind.h>

#include <cstdint>
#include <functional>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "queries.h"
#include "tables.h"

namespace nearstone::python {

using TakeRows =
    std::function<void(Matrix rows, std::span<const Id> ids, std::span<const Attributes>)>;

// Calls `take` for the pieces that _input.py yields, or for parts of them.
void for_each_piece(nb::handle pieces, const TakeRows& take);

// The arguments of one `add`.
class Additions {
 public:
  Additions(nb::handle values, nb::handle ids, nb::handle attributes, Layout layout,
            const Tables& tables);

  // Whether they are at hand as one piece, so that reading them runs no Python code.
  [[nodiscard]] bool is_whole() const { return !pieces_; }

  // The library counts rows over a whole batch, which had `earlier_rows` before these; a refused
  // row is named by its place in this call instead.
  void for_each(std::uint64_t earlier_rows, const TakeRows& take) const;

  // Afterwards, the mapping that the index is to store, if any.
  [[nodiscard]] std::string new_mapping() const { return tables_ ? new_mapping_of(tables_) : ""; }

 private:
  bool read_directly(nb::handle values, nb::handle ids, nb::handle attributes, Layout layout);

  std::optional<Queries> whole_;
  std::vector<Id> ids_;
  std::vector<Attributes> attributes_;
  nb::object tables_;
  nb::object pieces_;
};

// The arguments of one `update`.
class Updates {
 public:
  using Take = std::function<void(std::span<const Id> ids, std::span<const Attributes>)>;

  Updates(nb::handle ids, nb::handle attributes, const Tables& tables);

  // As for Additions.
  [[nodiscard]] bool is_whole() const { return !pieces_; }
  void for_each(std::uint64_t earlier_rows, const Take& take) const;

 private:
  Id id_;
  Attributes attributes_;
  nb::object pieces_;
};

}  // namespace nearstone::python
