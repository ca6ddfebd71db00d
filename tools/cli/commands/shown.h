// The attributes that --show adds to each row of results.
#pragma once

#include <cstddef>
#include <map>
#include <span>
#include <string>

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
  void print(ResultWriter& out, const Id& id);

 private:
  const Attributes& look_up(const Id& id);

  const Index& index_;
  formats::AttributeFields attributes_;
  // Pairs come neighbourhood by neighbourhood, so the same ids soon come again.
  std::map<Id, Attributes> recent_;
  std::size_t recent_bytes_ = 0;
};

}  // namespace nearstone::cli
