// The answers to searches and boxes, which become NumPy arrays when first asked for.
#pragma once

#include <nanobind/nanobind.h>

#include <cstddef>
#include <memory>
#include <optional>
#include <span>
#include <utility>
#include <vector>

#include "attribute_arrays.h"
#include "nearstone/results.h"

namespace nearstone::python {

namespace nb = nanobind;

void bind_results(nb::module_& module);

// The answers to the pieces of a batch as one. A lone piece is not copied.
Results joined(std::span<const Results> pieces);

// What the answers of one call have in common.
struct Answering {
  IdType id_type;                      // Only for answers without any ids.
  std::shared_ptr<const Shown> shown;  // Null if no attributes were asked for.
};

// Arrays that view the library's columns, and may outlive this object.
class Answers {
 public:
  nb::object counts();
  nb::object offsets();

 protected:
  Answers(Answering call, Results columns);

  template <class Element>
  nb::object view(std::span<Element> column, std::optional<std::size_t> width = {});
  nb::object flat_ids();
  nb::dict flat_attributes();

  IdType id_type_;
  std::shared_ptr<const Shown> shown_;
  Results columns_;
  // Those of one search, in place of the columns: for a few hits, copying beats sharing.
  std::optional<std::vector<Hit>> hits_;
  struct {
    nb::object owner, ids, values, attributes, counts, offsets;
  } made_;
};

class Result : public Answers {
 public:
  Result(Answering call, std::vector<Hit> hits) : Answers(std::move(call), {}) {
    hits_ = std::move(hits);
  }
  // The arrays have rows of `width`, or are flat without one.
  Result(Answering call, Results columns, std::optional<std::size_t> width = {})
      : Answers(std::move(call), std::move(columns)), width_(width) {}

  nb::object ids();
  nb::object distances();
  nb::object attributes();

 private:
  // `padding` lies under the mask of a short row. None stands for what nulls of that type have.
  nb::object shaped(nb::object flat, nb::handle padding);

  std::optional<std::size_t> width_;
};

class BoxResult : public Answers {
 public:
  BoxResult(Answering call, Results columns, std::size_t dimensions)
      : Answers(std::move(call), std::move(columns)), dimensions_(dimensions) {}

  nb::object ids();
  nb::object vectors();
  nb::object attributes();

 private:
  std::size_t dimensions_;
};

}  // namespace nearstone::python
