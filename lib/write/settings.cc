#include "lib/write/settings.h"

#include <fmt/core.h>

#include <cmath>

#include "lib/hashing/design.h"
#include "lib/hashing/hasher.h"
#include "lib/metric/bits.h"
#include "lib/metric/values.h"
#include "lib/refuse.h"
#include "lib/write/plan.h"

namespace nearstone::write {
namespace {

bool compares_tokens(std::optional<Metric> metric) { return metric >= Metric::hamming; }

bool tunes_tables(const Settings& settings) {
  return settings.tables || settings.hashes || settings.bin_width;
}

// Empty if it depends on what is not known yet.
std::optional<Kind> known_kind(const Settings& settings) {
  if (settings.kind) return settings.kind;
  if (settings.family) return Kind::lsh;
  if (settings.split_rule || settings.metric == Metric::haversine) return Kind::kdtree;
  if (settings.metric == Metric::dot || compares_tokens(settings.metric)) return Kind::lsh;
  if (!settings.dimensions || !settings.metric) return std::nullopt;
  return *settings.dimensions <= default_kdtree_dimensions ? Kind::kdtree : Kind::lsh;
}

Metric usual_metric(ValueType type, std::optional<Family> family) {
  if (type == ValueType::weights) return Metric::weighted_jaccard;
  if (is_document(type) || family == Family::minhash) return Metric::jaccard;
  if (type == ValueType::bits || family == Family::bits) return Metric::hamming;
  return family == Family::hyperplane ? Metric::cosine : Metric::euclidean;
}

Family usual_family(Metric metric) {
  return metric == Metric::hamming ? Family::bits
         : compares_tokens(metric) ? Family::minhash
                                   : Family::learned;
}

void check_type(const Settings& settings) {
  if (settings.shingle) {
    parse_shingle(name_of(*settings.shingle));
    if (settings.type.value_or(ValueType::text) != ValueType::text)
      refuse(fmt::format("shingles are cut from text, but the type is {}; leave them out",
                         name_of(*settings.type)));
  }
  if (settings.type && is_document(*settings.type) && settings.dimensions.value_or(0) != 0)
    refuse("sets and text have no dimensions; leave them out");
  if (!(settings.type || settings.shingle) || !settings.metric) return;
  const ValueType type = settings.type.value_or(ValueType::text);
  const Metric metric = *settings.metric;
  const auto require = [&](bool fits, std::string_view choices) {
    if (fits) return;
    refuse(fmt::format("the metric {} cannot compare values of the type {}; choose {}",
                       name_of(metric), name_of(type), choices));
  };
  const bool takes_bits = metric == Metric::hamming || metric == Metric::jaccard;
  if (is_dense(type)) return require(!takes_bits, "the type bits, or another metric");
  if (type == ValueType::bits) return require(takes_bits, "hamming or jaccard");
  if (type == ValueType::weights)
    return require(metric == Metric::weighted_jaccard, "weighted_jaccard");
  require(metric >= Metric::jaccard, "jaccard or weighted_jaccard");
}

bool can_search(Family family, Metric metric, std::optional<double> p) {
  const bool is_stable = metric == Metric::euclidean || metric == Metric::manhattan ||
                         (metric == Metric::minkowski && p <= 2);
  return family == usual_family(metric) || (family == Family::pstable && is_stable) ||
         (family == Family::hyperplane && metric::ignores_length(metric));
}

void check_family(const Settings& settings, Family family, Metric metric) {
  if (!can_search(family, metric, settings.p)) {
    refuse(fmt::format("the family {} cannot search by {}{}; leave it out, or choose {}",
                       name_of(family), name_of(metric),
                       settings.p ? fmt::format(" with p = {}", *settings.p) : "",
                       name_of(usual_family(metric))));
  }
  if (settings.bin_width && family != Family::pstable)
    refuse("only the family pstable has a bin width; leave it out");
  if (settings.bin_width && !(std::isnormal(*settings.bin_width) && *settings.bin_width > 0))
    refuse(
        fmt::format("the bin width must be a finite number above 0, not {}", *settings.bin_width));
  if (family == Family::learned && tunes_tables(settings))
    refuse("the family learned has no tables or hashes; leave them out, or choose another family");
  const std::size_t tables = settings.tables.value_or(1);
  const std::size_t hashes = settings.hashes.value_or(1);
  const std::size_t most_hashes =
      family == Family::minhash ? storage::max_key_minima : storage::max_key_bits;
  if (tables < 1 || tables > storage::max_tables)
    refuse(fmt::format("tables must be from 1 to {}, not {}", storage::max_tables, tables));
  if (hashes < 1 || hashes > most_hashes)
    refuse(fmt::format("under {}, hashes must be from 1 to {}, not {}", name_of(family),
                       most_hashes, hashes));
  if (family == Family::bits && tables * hashes > settings.dimensions.value_or(max_dimensions)) {
    refuse(fmt::format("{} tables of {} hashes need more than the {} bits of a value; choose fewer",
                       tables, hashes, *settings.dimensions));
  }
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
        name_of(settings.metric.value_or(Metric::euclidean))));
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
    if (compares_tokens(settings.metric))
      refuse(fmt::format("a kdtree cannot search by {}; choose the kind lsh",
                         name_of(*settings.metric)));
    if (tunes_tables(settings))
      refuse("a kdtree has no tables, hashes or bins; leave them out, or choose a family that has");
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
  if (!settings.metric && !settings.family) return;
  const Metric metric = settings.metric.value_or(usual_metric(ValueType::float32, settings.family));
  check_family(settings, settings.family.value_or(usual_family(metric)), metric);
}

}  // namespace

Settings complete(Settings settings, std::optional<Matrix> rows) {
  if (settings.shingle && !settings.type) settings.type = ValueType::text;
  const ValueType given = settings.type.value_or(rows ? rows->type : ValueType::float64);
  if (!settings.metric) settings.metric = usual_metric(given, settings.family);
  const bool is_weighted = settings.metric == Metric::weighted_jaccard;
  if (given == ValueType::set && is_weighted) settings.type = ValueType::weights;
  if (!settings.type && is_dense(given) && compares_tokens(settings.metric) && !is_weighted)
    settings.type = ValueType::bits;
  if (!settings.dimensions) {
    if (is_document(given)) {
      settings.dimensions = 0;
    } else if (!rows) {
      if (settings.metric != Metric::haversine)
        refuse(
            "there are no rows to tell the dimensions from; give the dimensions, or the type text "
            "or set");
      settings.dimensions = 2;
    } else if (is_document(rows->type)) {
      refuse(
          fmt::format("the type {} is for vectors, and the rows are of the type {}; leave it out",
                      name_of(given), name_of(rows->type)));
    } else {
      settings.dimensions =
          settings.type == ValueType::bits ? metric::bits_in(*rows) : rows->dimensions;
    }
  }
  settings.kind = known_kind(settings);
  if (settings.kind == Kind::lsh && !settings.family)
    settings.family = usual_family(*settings.metric);
  if (!settings.type)
    settings.type =
        settings.kind == Kind::lsh && given == ValueType::float64 ? ValueType::float32 : given;
  return settings;
}

storage::Meta meta_of(const Settings& settings) {
  storage::Meta meta;
  meta.kind = settings.kind.value();
  meta.family = settings.family.value_or(meta.family);
  meta.split_rule = settings.split_rule.value_or(meta.split_rule);
  meta.metric = settings.metric.value();
  meta.p = settings.p.value_or(0);
  meta.value_type = settings.type.value();
  meta.id_type = settings.id_type.value_or(IdType::uint64);
  meta.dimensions = settings.dimensions.value();
  meta.padded_dimensions = lsh::padded_dimensions(is_dense(meta.value_type) ? meta.dimensions : 0);
  meta.shingle = settings.shingle.value_or(meta.shingle);
  meta.tables.count = settings.tables.value_or(0);
  meta.tables.hashes = settings.hashes.value_or(0);
  meta.tables.bin_width = settings.bin_width.value_or(0);
  meta.seed = settings.seed;
  meta.mapping = settings.mapping;
  meta.given = {true, settings.id_type.has_value(), settings.tables.has_value(),
                settings.hashes.has_value(), settings.bin_width.has_value()};
  return meta;
}

Settings settings_of(const storage::Meta& meta) {
  const auto only_if = [](bool has, auto value) {
    return has ? std::optional(value) : std::nullopt;
  };
  return {.dimensions = meta.dimensions,
          .metric = meta.metric,
          .p = only_if(meta.metric == Metric::minkowski, meta.p),
          .type = only_if(meta.given.value_type || !is_dense(meta.value_type), meta.value_type),
          .id_type = only_if(meta.given.id_type, meta.id_type),
          .kind = meta.kind,
          .family = only_if(meta.kind == Kind::lsh, meta.family),
          .split_rule = only_if(meta.kind == Kind::kdtree, meta.split_rule),
          .shingle = only_if(meta.value_type == ValueType::text, meta.shingle),
          .tables = only_if(meta.given.tables, meta.tables.count),
          .hashes = only_if(meta.given.hashes, meta.tables.hashes),
          .bin_width = only_if(meta.given.bin_width, meta.tables.bin_width),
          .seed = meta.seed,
          .mapping = meta.mapping};
}

Settings changed(const storage::Meta& meta, const Settings& changes) {
  const Settings old = settings_of(meta);
  if (changes.dimensions.value_or(meta.dimensions) != meta.dimensions)
    refuse(fmt::format("the items have {} dimensions, which cannot change", meta.dimensions));
  if (old.id_type && changes.id_type.value_or(meta.id_type) != meta.id_type)
    refuse(fmt::format("the ids are of type {}, which cannot change", name_of(meta.id_type)));
  Settings settings = changes;
  const auto keep = [&](auto field) {
    if (!(settings.*field)) settings.*field = old.*field;
  };
  keep(&Settings::metric);
  if (settings.metric == Metric::minkowski) keep(&Settings::p);
  // Before the dimensions are known, only what calls for a kind settles it.
  settings.dimensions.reset();
  settings.kind = known_kind(settings).value_or(meta.kind);
  keep(&Settings::dimensions);
  keep(&Settings::id_type);
  keep(&Settings::type);
  if (settings.kind == Kind::lsh && !changes.type && settings.type == ValueType::float64)
    settings.type = ValueType::float32;
  if (settings.type == ValueType::text) keep(&Settings::shingle);
  if (settings.kind == Kind::kdtree) keep(&Settings::split_rule);
  if (settings.kind == Kind::lsh && old.family &&
      can_search(*old.family, *settings.metric, settings.p))
    keep(&Settings::family);
  if (settings.family == old.family) {
    keep(&Settings::tables);
    keep(&Settings::hashes);
    if (settings.metric == old.metric) keep(&Settings::bin_width);
  }
  if (settings.seed == Settings().seed) settings.seed = old.seed;
  if (settings.mapping.empty()) settings.mapping = old.mapping;
  return settings.type ? complete(settings, std::nullopt) : settings;
}

void check_settings(const Settings& settings, std::size_t memory) {
  const std::size_t dimensions = settings.dimensions.value_or(1);
  const bool of_documents = settings.type && is_document(*settings.type);
  if ((dimensions < 1 && !of_documents) || dimensions > max_dimensions) {
    refuse(fmt::format("vectors must have 1 to {} dimensions, not {}", max_dimensions, dimensions));
  }
  // A number cast to one of these enums would be stored, and the index would never open.
  name_of(settings.metric.value_or(Metric::euclidean));

  name_of(settings.type.value_or(ValueType::float32));
  name_of(settings.id_type.value_or(IdType::uint64));
  name_of(settings.kind.value_or(Kind::lsh));
  name_of(settings.family.value_or(Family::learned));
  name_of(settings.split_rule.value_or(SplitRule::widest));
  check_metric(settings);
  check_type(settings);
  if (const auto kind = known_kind(settings)) check_kind(settings, *kind);
  storage::require_memory(
      memory, Plan::least_memory(lsh::padded_dimensions(dimensions)) +
                  2 * hashing::function_memory(settings.family.value_or(Family::learned),
                                               dimensions, settings.tables.value_or(0)));
}

}  // namespace nearstone::write
