// Declares the commands that ask an index something.
#include "commands/commands.h"
#include "declarations.h"
#include "formats/file_format.h"
#include "input/declare_options.h"
#include "option_values.h"

namespace nearstone::cli {
namespace {

void add_query_file(Command& command, Request& request, const std::string& help) {
  const auto take = [&request](std::string_view path) { request.files.emplace_back(path); };
  command.add("FILE", "", take, help);
  command.option("-k", "N", request.search.k, to_positive,
                 "Neighbours for each query (default: 10)");
  command.flag("--preload", request.open.preload, "Fill the cache before the first query");
}

void add_threshold(Command& command, SearchOptions& search, const std::string& help) {
  auto* radius = command.option("--radius", "R", search.radius, to_real, help);
  command
      .option("--similarity", "S", search.similarity, to_real,
              "Under cosine and the Jaccards, the radius 1 - S")
      ->excludes(radius);
}

void add_effort(Command& command, SearchOptions& search) {
  auto* recall = command.option("--recall", "SHARE", search.recall, to_real,
                                "Of the true neighbours (default: 0.95; a kdtree finds all)");
  auto* exact = command.flag("--exact", search.exact, "Find the true neighbours")->excludes(recall);
  command.option("--probes", "N", search.probes, to_positive, "For lsh: scan N buckets")
      ->excludes(recall, exact);
}

// Returns --show.
CLI::Option* add_selection(Command& command, Request& request) {
  add_where(command, request, "Only items that match, such as \"year >= 2020 AND lang = 'en'\"");
  const auto take = [&show = request.search.show](std::string_view text) {
    for (std::string& name : to_names(text)) show.push_back(std::move(name));
  };
  return command.add("--show", "A,B", take, "Print these attributes too; '*' stands for all")
      ->take_all();
}

void add_pairing(Command& command, Request& request, CLI::Option* other) {
  add_effort(command, request.search);
  add_selection(command, request);
  command
      .option("--other-where", "EXPR", request.search.other_where, to_text,
              "For OTHER, in place of --where; TRUE matches all")
      ->needs(other);
}

}  // namespace

Command declare_search(CLI::App& app, Request& request) {
  Command command(app, request, run_search, "search", "Find the nearest items",
                  "  nearstone search photos.ns queries.npy -k 5 --recall 0.99\n"
                  "  nearstone search cities.ns --vector -33.86,151.21 --radius 50\n"
                  "  nearstone search notes.ns --text 'the quick brown fox' --similarity 0.5\n"
                  "  nearstone search films.ns --row year=1999,budget=5e6 --show title\n"
                  "  nearstone search photos.ns --like 42 --where \"tags CONTAINS 'cat'\"");
  add_query_file(command, request, "Queries, in any format that build reads");
  const auto add_typed = [&](ValueType type, const std::string& form, const std::string& help) {
    const auto take = [&request, type](std::string_view text) {
      request.typed_queries.push_back({type, std::string(text)});
    };
    command.add(option_of({type, ""}), form, take, help + ", in place of FILE");
  };
  add_typed(ValueType::float64, "X,Y,Z", "A vector, or bits as hex");
  add_typed(ValueType::text, "TEXT", "A text");
  add_typed(ValueType::set, "A,B,7", "A set");
  add_typed(ValueType::weights, "A=2,B=1", "A weighted set");
  command.option("--row", "A=1,B=2", request.row, to_text,
                 "Cells of the columns that build took, in place of FILE");
  command.option("--like", "ID", request.like, to_text,
                 "A stored item as the query, in place of FILE");
  add_threshold(command, request.search, "Only items within R; all of them unless -k is given");
  add_effort(command, request.search);
  auto* show = add_selection(command, request);
  command.flag("--count", request.count, "Print only how many lie within the radius")
      ->excludes(show);
  add_query_input_options(command, request.input);
  return command;
}

Command declare_box(CLI::App& app, Request& request) {
  Command command(app, request, run_box, "box", "Find the items between two corners",
                  "  nearstone box stars.ns --min -10,-inf,0 --max 10,inf,5\n"
                  "  nearstone box cities.ns --min -25,170 --max -10,-170 --count\n"
                  "Under haversine a corner is latitude,longitude, and a --min that lies east of\n"
                  "--max crosses the antimeridian.");
  command
      .option("--min", "A,B", request.min, to_corner,
              "The least values, inclusive; -inf opens a side")
      ->required();
  command
      .option("--max", "C,D", request.max, to_corner,
              "The greatest values, inclusive; inf opens a side")
      ->required();
  auto* show = add_selection(command, request);
  command.flag("--count", request.count, "Print only how many there are")->excludes(show);
  return command;
}

Command declare_join(CLI::App& app, Request& request) {
  Command command(app, request, run_join, "join", "Find the pairs of items that are near",
                  "  nearstone join notes.ns --similarity 0.8\n"
                  "  nearstone join shops.ns stations.ns -k 1 --other-where open --show name");
  auto* other =
      command.option("OTHER", "", request.other, to_text, "An index for the right of each pair");
  command.option("-k", "N", request.search.k, to_positive, "The N nearest for each item");
  add_threshold(command, request.search, "Only pairs within R; all of them unless -k is given");
  add_pairing(command, request, other);
  return command;
}

Command declare_dedup(CLI::App& app, Request& request) {
  Command command(app, request, run_dedup, "dedup", "List near-duplicates; nothing is deleted",
                  "  nearstone dedup notes.ns --similarity 0.8\n"
                  "  nearstone dedup train.ns --against test.ns --radius 0.1");
  add_threshold(command, request.search, "Drop an item within R of one that is kept");
  auto* other = command.option("--against", "OTHER", request.other, to_text,
                               "Drop only the items that are near one of this index");
  add_pairing(command, request, other);
  return command;
}

Command declare_get(CLI::App& app, Request& request) {
  Command command(app, request, run_get, "get", "Print stored items as JSON Lines",
                  "  nearstone get photos.ns 42 43");
  add_id_list(command, request)->required();
  return command;
}

Command declare_info(CLI::App& app, Request& request) {
  Command command(app, request, run_info, "info", "Describe an index",
                  "  nearstone info photos.ns\n"
                  "  nearstone info photos.ns --where 'year >= 2020'");
  add_where(command, request, "Also count the items that match");
  return command;
}

Command declare_recall(CLI::App& app, Request& request) {
  Command command(app, request, run_recall, "recall",
                  "Measure recall and speed against exact search",
                  "  nearstone recall photos.ns\n"
                  "  nearstone recall photos.ns queries.npy --calibrate");
  add_query_file(command, request, "Queries (default: a sample of the stored items)");
  command.flag("--calibrate", request.calibrate, "First make --recall hold for queries like these");
  add_where(command, request, "Measure searches among the items that match");
  add_query_input_options(command, request.input);
  return command;
}

Command declare_dump(CLI::App& app, Request& request) {
  return {app,
          request,
          run_dump,
          "dump",
          "Print the stored structure, and any damage",
          "  nearstone dump photos.ns | less"};
}

Command declare_verify(CLI::App& app, Request& request) {
  return {app,
          request,
          run_verify,
          "verify",
          "Check a whole index for damage",
          "  nearstone verify photos.ns"};
}

Command declare_export(CLI::App& app, Request& request) {
  Command command(app, request, run_export, "export", "Write the items to a file",
                  "  nearstone export photos.ns photos.jsonl.gz\n"
                  "  nearstone export photos.ns new.csv --where 'year >= 2020'\n"
                  "  nearstone export photos.ns photos.npy --attributes-file photos.jsonl\n"
                  "  nearstone export notes.ns - | jq .id");
  formats::ExportOptions& options = request.exporting;
  command
      .option("FILE", "", request.destination, to_text,
              "Ends in its format, and in .gz for gzip; - is standard output")
      ->required();
  command.option("--format", "NAME", options.format, to_text, formats::file_format_names());
  add_where(command, request, "Only the items that match");
  command.flag("--force", request.force, "Replace files that are already there");
  command.heading("For formats that hold only values");
  command.option("--ids", "FILE", options.ids, to_text,
                 "Write each row's id to this .txt or .jsonl");
  command.option("--attributes-file", "FILE", options.attributes_file, to_text,
                 "Write its id and attributes to this .jsonl, .csv or .tsv");
  command.flag("--values-only", options.values_only, "Leave out what no such file takes");
  command.flag("--round", options.round, "Let float64 become float32 in .fvecs and .fbin");
  return command;
}

}  // namespace nearstone::cli
