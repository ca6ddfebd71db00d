// Lays out the attributes that come with hits as one array for each name.
#include "attribute_arrays.h"

#include <nanobind/stl/string.h>

#include <algorithm>
#include <cmath>
#include <span>
#include <unordered_map>

#include "arrays.h"
#include "attribute_values.h"
#include "formats/attribute_fields.h"

namespace nearstone::python {
namespace {

using Values = std::span<const Value>;

template <class Element>
Element value_or(const Value& value, Element if_null) {
  const auto* held = std::get_if<Element>(&value);
  return held ? *held : if_null;
}

// A write may have changed the type since it was asked for, so the values have the last word.
AttributeType common_type(Values values, AttributeType type) {
  for (const Value& value : values) {
    const AttributeType other = type_of(value);
    const bool fits = other == AttributeType::null ||
                      (type == AttributeType::real && other == AttributeType::integer);
    if (!fits) type = other;
  }
  return type;
}

nb::object data_of(Values values, AttributeType type) {
  switch (type) {
    case AttributeType::integer:
      return array_of<std::int64_t>(
          values, [](const Value& value) { return value_or<std::int64_t>(value, 0); });
    case AttributeType::real:
      return array_of<double>(values, [](const Value& value) {
        const auto* whole = std::get_if<std::int64_t>(&value);
        return whole ? static_cast<double>(*whole) : value_or(value, std::nan(""));
      });
    case AttributeType::boolean:
      return array_of<bool>(values, [](const Value& value) { return value_or(value, false); });
    case AttributeType::timestamp: {
      // The lowest is NumPy's NaT.
      const auto ticks = [](const Value& value) {
        return value_or(value, Timestamp::min()).time_since_epoch().count();
      };
      return array_of<std::int64_t>(values, ticks).attr("view")("datetime64[us]");
    }
    default:
      return array_of<PyObject*>(
          values, [](const Value& value) { return object_of(value).release().ptr(); });
  }
}

nb::object array_with_nulls(Values values, AttributeType type) {
  const auto is_null = [](const Value& value) { return type_of(value) == AttributeType::null; };
  nb::object data = data_of(values, common_type(values, type));
  if (std::ranges::none_of(values, is_null)) return data;
  return nb::module_::import_("numpy.ma")
      .attr("MaskedArray")(data, array_of<bool>(values, is_null));
}

// One for each of `fields`.
std::vector<nb::object> keys_of(const Shown& shown, const formats::AttributeFields& fields) {
  std::unordered_map<std::string, const std::string*> spellings;
  for (const std::string& name : shown.names)
    spellings.emplace(formats::in_lower_case(name), &name);
  std::vector<nb::object> keys;
  for (const std::string& name : fields.names()) {
    const auto asked = spellings.find(formats::in_lower_case(name));
    keys.push_back(nb::cast(asked == spellings.end() ? name : *asked->second));
  }
  return keys;
}

}  // namespace

nb::dict attribute_arrays(const Shown& shown, std::size_t hits,
                          const std::function<const Attributes&(std::size_t hit)>& attributes_of) {
  formats::AttributeFields fields(shown.known, shown.names);
  const std::vector<nb::object> keys = keys_of(shown, fields);
  std::vector<std::vector<Value>> columns(keys.size(), std::vector<Value>(hits));
  for (std::size_t hit = 0; hit < hits && !keys.empty(); ++hit) {
    const Values values = fields.values_of(attributes_of(hit));
    for (std::size_t field = 0; field < keys.size(); ++field) columns[field][hit] = values[field];
  }
  nb::dict arrays;
  for (std::size_t field = 0; field < keys.size(); ++field) {
    const auto known = std::ranges::find(shown.known, fields.names()[field], &AttributeInfo::name);
    arrays[keys[field]] = array_with_nulls(
        columns[field], known == shown.known.end() ? AttributeType::null : known->type);
  }
  return arrays;
}

nb::dict shown_of(const Shown& shown, const Attributes& attributes) {
  formats::AttributeFields fields(shown.known, shown.names);
  const std::vector<nb::object> keys = keys_of(shown, fields);
  const Values values = fields.values_of(attributes);
  nb::dict present;
  for (std::size_t field = 0; field < keys.size(); ++field) {
    if (type_of(values[field]) != AttributeType::null) {
      present[keys[field]] = object_of(values[field]);
    }
  }
  return present;
}

}  // namespace nearstone::python
