// nearstone get: prints stored items.
#include <fmt/core.h>

#include "commands/commands.h"
#include "commands/common.h"
#include "formats/item_writer.h"
#include "words.h"

namespace nearstone::cli {

void run_get(const Request& request) {
  const Index index = open_index(request);
  const Info info = index.info();
  formats::ItemWriter out(request.format.value_or(RowFormat::jsonl), info,
                          mapping::columns_in(info.mapping), write_output);
  std::vector<std::string> missing;
  for (const std::string& text : request.ids) {
    const std::optional<Id> id = typed_id(text, info.id_type);
    if (const std::optional<Item> item = id ? index.get(*id) : std::nullopt) {
      out.add(*item);
    } else {
      missing.push_back(in_quotes(text));
    }
  }
  out.flush();
  if (!missing.empty()) {
    throw Error(Errc::not_found, fmt::format("no item has the id{} {}",
                                             missing.size() == 1 ? "" : "s", listed(missing)));
  }
  report_stats(request, index.stats());
}

}  // namespace nearstone::cli
