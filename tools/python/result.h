// The answers to searches and boxes, which become NumPy arrays when first asked for.
#pragma once

#include <nanobind/nanobind.h>

#include <cstddef>
#include <optional>
#include <span>
#include <utility>
#include <vector>

#include "nearstone/results.h"

namespace nearstone::python {

namespace nb = nanobind;

void bind_results(nb::module_& module);

// The answers to the pieces of a batch as one. A lone piece is not copied.
Results joined(std::span<const Results> pieces);

// Arrays that view the library's columns, and may outlive this object.
class Answers {
 public:
  nb::object counts();
  nb::object offsets();

 protected:
  // `id_type` is only for columns without any ids.
  Answers(IdType id_type, Results columns);

  template <class Element>
  nb::object view(std::span<Element> column, std::optional<std::size_t> width = {});
  nb::object flat_ids();

  IdType id_type_;
  Results columns_;
  // Those of one search, in place of the columns: for a few hits, copying beats sharing.
  std::optional<std::vector<Hit>> hits_;
  struct {
    nb::object owner, ids, values, counts, offsets;
  } made_;
};

class Result : public Answers {
 public:
  Result(IdType id_type, std::vector<Hit> hits) : Answers(id_type, {}) { hits_ = std::move(hits); }
  // The arrays have rows of `width`, or are flat without one.
  Result(IdType id_type, Results columns, std::optional<std::size_t> width = {})
      : Answers(id_type, std::move(columns)), width_(width) {}

  nb::object ids();
  nb::object distances();

 private:
  // `padding` lies under the mask of a short row.
  nb::object shaped(nb::object flat, nb::handle padding);

  std::optional<std::size_t> width_;
};

class BoxResult : public Answers {
 public:
  BoxResult(IdType id_type, Results columns, std::size_t dimensions)
      : Answers(id_type, std::move(columns)), dimensions_(dimensions) {}

  nb::object ids();
  nb::object vectors();

 private:
  std::size_t dimensions_;
};

}  // namespace nearstone::python
