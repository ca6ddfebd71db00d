// The attributes that --show adds to each row of results.
#pragma once

#include <cstddef>
#include <span>
#include <string>
#include <vector>

#include "formats/attribute_fields.h"
#include "nearstone/index.h"
#include "output/result_writer.h"

namespace nearstone::cli {

// Those that come with the hits of a search or a box.
class ShownOfHits {
 public:
  ShownOfHits(const Index& index, std::span<const std::string> show)
      : attributes_(index.attributes(), show) {}

  // The result's own fields, and then these.
  [[nodiscard]] Fields after(Fields own) const;
  void print(ResultWriter& out, const Results& part, std::size_t hit);

 private:
  formats::AttributeFields attributes_;
};

// Those of the items on one side of a join or dedup, which are looked up by id.
class ShownOfSide {
 public:
  // Leaves out the names that only the index on the other side knows, and refuses unknown ones.
  ShownOfSide(const Index& index, const Index& opposite, std::span<const std::string> show);

  // Appends such fields as "left.year", for the side that is called "left".
  void add_fields(const std::string& side, Fields& fields) const;
  // How many ids may be looked up at once, in little memory.
  [[nodiscard]] std::size_t most_ids() const { return most_ids_; }
  void look_up(std::span<const Id> ids);
  void print(ResultWriter& out, std::size_t position);

 private:
  const Index& index_;
  formats::AttributeFields attributes_;
  std::size_t most_ids_;
  std::vector<Id> ids_;
  std::vector<Attributes> found_;  // Those of `ids_`.
};

}  // namespace nearstone::cli
