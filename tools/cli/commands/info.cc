// nearstone info: describes an index.
#include <fmt/core.h>

#include <variant>

#include "commands/commands.h"
#include "commands/common.h"
#include "formats/escape.h"
#include "formats/item_json.h"

namespace nearstone::cli {
namespace {

struct Json {
  std::string text;
};

struct Fact {
  std::string_view name;
  std::variant<std::uint64_t, double, std::string_view, bool, Json> value;
};

// From name to type.
Json as_object(std::span<const AttributeInfo> attributes) {
  std::string text = "{";
  for (const AttributeInfo& attribute : attributes) {
    if (text.size() > 1) text += ',';
    formats::append_json_string(text, attribute.name);
    text += fmt::format(R"(:"{}")", name_of(attribute.type));
  }
  return {text + '}'};
}

std::vector<Fact> facts_of(const Info& info, std::string_view shingle) {
  std::vector<Fact> facts{{"count", info.count}, {"kind", name_of(info.kind)}};
  const auto add = [&](std::initializer_list<Fact> more) { facts.insert(facts.end(), more); };
  if (info.family) add({{"family", name_of(*info.family)}, {"buckets", info.buckets}});
  if (info.tables) add({{"tables", *info.tables}});
  if (info.hashes) add({{"hashes", *info.hashes}});
  if (info.bin_width) add({{"bin_width", *info.bin_width}});
  if (info.split_rule) {
    add({{"split_rule", name_of(*info.split_rule)},
         {"leaves", info.leaves},
         {"depth", std::uint64_t{info.depth}}});
  }
  add({{"metric", name_of(info.metric)}});
  if (info.p) add({{"p", *info.p}});
  if (info.shingle) add({{"shingle", shingle}});
  add({{"dimensions", info.dimensions},
       {"type", name_of(info.type)},
       {"id_type", name_of(info.id_type)},
       {"bytes", info.bytes},
       {"format", std::uint64_t{info.format}},
       {"mapping", info.mapping},
       {"simd", info.simd},
       {"direct_io", info.direct_io}});
  return facts;
}

void write_value(ResultWriter& out, const Fact& fact) {
  if (const auto* number = std::get_if<std::uint64_t>(&fact.value)) out.integer(*number);
  if (const auto* number = std::get_if<double>(&fact.value)) out.real(*number);
  if (const auto* text = std::get_if<std::string_view>(&fact.value)) out.text(*text);
  if (const auto* truth = std::get_if<bool>(&fact.value)) out.boolean(*truth);
  if (const auto* json = std::get_if<Json>(&fact.value)) out.json(json->text);
}

}  // namespace

void run_info(const Request& request) {
  const Index index = open_index(request);
  const RowFormat format = output_format(request);
  Info info = index.info();
  if (const auto mapping = decode_mapping(info.mapping); mapping && format == RowFormat::table) {
    info.mapping = describe(*mapping, formats::field_of(info.type));
  }
  const std::string shingle = info.shingle ? name_of(*info.shingle) : "";
  std::vector<Fact> facts = facts_of(info, shingle);
  if (const Where& where = request.search.where; where.text) {
    facts.insert(facts.begin() + 1, {"matches", index.count_where(where)});
  }
  const std::string attributes = describe_attributes(info.attributes, max_attributes);
  Fact& last = facts.emplace_back(Fact{"attributes", attributes});
  if (format != RowFormat::table) last.value = as_object(info.attributes);

  // One row would be too wide for a terminal, so a table has a line for each fact.
  const bool line_each = format == RowFormat::table;
  Fields fields{"field", "value"};
  if (!line_each) {
    fields.clear();
    for (const Fact& fact : facts) fields.emplace_back(fact.name);
  }
  ResultWriter out(format, fields);
  for (const Fact& fact : facts) {
    if (line_each) out.text(fact.name);
    write_value(out, fact);
  }
  out.flush();
  report_stats(request, index.stats());
}

}  // namespace nearstone::cli
