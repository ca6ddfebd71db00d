#include "lib/update/retraining.h"

#include <cmath>

#include "lib/query/sample.h"

namespace nearstone::update {
namespace {

constexpr std::uint64_t least_changes = query::most_searched_exactly;
// An index that was trained on fewer is young: its sample was small, and a load takes little time.
constexpr std::uint64_t grown_count = 16384;
// Of the 24 bits of a float32, so much may be lost.
constexpr double most_drift = 1024;

}  // namespace

bool is_worth_loading(const storage::Meta& meta, std::uint64_t changes) {
  // A kdtree loads ten times as fast as the others.
  if (meta.kind == Kind::kdtree && changes > std::max(meta.count / 32, 8 * least_changes))
    return true;
  return changes > std::max(meta.count / 4, least_changes);
}

bool needs_training(const storage::Meta& meta) {
  if (meta.rows > least_changes && meta.count < meta.rows / 4) return true;
  // The tables' size and the keys' length follow from the count, and removed items stay in them.
  if (meta.has_tables())
    return meta.count > least_changes &&
           meta.changes_since_training >= std::max(meta.trained_count * 2 / 3, least_changes / 2);
  return meta.trained_count < grown_count &&
         meta.changes_since_training >= std::max(meta.trained_count, least_changes);
}

bool has_left_its_space(query::Engine& engine) {
  const storage::Meta& meta = engine.meta();
  constexpr std::size_t sample_size = 32;
  storage::Spool values({}, 8 * sample_size * storage::Record::frame_size(meta.value_bytes()));
  query::Sample(engine, meta.version, sample_size).for_each_part([&](const query::Batch& part) {
    for (std::size_t i = 0; i < part.queries.rows; ++i) values.append(part.queries.row(i).bytes());
  });
  storage::Meta now = meta;
  (meta.kind == Kind::lsh ? lsh::train_space : kdtree::train_space)(now, values.load());
  double squares = 0;
  for (std::size_t d = 0; d < meta.origin.size(); ++d)
    squares += std::pow((now.origin[d] - meta.origin[d]) * now.scale, 2);
  // Scaling costs no precision until squares near the ends of their range.
  return std::sqrt(squares) > most_drift ||
         std::abs(std::log(now.scale / meta.scale)) > 2 * std::log(most_drift);
}

}  // namespace nearstone::update
