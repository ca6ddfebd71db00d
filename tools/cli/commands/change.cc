// nearstone add, update and delete: change an index by one atomic batch.
#include <fmt/core.h>

#include "commands/commands.h"
#include "commands/common.h"
#include "commands/loading.h"
#include "commands/memory_part.h"
#include "formats/escape.h"
#include "interrupt.h"
#include "words.h"

namespace nearstone::cli {
namespace {

Schema schema_for(const Request& request, const Info& info) {
  Schema schema = schema_of_index(request, info);
  schema.id_type = request.input.id_type;
  if (info.id_type_is_open) return schema;
  if (schema.id_type.value_or(info.id_type) != info.id_type) {
    throw Error(Errc::invalid_argument,
                fmt::format("--id-type: the index's ids are {}, and that cannot change",
                            name_of(info.id_type)));
  }
  schema.id_type = info.id_type;
  schema.id_type_is_stored = true;
  return schema;
}

void add(const Request& request, Index& index, const Stopwatch& stopwatch) {
  const Info info = index.info();
  Inputs inputs(request.files, schema_for(request, info));
  const Batch* first = inputs.next();
  Loading loading(request, inputs);
  WriteBatch batch = index.batch(loading.progress());
  if (first != nullptr) loading.tell_roles(first->matrix(), "new numbers");
  loading.feed(first,
               [&](const Batch& rows) { batch.add(rows.matrix(), rows.ids, rows.attributes); });
  // The first file of an index that was created empty names its columns, as in a build.
  const std::optional<Mapping>& mapping = inputs.schema().mapping;
  if (mapping && info.count == 0 && info.mapping.empty()) batch.set_mapping(encode(*mapping));
  const WriteSummary summary = batch.commit();
  loading.tell_remarks();
  if (const auto id = summary.first_new_id) {
    tell(request, fmt::format("Numbered: {} to {}", *id, *id + summary.added - 1));
  }
  tell(request, fmt::format("Added {} and replaced {} in {}, which makes {}, in {:.1f} s",
                            counted(summary.added, "item"), summary.replaced, request.index,
                            summary.count, stopwatch.seconds()));
}

void update(const Request& request, Index& index, const Stopwatch& stopwatch) {
  Schema schema = schema_for(request, index.info());
  schema.for_updates = true;
  Inputs inputs(request.files, std::move(schema));
  const Batch* first = inputs.next();
  Loading loading(request, inputs);
  WriteBatch batch = index.batch(loading.progress());
  loading.tell_attributes();
  const std::uint64_t rows = loading.feed(first, [&](const Batch& part) {
    const std::vector<Attributes> none(part.rows() - part.attributes.size());
    batch.update(part.ids, none.empty() ? part.attributes : none);
  });
  if (rows > 0 && inputs.schema().attributes_taken.empty()) {
    Place{listed(request.files)}.fail(
        "there are no attributes to update; to change values, use add");
  }
  const WriteSummary summary = batch.commit();
  loading.tell_remarks();
  tell(request, fmt::format("Updated {} in {}, in {:.1f} s", counted(summary.updated, "item"),
                            request.index, stopwatch.seconds()));
}

void change_by_files(const Request& request,
                     void (*change)(const Request&, Index&, const Stopwatch&)) {
  defer_interrupts();
  const Stopwatch stopwatch;
  with_memory_beside_reading(request, read_info(request).type, [&](std::size_t memory) {
    Index index = open_index(request, request.index, memory, Access::write);
    change(request, index, stopwatch);
    report_stats(request, index.stats());
  });
}

// Our CSV has an apostrophe before an id such as -1 or @ann, and shows the id '-1 just the same.
Id meant_by_cell(const Id& cell, const Index& index, const Place& place) {
  const std::string_view text = cell.text();
  if (!text.starts_with('\'') || !formats::resembles_formula(text.substr(1))) return cell;
  Id bare = std::string(text.substr(1));
  if (!index.contains(cell)) return bare;
  if (!index.contains(bare)) return cell;
  place.fail(
      fmt::format("the index has the id {} both with and without an apostrophe before it, "
                  "and CSV shows them alike; give the ids as JSON Lines",
                  in_quotes(bare.text())));
}

// Each returns how many ids it was given.
std::uint64_t remove_typed(const Request& request, Schema& schema, WriteBatch& batch) {
  for (const std::string& text : request.ids) {
    const Id id = schema.to_id(text, IdType::string, {"ID"});
    with_option_named("ID", [&] { batch.remove(id); });
  }
  return request.ids.size();
}

std::uint64_t remove_listed(IdFile& file, const Index& index, ProgressBar& bar, WriteBatch& batch) {
  constexpr std::uint64_t ids_per_redraw = 4096;
  std::uint64_t count = 0;
  while (const std::optional<Id> id = file.next()) {
    batch.remove(file.is_table() ? meant_by_cell(*id, index, file.place()) : *id);
    if (++count % ids_per_redraw == 0) bar.show({"reading", count});
  }
  return count;
}

}  // namespace

void run_add(const Request& request) { change_by_files(request, add); }

void run_update(const Request& request) { change_by_files(request, update); }

void run_delete(const Request& request) {
  if (request.ids.empty() && !request.input.ids_file && !request.search.where.text) {
    throw Error(Errc::invalid_argument, "delete needs an ID, --ids or --where");
  }
  defer_interrupts();
  const Stopwatch stopwatch;
  Index index = open_index(request, request.index, request.open.memory, Access::write);
  const Info info = index.info();
  Schema schema = schema_for(request, info);
  ProgressBar bar(!request.quiet);
  WriteBatch batch = index.batch(bar.callback());
  std::uint64_t named = 0;
  if (request.search.where.text) {
    batch.remove_where(request.search.where);
  } else if (request.input.ids_file) {
    IdFile file(*request.input.ids_file, schema, IdFile::Use::alone);
    named = remove_listed(file, index, bar, batch);
  } else {
    named = remove_typed(request, schema, batch);
  }
  stop_if_interrupted();
  const WriteSummary summary = batch.commit();
  bar.erase();
  if (named > summary.removed) tell(request, "Absent: " + counted(named - summary.removed, "id"));
  tell(request, fmt::format("Deleted {} from {}, which leaves {}, in {:.1f} s",
                            counted(summary.removed, "item"), request.index, summary.count,
                            stopwatch.seconds()));
  report_stats(request, index.stats());
}

}  // namespace nearstone::cli
