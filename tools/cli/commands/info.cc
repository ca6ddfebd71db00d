// nearstone info: describes an index.
#include <variant>

#include "commands/commands.h"
#include "commands/common.h"
#include "formats/item_json.h"

namespace nearstone::cli {
namespace {

struct Fact {
  std::string_view name;
  std::variant<std::uint64_t, double, std::string_view, bool> value;
};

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
}

}  // namespace

void run_info(const Request& request) {
  const Index index = open_index(request);
  const OutputFormat format = output_format(request);
  Info info = index.info();
  if (const auto mapping = decode_mapping(info.mapping); mapping && format == OutputFormat::table) {
    info.mapping = describe(*mapping, formats::field_of(info.type));
  }
  const std::string shingle = info.shingle ? name_of(*info.shingle) : "";
  const std::vector<Fact> facts = facts_of(info, shingle);

  // One row would be too wide for a terminal, so a table has a line for each fact.
  const bool line_each = format == OutputFormat::table;
  Fields fields{"field", "value"};
  if (!line_each) {
    fields.clear();
    for (const Fact& fact : facts) fields.push_back(fact.name);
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
