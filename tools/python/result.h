// The hits of a search, which become NumPy arrays when first asked for.
#pragma once

#include <nanobind/nanobind.h>

#include <cstddef>
#include <optional>
#include <span>
#include <vector>

#include "nearstone/values.h"

namespace nearstone::python {

namespace nb = nanobind;

class Result {
 public:
  // Of one query.
  Result(IdType id_type, std::vector<Hit> hits) : id_type_(id_type), hits_(std::move(hits)) {}

  // Of a batch, filled by add_query(). Its arrays have rows of `width`, or are flat without one.
  Result(IdType id_type, std::optional<std::size_t> width)
      : id_type_(id_type), width_(width), offsets_{0} {}
  // Needs no GIL.
  void add_query(std::span<const Hit> hits);

  static void bind(nb::module_& module);

 private:
  nb::object ids();
  nb::object distances();
  nb::object counts();
  nb::object offsets();
  // `padding` lies under the mask of a short row.
  nb::object shaped(nb::object flat, nb::handle padding);

  IdType id_type_;
  std::vector<Hit> hits_;
  std::optional<std::size_t> width_;
  std::vector<std::size_t> offsets_;  // Left empty for one query, which saves an allocation.
  struct {
    nb::object ids, distances, counts, offsets;
  } made_;
};

}  // namespace nearstone::python
