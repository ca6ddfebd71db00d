// Lets _tables.py ask which column of a table plays which role.
#include "tables.h"

#include <nanobind/stl/optional.h>
#include <nanobind/stl/pair.h>
#include <nanobind/stl/string.h>
#include <nanobind/stl/string_view.h>
#include <nanobind/stl/vector.h>

#include <algorithm>
#include <array>

#include "attribute_rows.h"
#include "attribute_values.h"
#include "handle.h"
#include "mapping/roles.h"
#include "mapping/value_types.h"
#include "queries.h"

namespace nearstone::python {
namespace {

using namespace nb::literals;
using mapping::Content;
using mapping::Purpose;
using mapping::Roles;
using Name = std::optional<std::string>;
using NamePairs = std::vector<std::pair<std::string, std::string>>;

[[noreturn]] void refuse(const char* cause) { throw Error(Errc::invalid_argument, cause); }

mapping::Options make_options(Name id_column, nb::handle columns, Name text_column, Name set_column,
                              const Name& latitude, const Name& longitude, nb::handle attributes,
                              const NamePairs& types) {
  mapping::Options options{.spelling = mapping::Spelling::python,
                           .id_column = std::move(id_column),
                           .columns = to_names("columns", columns),
                           .axes_stated = latitude.has_value(),
                           .text_column = std::move(text_column),
                           .set_column = std::move(set_column),
                           .attributes = {},
                           .types = {}};
  if (latitude.has_value() != longitude.has_value()) refuse("give both latitude= and longitude=");
  if (!columns.is_none() && options.columns.empty()) refuse("columns= names no column");
  const std::array ways{!columns.is_none(), options.axes_stated, options.text_column.has_value(),
                        options.set_column.has_value()};
  if (std::ranges::count(ways, true) > 1) {
    refuse("give only one of columns=, text_column=, set_column=, and latitude= with longitude=");
  }
  if (latitude) options.columns = {*latitude, *longitude};
  if (!attributes.is_none()) options.attributes = to_names("attributes", attributes);
  for (const auto& [name, type] : types) {
    options.types.emplace_back(name, mapping::parse_attribute_type(type));
  }
  return options;
}

// `content` is one of the names of _cells.py.
mapping::ColumnFacts facts_of(std::string_view name, std::string_view content) {
  // The labels of pandas' rows, as Arrow and Parquet name them if they have no name.
  if (name.empty() || name.starts_with("__index_level_")) return {name, false};
  mapping::ColumnFacts facts{.name = name, .all_integers = content == "integers"};
  if (content == "integers" || content == "reals") facts.content = Content::numbers;
  if (content == "text") facts.content = Content::text;
  if (content == "lists") facts.content = Content::lists;
  if (content == "truths") facts.content = Content::truths;
  return facts;
}

// For the tables of one call. The first settles the names by which later ones are matched.
class Mapper {
 public:
  Mapper(const Settings& settings, std::string_view /*pending*/)
      : target_{.metric = settings.metric,
                .type = mapping::implied_type(settings),
                .dimensions = settings.dimensions},
        id_type_(settings.id_type) {}

  Mapper(const Handle& handle, std::string_view pending) {
    Info info = handle.use(std::mem_fn(&Index::info));
    may_store_ = info.count == 0 && info.mapping.empty() && pending.empty();
    target_ = {.metric = info.metric,
               .type = info.type,
               .dimensions = info.dimensions > 0 ? std::optional(info.dimensions) : std::nullopt,
               .mapping = mapping::decode_mapping(pending.empty() ? info.mapping : pending),
               .attributes = std::move(info.attributes)};
    is_open_ = !target_.mapping;
  }

  Roles choose(const NamePairs& columns, Purpose purpose, const mapping::Options& options) {
    if (options.axes_stated && !target_.geographic()) {
      refuse("latitude= and longitude= need the metric haversine");
    }
    std::vector<mapping::ColumnFacts> facts;
    for (const auto& [name, content] : columns) facts.push_back(facts_of(name, content));
    target_.purpose = purpose;
    const mapping::Place place{purpose == Purpose::attributes ? "the table of attributes"
                                                              : "the table"};
    Roles roles = choose_roles(facts, mapping::RecordKind::table_row, options, target_, place);
    if (!roles.id_type) roles.id_type = id_type_;
    if (is_open_) learn(roles.mapping);
    return roles;
  }

  // Empty unless the index is to store it.
  [[nodiscard]] std::string new_mapping() const {
    return may_store_ && target_.mapping ? encode(*target_.mapping) : "";
  }

 private:
  // The values and the ids may come from different tables.
  void learn(const mapping::Mapping& found) {
    if (!found.id && found.values.empty()) return;
    if (target_.mapping && !target_.mapping->values.empty()) {
      if (!target_.mapping->id) target_.mapping->id = found.id;
      return;
    }
    const Name id = target_.mapping && target_.mapping->id ? target_.mapping->id : found.id;
    target_.mapping = found;
    target_.mapping->id = id;
  }

  mapping::Target target_;
  std::optional<IdType> id_type_;  // If the caller stated it.
  bool is_open_ = true;            // The index has no mapping.
  bool may_store_ = true;
};

std::vector<std::pair<Field, std::size_t>> fields_of(const Roles& roles) {
  std::vector<std::pair<Field, std::size_t>> fields;
  for (const mapping::AttributeColumn& column : roles.attributes) {
    const bool is_stated = roles.later_fields.stated_type(column.name) != AttributeType::null;
    fields.emplace_back(Field{column.name, column.type, is_stated}, column.column);
  }
  return fields;
}

}  // namespace

nb::object Tables::make() const {
  const nb::object type = nb::module_::import_("nearstone._tables").attr("Tables");
  return type(nb::find(*index), options ? nb::borrow(options) : nb::dict(), pending);
}

std::string new_mapping_of(nb::handle tables) {
  return nb::cast<std::string>(tables.attr("new_mapping")());
}

void bind_tables(nb::module_& module) {
  nb::enum_<Purpose>(module, "Purpose")
      .value("items", Purpose::items)
      .value("queries", Purpose::queries)
      .value("updates", Purpose::updates)
      .value("attributes", Purpose::attributes);
  nb::class_<mapping::Options>(module, "ColumnOptions")
      .def(nb::new_(&make_options), nb::kw_only(), "id_column"_a = nb::none(),
           "columns"_a = nb::none(), "text_column"_a = nb::none(), "set_column"_a = nb::none(),
           "latitude"_a = nb::none(), "longitude"_a = nb::none(), "attributes"_a = nb::none(),
           "types"_a = NamePairs());
  const nb::class_<Field> field(module, "Field");
  nb::class_<Roles>(module, "Roles")
      .def_ro("id", &Roles::id)
      .def_prop_ro("id_type",
                   [](const Roles& roles) { return roles.id_type ? name_of(*roles.id_type) : ""; })
      .def_ro("values", &Roles::values)
      .def_prop_ro("form", [](const Roles& roles) { return form_of(roles.type); })
      .def_prop_ro("attributes", &fields_of);
  nb::class_<Mapper>(module, "Mapper")
      .def(nb::init<const Settings&, std::string_view>())
      .def(nb::init<const Handle&, std::string_view>())
      .def("choose", &Mapper::choose)
      .def("new_mapping", &Mapper::new_mapping);
}

}  // namespace nearstone::python
