// Decides which columns of a table give the id, the value and the attributes.
#include "mapping/roles.h"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <iterator>
#include <numeric>
#include <unordered_set>

#include "formats/item_json.h"
#include "mapping/geographic.h"
#include "mapping/name_finder.h"
#include "mapping/value_types.h"
#include "mapping/words.h"

namespace nearstone::mapping {
namespace {

using Positions = std::vector<std::size_t>;

bool looks_like_key_or_label(const ColumnFacts& column) {
  static constexpr auto labels = std::to_array<std::string_view>(
      {"label", "labels", "class", "target", "category", "cluster", "date", "timestamp"});
  static constexpr auto keys = std::to_array<std::string_view>(
      {"#", "key", "index", "idx", "row", "no", "no.", "nr", "code", "zip"});
  const std::string name = folded(column.name);
  const std::string_view last_word = std::string_view(name).substr(name.find_last_of(" _-") + 1);
  if (column.has_codes || name.starts_with("unnamed:")) return true;
  if (std::ranges::count(labels, last_word) > 0 || last_word == "id") return true;
  return column.all_integers && (name.ends_with("id") || std::ranges::count(keys, last_word) > 0);
}

std::vector<std::string_view> names_of(std::span<const ColumnFacts> columns) {
  std::vector<std::string_view> names;
  for (const ColumnFacts& column : columns) names.emplace_back(column.name);
  return names;
}

class RoleChooser {
 public:
  RoleChooser(std::span<const ColumnFacts> columns, RecordKind kind, Options options,
              const Target& target, const Place& file)
      : columns_(columns),
        kind_(kind),
        options_(std::move(options)),
        target_(target),
        file_(file),
        has_header_(std::ranges::any_of(columns, &ColumnFacts::has_own_name)) {
    if (kind == RecordKind::table_row && target.purpose != Purpose::queries) {
      resolve_attribute_names();
    }
    attributes_ = AttributeChooser(options_, target);
  }

  Roles choose() {
    Roles roles;
    if (target_.purpose == Purpose::updates || target_.purpose == Purpose::attributes) {
      roles.id = id_ = choose_id();
      if (!id_ && target_.purpose == Purpose::updates) ask_for_id();
    } else {
      choose_id_and_value(roles);
    }
    if (const AttributeType stated = id_ ? attributes_.stated_type(names_[*id_]) : no_type;
        stated != no_type) {
      roles.id_type = stated == AttributeType::integer ? IdType::uint64 : IdType::string;
    }
    choose_attributes(roles);
    roles.mapping = mapping_of(roles);
    roles.later_fields = std::move(attributes_);
    return roles;
  }

 private:
  static constexpr AttributeType no_type = AttributeType::null;

  void resolve_attribute_names() {
    for (const auto& [name, type] : options_.types) (void)require(name, named_by("types"));
    if (!options_.attributes) return;
    const Positions positions = listed_in(*options_.attributes, "attributes");
    options_.attributes->clear();
    for (const std::size_t column : positions) options_.attributes->emplace_back(names_[column]);
  }

  void choose_id_and_value(Roles& roles) {
    if (is_bare_matrix()) {
      refuse_unknown_order();
      roles.values.resize(columns_.size());
      std::iota(roles.values.begin(), roles.values.end(), 0);
    } else {
      roles.id = id_ = choose_id();
      if (const auto documents = choose_documents()) {
        roles.values = {documents->column};
        roles.type = documents->type;
      } else {
        roles.values = target_.geographic() ? choose_axes() : choose_values();
      }
    }
    require_sort(roles.type, target_.type, file_);
    roles.value_is_list = !is_document(roles.type) && is_list(roles.values);
  }

  [[noreturn]] void ask_for_id() const {
    file_.fail(fmt::format(
        "no column is named {}; name the one that holds the ids with {}. The columns are: {}",
        in_quotes(target_.mapping.value_or(Mapping{}).id.value_or("id")),
        options_.spell("id_column"), all_names()));
  }

  // A table without names that is just as wide as the vectors leaves nothing to choose.
  [[nodiscard]] bool is_bare_matrix() const {
    return !has_header_ && target_.dimensions == columns_.size() && !options_.id_column &&
           options_.columns.empty() && !has_mapped_values() &&
           std::ranges::none_of(names_, [&](auto name) { return attributes_.claims(name); });
  }

  struct Documents {
    std::size_t column;
    ValueType type;
  };

  // Empty if the value is a vector.
  [[nodiscard]] std::optional<Documents> choose_documents() const {
    const bool is_weighted =
        target_.metric == Metric::weighted_jaccard || target_.type == ValueType::weights;
    const ValueType sets = is_weighted ? ValueType::weights : ValueType::set;
    if (options_.text_column) {
      return Documents{require(*options_.text_column, named_by("text_column")), ValueType::text};
    }
    if (options_.set_column) {
      return Documents{require(*options_.set_column, named_by("set_column")), sets};
    }
    if (!target_.may_hold_documents() || !options_.columns.empty()) return {};
    if (target_.type && has_mapped_values()) {
      return Documents{require(target_.mapping->values.front(), "the index takes"),
                       target_.type == ValueType::text ? ValueType::text : sets};
    }
    if (!target_.type && !target_.metric && finder_.has("vector")) return {};
    for (const ValueType type : {sets, ValueType::set, ValueType::weights, ValueType::text}) {
      if (target_.type && sort_of(type) != sort_of(*target_.type)) continue;
      const auto column = finder_.find(formats::field_of(type), file_);
      if (!column || column == id_) continue;
      if (!target_.type && attributes_.claims(names_[*column])) continue;
      if (type == ValueType::text) return Documents{*column, type};
      // A column of weights in kilograms is a coordinate.
      if (!target_.type && columns_[*column].content == Content::numbers) continue;
      return Documents{*column, is_weighted ? sets : type};
    }
    if (!target_.type) return {};
    const bool is_text = target_.type == ValueType::text;
    file_.fail(fmt::format(
        "the index takes {0}, but no column is named {1}; name the one that holds {2} with "
        "{3}. The columns are: {4}",
        sort_of(*target_.type), is_text ? "'text'" : "'set' or 'weights'", is_text ? "it" : "them",
        options_.spell(is_text ? "text_column" : "set_column"), all_names()));
  }

  [[nodiscard]] bool has_mapped_values() const {
    return target_.mapping && !target_.mapping->values.empty() &&
           std::ranges::all_of(target_.mapping->values,
                               [&](auto& name) { return finder_.has(name); });
  }

  [[nodiscard]] bool is_list(const Positions& values) const {
    const ColumnFacts& first = columns_[values.front()];
    return values.size() == 1 &&
           (first.content == Content::lists || folded(first.name) == "vector");
  }

  [[nodiscard]] std::optional<std::size_t> choose_id() const {
    if (options_.id_column) return require(*options_.id_column, named_by("id_column"));
    if (target_.mapping && target_.mapping->id) {
      if (const auto id = finder_.find(*target_.mapping->id, file_)) return id;
    }
    return finder_.find("id", file_);
  }

  [[nodiscard]] Positions choose_values() const {
    if (!options_.columns.empty()) return listed_values();
    const auto vector = finder_.find("vector", file_);
    if (target_.mapping && !target_.mapping->values.empty()) {
      const std::vector<std::string>& names = target_.mapping->values;
      // Coordinates that had names are never matched by position to other names.
      const bool must_match =
          has_header_ && !vector && (names.size() > 1 || target_.dimensions == 1);
      if (has_mapped_values() || must_match) {
        Positions values;
        for (const std::string& name : names) values.push_back(require(name, "the index takes"));
        return values;
      }
    }
    return vector ? Positions{*vector} : numeric_values();
  }

  // The latitude and the longitude, in that order. Swapped, most places are still valid ones and
  // nothing later would notice, so the order of named columns is never simply trusted.
  [[nodiscard]] Positions choose_axes() const {
    if (options_.axes_stated) return listed_values();
    const bool is_listed = !options_.columns.empty();
    if (!is_listed && has_mapped_values()) return choose_values();
    if (!is_listed && has_header_ && !finder_.has("vector")) return axes_by_name();

    Positions values = choose_values();
    const Axis first = axis_named(names_[values.front()]);
    if (is_list(values)) {
      if (first != Axis::longitude) return values;
      Place{.file = file_.file, .column = names_[values.front()]}.fail(
          "by its name this has the longitude first, but a list must start with the latitude; "
          "reverse it, or split it into two columns");
    }
    if (values.size() != 2) ask_for_axes();
    const Axis second = axis_named(names_[values.back()]);
    if (seem_swapped(first, second)) return {values.back(), values.front()};
    if (first == Axis::x && second == Axis::y) ask_for_axes();
    if (!is_listed) refuse_unknown_order();
    return values;
  }

  [[nodiscard]] Positions named_as(Axis axis) const {
    // One whose first values are missing is still meant, and the error should be about those.
    for (const Content content : {Content::numbers, Content::nothing}) {
      Positions positions = holding(content);
      std::erase_if(positions, [&](std::size_t i) { return axis_named(names_[i]) != axis; });
      if (!positions.empty()) return positions;
    }
    return {};
  }

  [[nodiscard]] Positions axes_by_name() const {
    const Positions latitudes = named_as(Axis::latitude);
    const Positions longitudes = named_as(Axis::longitude);
    if (latitudes.size() != 1 || longitudes.size() != 1) ask_for_axes();
    return {latitudes.front(), longitudes.front()};
  }

  [[noreturn]] void ask_for_axes() const {
    const auto likeliest = [&](Axis axis, Axis on_a_map) -> std::string_view {
      Positions positions = named_as(axis);
      if (positions.empty()) positions = named_as(on_a_map);
      return positions.empty() ? "NAME" : names_[positions.front()];
    };
    file_.fail(fmt::format(
        "the names of the columns do not settle which is the latitude and which the longitude; "
        "say so, as in {}{}{}. The columns are: {}",
        options_.spell("latitude", likeliest(Axis::latitude, Axis::y)),
        options_.spelling == Spelling::python ? ", " : " ",
        options_.spell("longitude", likeliest(Axis::longitude, Axis::x)), all_names()));
  }

  // For columns that are taken by position.
  void refuse_unknown_order() const {
    if (!target_.mapping || target_.mapping->longitude_first != true) return;
    file_.fail(
        "the index's first file had the longitude before the latitude, and these columns have no "
        "names; give them some, as in --header lon,lat or --header lat,lon");
  }

  [[nodiscard]] Positions listed_values() const { return listed_in(options_.columns, "columns"); }

  [[nodiscard]] Positions listed_in(std::span<const std::string> entries,
                                    std::string_view option) const {
    const std::string who = named_by(option);
    Positions positions;
    for (const std::string_view entry : entries) {
      const std::size_t dots = finder_.has(entry) ? std::string_view::npos : entry.find("..");
      const std::size_t first = require(entry.substr(0, dots), who);
      const std::size_t last =
          dots == std::string_view::npos ? first : require(entry.substr(dots + 2), who);
      if (last < first) file_.fail(fmt::format("the range {} runs backwards", in_quotes(entry)));
      for (std::size_t column = first; column <= last; ++column) positions.push_back(column);
    }
    return positions;
  }

  [[nodiscard]] Positions numeric_values() const {
    Positions lists = holding(Content::lists);
    if (!has_header_ && columns_.size() == 1 && !lists.empty()) return lists;
    if (!lists.empty()) {
      file_.fail(fmt::format("no column is named 'vector'; if {} holds the vectors, pass {}{}",
                             in_quotes(names_[lists.front()]), columns_flag({lists.front()}),
                             other_value_flags()));
    }
    Positions numeric = holding(Content::numbers);
    if (target_.takes_bits()) {
      std::ranges::copy(holding(Content::truths), std::back_inserter(numeric));
      std::ranges::sort(numeric);
    }
    if (numeric.empty() || kind_ == RecordKind::json_object) {
      file_.fail(
          fmt::format("no column is named 'vector'{}; name those that hold the vector with {}{}. "
                      "The columns are: {}",
                      numeric.empty() ? " or holds numbers" : "", options_.spell("columns"),
                      other_value_flags(), all_names()));
    }
    refuse_keys_and_labels(numeric);
    // A name that two columns share could not be matched in later files.
    for (const std::size_t column : numeric) (void)finder_.find(names_[column], file_);
    return numeric;
  }

  [[nodiscard]] std::string other_value_flags() const {
    if (target_.type) return "";
    return fmt::format("; for texts or sets, pass {} or {}", options_.spell("text_column"),
                       options_.spell("set_column"));
  }

  void refuse_keys_and_labels(const Positions& numeric) const {
    Positions suspects;
    Positions rest;
    for (const std::size_t position : numeric) {
      const ColumnFacts& column = columns_[position];
      const bool suspect = has_header_ ? !column.has_own_name || looks_like_key_or_label(column)
                                       : position == 0 && column.counts_rows;
      (suspect ? suspects : rest).push_back(position);
    }
    if (suspects.empty()) return;
    const std::string_view name = names_[suspects.front()];
    std::string remedy = fmt::format("pass {} to keep it in the vector", columns_flag(numeric));
    if (!rest.empty()) remedy += fmt::format(", or {} to leave it out", columns_flag(rest));
    if (!id_)
      remedy += fmt::format(", or {} to take ids from it", options_.spell("id_column", name));
    Place{.file = file_.file, .column = name}.fail(
        "this looks like a key, a label or a row number, and not like a coordinate; " + remedy);
  }

  [[nodiscard]] Positions holding(Content content) const {
    Positions positions;
    for (std::size_t i = 0; i < columns_.size(); ++i) {
      if (i == id_ || columns_[i].content != content) continue;
      if (!attributes_.claims(names_[i])) positions.push_back(i);
    }
    return positions;
  }

  [[nodiscard]] std::vector<bool> taken_by(const Roles& roles) const {
    std::vector<bool> taken(columns_.size());
    if (roles.id) taken[*roles.id] = true;
    for (const std::size_t column : roles.values) {
      if (taken[column]) {
        Place{.file = file_.file, .column = names_[column]}.fail(
            "it is used twice; a column can be the id or a value, but not both");
      }
      taken[column] = true;
    }
    return taken;
  }

  // The folded names of the columns that hold values, which an update cannot change.
  [[nodiscard]] std::unordered_set<std::string> names_of_values() const {
    std::unordered_set<std::string> names;
    if (target_.purpose != Purpose::updates) return names;
    if (target_.type) names.emplace(formats::field_of(*target_.type));
    if (!target_.mapping) return names;
    for (const std::string& name : target_.mapping->values) names.insert(folded(name));
    return names;
  }

  // A column that has another role is an attribute too only if `attributes` names or named it.
  void choose_attributes(Roles& roles) const {
    const std::vector<bool> taken = taken_by(roles);
    const std::unordered_set<std::string> values = names_of_values();
    std::unordered_set<std::string> chosen;
    for (std::size_t i = 0; i < columns_.size(); ++i) {
      const ColumnFacts& column = columns_[i];
      const std::string name = folded(column.name);
      const bool is_blank = !column.has_own_name && column.content == Content::nothing;
      // Among named columns, one without a name is the counter that pandas and R write.
      const bool is_spare =
          is_blank || (has_header_ && !column.has_own_name) || values.contains(name);
      const bool wanted = taken[i] ? attributes_.lists(name) && !finder_.has("attribute." + name)
                                   : !is_spare || attributes_.claims(name);
      auto role = wanted ? attributes_.choose(column.name, file_) : std::nullopt;
      if (role && !chosen.insert(folded(role->name)).second) {
        file_.fail(fmt::format(
            "several columns are named {}; give each its own name, or list the others in {}",
            in_quotes(column.name), options_.spell("attributes")));
      }
      if (role) {
        roles.attributes.push_back({std::move(*role), i});
      } else if (!taken[i] && !is_blank) {
        roles.unused.push_back(i);
      }
    }
  }

  [[nodiscard]] Mapping mapping_of(const Roles& roles) const {
    Mapping mapping;
    mapping.attributes = options_.attributes;
    if (roles.id) mapping.id = names_[*roles.id];
    if (has_header_ || !options_.columns.empty() || is_document(roles.type)) {
      for (const std::size_t column : roles.values) mapping.values.emplace_back(names_[column]);
      if (target_.geographic() && roles.values.size() == 2) {
        mapping.longitude_first = roles.values[1] < roles.values[0];
      }
    }
    return mapping;
  }

  [[nodiscard]] std::size_t require(std::string_view name, std::string_view who_wants) const {
    if (const auto column = finder_.find(name, file_)) return *column;
    file_.fail(fmt::format("{} the column {}, which is missing. The columns are: {}", who_wants,
                           in_quotes(name), all_names()));
  }

  [[nodiscard]] std::string named_by(std::string_view option) const {
    return options_.spell(option) + " names";
  }

  [[nodiscard]] std::string all_names() const {
    return listed(std::vector<std::string>(names_.begin(), names_.end()));
  }

  // The option that selects these columns, with runs of neighbours as ranges.
  [[nodiscard]] std::string columns_flag(const Positions& positions) const {
    std::vector<std::string> entries;
    for (std::size_t first = 0; first < positions.size();) {
      std::size_t count = 1;
      while (first + count < positions.size() &&
             positions[first + count] == positions[first] + count) {
        ++count;
      }
      entries.emplace_back(names_[positions[first]]);
      if (count > 3) entries.back() += fmt::format("..{}", names_[positions[first + count - 1]]);
      first += count > 3 ? count : 1;
    }
    return options_.spell_list("columns", entries);
  }

  std::span<const ColumnFacts> columns_;
  RecordKind kind_;
  Options options_;
  const Target& target_;
  Place file_;
  bool has_header_;
  std::vector<std::string_view> names_ = names_of(columns_);
  NameFinder finder_{names_};
  AttributeChooser attributes_;
  std::optional<std::size_t> id_;
};

}  // namespace

Roles choose_roles(std::span<const ColumnFacts> columns, RecordKind kind, const Options& options,
                   const Target& target, const Place& file) {
  return RoleChooser(columns, kind, options, target, file).choose();
}

}  // namespace nearstone::mapping
