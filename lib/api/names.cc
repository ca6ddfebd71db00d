// Settings to and from text.
#include <fmt/format.h>
#include <strings.h>

#include <algorithm>
#include <array>
#include <charconv>
#include <cmath>

#include "nearstone/maintenance.h"
#include "storage/schema.h"

namespace nearstone {
namespace {

using storage::equal_in_any_case;

// The names of an enum's values, from the value 1 up.
struct Names {
  std::string_view what;
  std::vector<std::string_view> values;
};

Names names_of(Metric /*tag*/) {
  return {"metric",
          {"euclidean", "cosine", "angular", "dot", "manhattan", "chebyshev", "minkowski",
           "haversine", "hamming", "jaccard", "weighted_jaccard"}};
}
Names names_of(Kind /*tag*/) { return {"kind", {"lsh", "kdtree"}}; }
Names names_of(Family /*tag*/) {
  return {"family", {"learned", "hyperplane", "pstable", "bits", "minhash"}};
}
Names names_of(SplitRule /*tag*/) {
  return {"split rule", {"widest", "median", "mean", "random", "direction"}};
}
Names names_of(ValueType /*tag*/) {
  return {"type",
          {"float32", "float16", "uint8", "int8", "float64", "bits", "set", "weights", "text"}};
}
Names names_of(Shingle::Unit /*tag*/) { return {"unit of shingles", {"words", "chars"}}; }
Names names_of(Clash /*tag*/) { return {"rule for clashing ids", {"refuse", "first", "last"}}; }
Names names_of(AttributeType /*tag*/) {
  return {"type of attribute", {"integer", "real", "boolean", "timestamp", "string", "list"}};
}
Names names_of(IdType /*tag*/) { return {"id type", {"uint64", "string"}}; }

[[noreturn]] void refuse(const Names& names, std::string_view given) {
  throw Error(Errc::invalid_argument, fmt::format("unknown {} \"{}\"; choose one of {}", names.what,
                                                  given, fmt::join(names.values, ", ")));
}

template <class Enum>
std::string_view look_up(Enum value) {
  static const Names names = names_of(value);
  const auto number = static_cast<std::size_t>(value);
  if (number < 1 || number > names.values.size()) refuse(names, std::to_string(number));
  return names.values[number - 1];
}

std::optional<double> bytes_in(std::string_view unit) {
  if (unit.empty() || equal_in_any_case(unit, "b")) return 1;
  const std::size_t power = std::string_view("kmgt").find(static_cast<char>(std::tolower(unit[0])));
  if (power == std::string_view::npos) return std::nullopt;
  unit.remove_prefix(1);
  if (equal_in_any_case(unit, "b")) return std::pow(1000, power + 1);
  if (unit.empty() || equal_in_any_case(unit, "i") || equal_in_any_case(unit, "ib")) {
    return std::pow(1024, power + 1);
  }
  return std::nullopt;
}

}  // namespace

std::string_view name_of(Metric metric) { return look_up(metric); }
std::string_view name_of(Clash clash) { return look_up(clash); }
std::string_view name_of(Kind kind) { return look_up(kind); }
std::string_view name_of(Family family) { return look_up(family); }
std::string_view name_of(SplitRule rule) { return look_up(rule); }
std::string_view name_of(ValueType type) { return look_up(type); }
std::string_view name_of(IdType type) { return look_up(type); }
std::string_view name_of(AttributeType type) {
  return type == AttributeType::null ? "null" : look_up(type);
}

template <class Enum>
Enum parse(std::string_view name) {
  const Names names = names_of(Enum{});
  for (std::size_t i = 0; i < names.values.size(); ++i) {
    if (equal_in_any_case(name, names.values[i])) return static_cast<Enum>(i + 1);
  }
  refuse(names, name);
}

template Metric parse(std::string_view);
template Clash parse(std::string_view);
template Kind parse(std::string_view);
template Family parse(std::string_view);
template SplitRule parse(std::string_view);
template ValueType parse(std::string_view);
template IdType parse(std::string_view);
template AttributeType parse(std::string_view);

std::string name_of(const Shingle& shingle) {
  return fmt::format("{}:{}", look_up(shingle.unit), shingle.length);
}

Shingle parse_shingle(std::string_view text) {
  const std::size_t colon = std::min(text.find(':'), text.size());
  const std::string_view digits = text.substr(std::min(colon + 1, text.size()));
  Shingle shingle{.length = 0};
  if (std::from_chars(digits.begin(), digits.end(), shingle.length).ptr != digits.end() ||
      shingle.length < 1 || shingle.length > Shingle::max_length) {
    throw Error(
        Errc::invalid_argument,
        fmt::format("\"{}\" is not a shingle; write words:N or chars:N, with N from 1 to {}", text,
                    Shingle::max_length));
  }
  shingle.unit = parse<Shingle::Unit>(text.substr(0, colon));
  return shingle;
}

std::size_t parse_size(std::string_view text) {
  double number = -1;
  const char* end = std::from_chars(text.begin(), text.end(), number).ptr;
  const auto unit =
      bytes_in({std::find_if(end, text.end(), [](char c) { return c != ' '; }), text.end()});
  if (!unit || !(number >= 0 && number * *unit < 1e18)) {
    throw Error(Errc::invalid_argument,
                fmt::format("\"{}\" is not a size; write it like 512MiB, 2GB or 1000000", text));
  }
  return static_cast<std::size_t>(number * *unit);
}

std::string_view version() { return NEARSTONE_VERSION; }

}  // namespace nearstone
