// What settings say about the values to be read, and what messages call those values.
#include "mapping/value_types.h"

#include <fmt/core.h>

namespace nearstone::mapping {

std::optional<ValueType> implied_type(const Settings& settings) {
  if (settings.type) return settings.type;
  if (settings.shingle) return ValueType::text;
  if (settings.metric == Metric::hamming || settings.family == Family::bits) return ValueType::bits;
  const bool takes_documents = settings.metric == Metric::jaccard ||
                               settings.metric == Metric::weighted_jaccard ||
                               settings.family == Family::minhash;
  const bool says_more = settings.metric || settings.family || settings.split_rule ||
                         settings.dimensions || settings.kind == Kind::kdtree;
  if (says_more && !takes_documents) return ValueType::float64;
  return {};
}

std::string_view sort_of(ValueType type) {
  if (type == ValueType::text) return "text";
  return is_document(type) ? "sets" : "vectors";
}

void require_sort(ValueType found, std::optional<ValueType> wanted, const Place& place) {
  if (!wanted || sort_of(found) == sort_of(*wanted)) return;
  place.fail(fmt::format("it holds {}, but the index takes {}", sort_of(found), sort_of(*wanted)));
}

}  // namespace nearstone::mapping
