#include "lib/kdtree/tracer.h"

#include <bit>

#include "lib/kdtree/locate.h"
#include "lib/simd/kernels.h"

namespace nearstone::kdtree {

using query::calibrated_ks;

query::Needs Tracer::trace(storage::PageReader& reader, Vector query,
                           std::span<const query::TrueNeighbour> truth,
                           const std::vector<storage::Row>& /*left_out*/) {
  if (truth.size() < calibrated_ks.back()) return {};
  space_.to_points(Matrix(query), point_.data());
  space_.prepare(walk_, point_.data());
  walk_.framed = framed_.data();
  const simd::TreeKernels* tree = simd::kernels().tree(space_.gauge(), space_.dimensions());

  query::Needs needs;
  for (std::size_t rank = 0; rank < calibrated_ks.back(); ++rank) {
    float key = 0;
    locate(reader, truth[rank].row, [&](const storage::LeafPage& leaf, std::size_t place) {
      tree->measure(walk_, leaf, walk_.frames[0]);
      key = std::bit_cast<float>(walk_.frames[0].keys.at(place / storage::node_width));
    });
    for (std::size_t i = 0; i < calibrated_ks.size(); ++i) {
      if (rank >= calibrated_ks.at(i)) continue;
      const float limit = space_.key_of(truth[calibrated_ks.at(i) - 1].distance);
      needs.at(i).push_back({key < limit ? key / limit : 1, 0});
    }
  }
  return needs;
}

}  // namespace nearstone::kdtree
