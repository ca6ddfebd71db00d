// Works out what effort a search of a kdtree needs to find an answer that is known.
#pragma once

#include <limits>
#include <span>
#include <vector>

#include "lib/kdtree/space.h"
#include "lib/query/effort.h"
#include "storage/page_store.h"

namespace nearstone::kdtree {

// A search opens every box within `margin` times its limit, and its limit never falls below the
// true k-th distance. So it surely finds a neighbour whose block is within that share of this
// distance.
class Tracer {
 public:
  explicit Tracer(const storage::Meta& meta)
      : space_(meta), point_(space_.dimensions()), framed_(space_.dimensions()) {}

  // The tree's own search finds a bound at once.
  static double radius_for(storage::PageReader& /*reader*/, Vector /*query*/,
                           std::size_t /*count*/) {
    return std::numeric_limits<double>::infinity();
  }

  // `truth` is sorted by distance.
  query::Needs trace(storage::PageReader& reader, Vector query,
                     std::span<const query::TrueNeighbour> truth,
                     const std::vector<storage::Row>& /*left_out*/);

 private:
  simd::TreeWalk walk_{};
  Space space_;
  std::vector<double> point_;
  std::vector<float> framed_;
};

}  // namespace nearstone::kdtree
