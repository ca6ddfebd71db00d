// What settings say about the values to be read, and what messages call those values.
#include "input/value_types.h"

namespace nearstone::cli {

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

}  // namespace nearstone::cli
