#include "lib/write/settings.h"

#include <fmt/core.h>

#include <cmath>

#include "lib/metric/values.h"
#include "lib/refuse.h"
#include "lib/write/plan.h"

namespace nearstone::write {
namespace {

// Empty if it depends on dimensions that are not known yet.
std::optional<Kind> known_kind(const Settings& settings) {
  if (settings.kind) return settings.kind;
  if (settings.family) return Kind::lsh;
  if (settings.split_rule || settings.metric == Metric::haversine) return Kind::kdtree;
  if (settings.metric == Metric::dot) return Kind::lsh;
  if (!settings.dimensions) return std::nullopt;
  return *settings.dimensions <= default_kdtree_dimensions ? Kind::kdtree : Kind::lsh;
}

void check_metric(const Settings& settings) {
  if (settings.metric == Metric::minkowski) {
    if (!settings.p) refuse("the metric minkowski needs an exponent; give p, such as 3");
    if (!(*settings.p > 0 && std::isfinite(*settings.p))) {
      refuse(fmt::format(
          "p must be a finite number above 0, not {}; its limit is the metric chebyshev",
          *settings.p));
    }
  } else if (settings.p) {
    refuse(fmt::format(
        "p is the exponent of minkowski, but the metric is {}; leave p out, or choose minkowski",
        name_of(settings.metric)));
  }
  if (settings.metric == Metric::haversine && settings.dimensions.value_or(2) != 2) {
    refuse(fmt::format("the vectors have {} dimensions, not 2; {}", *settings.dimensions,
                       metric::degrees_remedy));
  }
}

void check_kind(const Settings& settings, Kind kind) {
  if (kind == Kind::kdtree) {
    if (settings.family) refuse("a kdtree has no family; leave it out, or choose the kind lsh");
    if (settings.metric == Metric::dot)
      refuse("a kdtree cannot search by dot, which is no distance; choose the kind lsh");
    if (settings.dimensions > max_kdtree_dimensions) {
      refuse(fmt::format("a kdtree has at most {} dimensions, not {}; choose the kind lsh",
                         max_kdtree_dimensions, *settings.dimensions));
    }
    return;
  }
  if (settings.split_rule)
    refuse("an lsh index has no split rule; leave it out, or choose the kind kdtree");
  if (settings.metric == Metric::haversine)
    refuse("an lsh index cannot search by haversine; choose the kind kdtree");
  if (settings.type == ValueType::float64) {
    refuse(
        "an lsh index cannot store float64; choose the kind kdtree, or leave the type out, and the "
        "values are rounded to float32");
  }
}

}  // namespace

Kind kind_of(const Settings& settings) { return known_kind(settings).value(); }

void check_settings(const Settings& settings, std::size_t memory) {
  const std::size_t dimensions = settings.dimensions.value_or(1);
  if (dimensions < 1 || dimensions > max_dimensions) {
    refuse(fmt::format("vectors must have 1 to {} dimensions, not {}", max_dimensions, dimensions));
  }
  // A number cast to one of these enums would be stored, and the index would never open.
  name_of(settings.metric);
  name_of(settings.type.value_or(ValueType::float32));
  name_of(settings.id_type.value_or(IdType::uint64));
  name_of(settings.kind.value_or(Kind::lsh));
  name_of(settings.family.value_or(Family::learned));
  name_of(settings.split_rule.value_or(SplitRule::widest));
  check_metric(settings);
  if (const auto kind = known_kind(settings)) check_kind(settings, *kind);
  storage::require_memory(memory, Plan::least_memory(lsh::padded_dimensions(dimensions)));
}

}  // namespace nearstone::write
