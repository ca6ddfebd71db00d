// Decides which columns of a file give the id and which the value.
#include "input/roles.h"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <iterator>
#include <numeric>

#include "formats/item_json.h"
#include "input/geographic.h"
#include "input/name_finder.h"
#include "input/value_types.h"
#include "words.h"

namespace nearstone::cli {
namespace {

using Positions = std::vector<std::size_t>;

bool looks_like_key_or_label(const Column& column) {
  static constexpr auto labels = std::to_array<std::string_view>(
      {"label", "labels", "class", "target", "category", "cluster", "date", "timestamp"});
  static constexpr auto keys = std::to_array<std::string_view>(
      {"#", "key", "index", "idx", "row", "no", "no.", "nr", "code", "zip"});
  const std::string name = folded(column.name);
  const std::string_view last_word = std::string_view(name).substr(name.find_last_of(" _-") + 1);
  if (column.has_codes() || name.starts_with("unnamed:")) return true;
  if (std::ranges::count(labels, last_word) > 0 || last_word == "id") return true;
  return column.all_integers() && (name.ends_with("id") || std::ranges::count(keys, last_word) > 0);
}

std::vector<std::string_view> names_of(std::span<const Column> columns) {
  std::vector<std::string_view> names;
  for (const Column& column : columns) names.emplace_back(column.name);
  return names;
}

class RoleChooser {
 public:
  RoleChooser(std::span<const Column> columns, RecordKind kind, Schema& schema, const Place& file)
      : columns_(columns),
        kind_(kind),
        schema_(schema),
        file_(file),
        has_header_(std::ranges::any_of(columns, &Column::has_own_name)) {}

  Roles choose() {
    Roles roles;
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
        roles.values = schema_.geographic() ? choose_axes() : choose_values();
      }
    }
    schema_.require_type(roles.type, file_);
    roles.value_is_list = !is_document(roles.type) && is_list(roles.values);
    roles.others = the_rest(roles);
    for (const std::size_t other : roles.others) {
      const Column& column = columns_[other];
      if (column.has_own_name || column.content() != Content::nothing) {
        schema_.note_unused(column.name);
      }
    }
    if (!schema_.first_columns) schema_.first_columns = mapping_of(roles);
    if (!schema_.mapping) schema_.mapping = schema_.first_columns;
    return roles;
  }

 private:
  // A table without names that is just as wide as the vectors leaves nothing to choose.
  [[nodiscard]] bool is_bare_matrix() const {
    return !has_header_ && schema_.dimensions == columns_.size() && !schema_.options.id_column &&
           schema_.options.columns.empty() && !has_mapped_values();
  }

  struct Documents {
    std::size_t column;
    ValueType type;
  };

  // Empty if the value is a vector.
  [[nodiscard]] std::optional<Documents> choose_documents() const {
    const InputOptions& options = schema_.options;
    const bool is_weighted =
        schema_.metric == Metric::weighted_jaccard || schema_.type == ValueType::weights;
    const ValueType sets = is_weighted ? ValueType::weights : ValueType::set;
    if (options.text_column) {
      return Documents{require(*options.text_column, "--text-column names"), ValueType::text};
    }
    if (options.set_column) {
      return Documents{require(*options.set_column, "--set-column names"), sets};
    }
    if (!schema_.may_hold_documents() || !options.columns.empty()) return {};
    if (schema_.type && has_mapped_values()) {
      return Documents{require(schema_.mapping->values.front(), "the index takes"),
                       schema_.type == ValueType::text ? ValueType::text : sets};
    }
    if (!schema_.type && !schema_.metric && finder_.has("vector")) return {};
    for (const ValueType type : {sets, ValueType::set, ValueType::weights, ValueType::text}) {
      if (schema_.type && sort_of(type) != sort_of(*schema_.type)) continue;
      const auto column = finder_.find(formats::field_of(type), file_);
      if (!column || column == id_) continue;
      if (type == ValueType::text) return Documents{*column, type};
      // A column of weights in kilograms is a coordinate.
      if (!schema_.type && columns_[*column].content() == Content::numbers) continue;
      return Documents{*column, is_weighted ? sets : type};
    }
    if (!schema_.type) return {};
    const bool is_text = schema_.type == ValueType::text;
    file_.fail(fmt::format(
        "the index takes {0}, but no column is named {1}; name the one that holds {2} with "
        "--{3}-column. The columns are: {4}",
        sort_of(*schema_.type), is_text ? "'text'" : "'set' or 'weights'", is_text ? "it" : "them",
        is_text ? "text" : "set", all_names()));
  }

  [[nodiscard]] bool has_mapped_values() const {
    return schema_.mapping && !schema_.mapping->values.empty() &&
           std::ranges::all_of(schema_.mapping->values,
                               [&](auto& name) { return finder_.has(name); });
  }

  [[nodiscard]] bool is_list(const Positions& values) const {
    const Column& first = columns_[values.front()];
    return values.size() == 1 &&
           (first.content() == Content::lists || folded(first.name) == "vector");
  }

  [[nodiscard]] std::optional<std::size_t> choose_id() const {
    if (schema_.options.id_column) return require(*schema_.options.id_column, "--id-column names");
    if (schema_.mapping && schema_.mapping->id) {
      if (const auto id = finder_.find(*schema_.mapping->id, file_)) return id;
    }
    return finder_.find("id", file_);
  }

  [[nodiscard]] Positions choose_values() const {
    if (!schema_.options.columns.empty()) return listed_values();
    const auto vector = finder_.find("vector", file_);
    if (schema_.mapping && !schema_.mapping->values.empty()) {
      const std::vector<std::string>& names = schema_.mapping->values;
      // Coordinates that had names are never matched by position to other names.
      const bool must_match =
          has_header_ && !vector && (names.size() > 1 || schema_.dimensions == 1);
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
    if (schema_.options.axes_stated) return listed_values();
    const bool is_listed = !schema_.options.columns.empty();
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
    const auto likeliest = [&](Axis axis, Axis on_a_map) -> std::string {
      Positions positions = named_as(axis);
      if (positions.empty()) positions = named_as(on_a_map);
      return positions.empty() ? "NAME" : as_argument(names_[positions.front()]);
    };
    file_.fail(fmt::format(
        "the names of the columns do not settle which is the latitude and which the longitude; "
        "say so, as in --latitude {} --longitude {}. The columns are: {}",
        likeliest(Axis::latitude, Axis::y), likeliest(Axis::longitude, Axis::x), all_names()));
  }

  // For columns that are taken by position.
  void refuse_unknown_order() const {
    if (!schema_.mapping || schema_.mapping->longitude_first != true) return;
    file_.fail(
        "the index's first file had the longitude before the latitude, and these columns have no "
        "names; give them some, as in --header lon,lat or --header lat,lon");
  }

  [[nodiscard]] Positions listed_values() const {
    Positions values;
    for (const std::string_view entry : schema_.options.columns) {
      const std::size_t dots = finder_.has(entry) ? std::string_view::npos : entry.find("..");
      const std::size_t first = require(entry.substr(0, dots), "--columns names");
      const std::size_t last = dots == std::string_view::npos
                                   ? first
                                   : require(entry.substr(dots + 2), "--columns names");
      if (last < first) file_.fail(fmt::format("the range {} runs backwards", in_quotes(entry)));
      for (std::size_t column = first; column <= last; ++column) values.push_back(column);
    }
    return values;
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
    if (schema_.takes_bits()) {
      std::ranges::copy(holding(Content::truths), std::back_inserter(numeric));
      std::ranges::sort(numeric);
    }
    if (numeric.empty() || kind_ == RecordKind::json_object) {
      file_.fail(fmt::format(
          "no column is named 'vector'{}; name those that hold the vector with --columns{}. "
          "The columns are: {}",
          numeric.empty() ? " or holds numbers" : "", other_value_flags(), all_names()));
    }
    refuse_keys_and_labels(numeric);
    // A name that two columns share could not be matched in later files.
    for (const std::size_t column : numeric) (void)finder_.find(names_[column], file_);
    return numeric;
  }

  [[nodiscard]] std::string_view other_value_flags() const {
    return schema_.type ? "" : "; for texts or sets, pass --text-column or --set-column";
  }

  void refuse_keys_and_labels(const Positions& numeric) const {
    Positions suspects;
    Positions rest;
    for (const std::size_t position : numeric) {
      const Column& column = columns_[position];
      const bool suspect = has_header_ ? !column.has_own_name || looks_like_key_or_label(column)
                                       : position == 0 && column.counts_rows();
      (suspect ? suspects : rest).push_back(position);
    }
    if (suspects.empty()) return;
    const std::string_view name = names_[suspects.front()];
    std::string remedy = fmt::format("pass {} to keep it in the vector", columns_flag(numeric));
    if (!rest.empty()) remedy += fmt::format(", or {} to leave it out", columns_flag(rest));
    if (!id_) remedy += fmt::format(", or --id-column {} to take ids from it", as_argument(name));
    Place{.file = file_.file, .column = name}.fail(
        "this looks like a key, a label or a row number, and not like a coordinate; " + remedy);
  }

  [[nodiscard]] Positions holding(Content content) const {
    Positions positions;
    for (std::size_t i = 0; i < columns_.size(); ++i) {
      if (i != id_ && columns_[i].content() == content) positions.push_back(i);
    }
    return positions;
  }

  [[nodiscard]] Positions the_rest(const Roles& roles) const {
    std::vector<bool> taken(columns_.size());
    if (roles.id) taken[*roles.id] = true;
    for (const std::size_t column : roles.values) {
      if (taken[column]) {
        Place{.file = file_.file, .column = names_[column]}.fail(
            "it is used twice; a column can be the id or a value, but not both");
      }
      taken[column] = true;
    }
    Positions rest;
    for (std::size_t i = 0; i < taken.size(); ++i) {
      if (!taken[i]) rest.push_back(i);
    }
    return rest;
  }

  [[nodiscard]] Mapping mapping_of(const Roles& roles) const {
    Mapping mapping;
    if (roles.id) mapping.id = names_[*roles.id];
    if (has_header_ || !schema_.options.columns.empty() || is_document(roles.type)) {
      for (const std::size_t column : roles.values) mapping.values.emplace_back(names_[column]);
      if (schema_.geographic() && roles.values.size() == 2) {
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
    return "--columns " + as_argument(fmt::format("{}", fmt::join(entries, ",")));
  }

  std::span<const Column> columns_;
  RecordKind kind_;
  Schema& schema_;
  Place file_;
  bool has_header_;
  std::vector<std::string_view> names_ = names_of(columns_);
  NameFinder finder_{names_};
  std::optional<std::size_t> id_;
};

}  // namespace

Roles choose_roles(std::span<const Column> columns, RecordKind kind, Schema& schema,
                   const Place& file) {
  return RoleChooser(columns, kind, schema, file).choose();
}

}  // namespace nearstone::cli
