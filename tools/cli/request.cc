// Declares the commands and their options.
#include "request.h"

#include <fmt/format.h>

#include <CLI/App.hpp>
#include <CLI/Config.hpp>
#include <CLI/Formatter.hpp>
#include <algorithm>

#include "command.h"
#include "commands/commands.h"
#include "input/declare_options.h"
#include "option_values.h"
#include "output/streams.h"
#include "words.h"

namespace nearstone::cli {
namespace {

void add_common_options(Command& command, Request& request) {
  command.heading("Everywhere");
  command.option("--memory", "SIZE", request.open.memory, parse_size,
                 "The memory budget (default: 1GiB)");
  command.option("--threads", "N", request.open.threads, to_whole, "Default: all usable cores");
  command.flag("--direct-io", request.open.direct_io, "Read past the operating system's cache");
  command.option("--format", "NAME", request.format, to_output_format, "table, csv or jsonl");
  command.flag("--quiet", request.quiet, "No progress bar and no summary");
  command.flag("--stats", request.stats, "End with a line of JSON on standard error");
}

void add_settings(Command& command, Settings& settings) {
  command.heading("Settings");
  command.option("--metric", "NAME", settings.metric, parse<Metric>,
                 "euclidean (default for vectors), manhattan, chebyshev,\nminkowski, cosine, "
                 "angular, dot, haversine, hamming,\n"
                 "jaccard (default for sets and text) or weighted_jaccard");
  command.option("--p", "P", settings.p, to_real, "The exponent of minkowski, above 0");
  command.option(
      "--kind", "NAME", settings.kind, parse<Kind>,
      fmt::format("kdtree (default up to {} dimensions) or lsh", default_kdtree_dimensions));
  command.option("--family", "NAME", settings.family, parse<Family>,
                 "For lsh: learned, hyperplane, pstable, bits or minhash");
  command.option("--split-rule", "NAME", settings.split_rule, parse<SplitRule>,
                 "For a kdtree: widest (default), median, mean, random\nor direction");
  command.option("--type", "TYPE", settings.type, parse<ValueType>,
                 "Store as float64, float32, float16, uint8, int8, bits,\nset, weights or text");
  command.option("--shingle", "UNIT:N", settings.shingle, parse_shingle,
                 "Compare texts by words:N (default: words:3) or chars:N");
  command.option("--seed", "N", settings.seed, to_whole, "For the random choices (default: 1)");
  command.heading("Overrides for the families other than learned");
  command.option("--tables", "N", settings.tables, to_positive, "Hash tables");
  command.option("--hashes", "N", settings.hashes, to_positive, "Hashes in one table's key");
  command.option("--bin-width", "W", settings.bin_width, to_real,
                 "For pstable, in units of the distance");
}

void add_dimensions(Command& command, Settings& settings) {
  command.option("--dimensions", "N", settings.dimensions, to_positive,
                 "The length that every vector must have");
}

void add_force(Command& command, Request& request) {
  command.flag("--force", request.force, "Replace an index that is already there");
}

void add_input_files(Command& command, Request& request) {
  command.list("FILE", request.files, "Files, or folders of texts; - is standard input")
      ->required();
}

void add_no_sync(Command& command, Request& request) {
  command.flag("--no-sync", request.no_sync, "Do not wait for the disk when committing");
}

Command declare_build(CLI::App& app, Request& request) {
  Command command(app, request, run_build, "build",
                  "Build an index from vectors, bits, sets or text",
                  "  nearstone build photos.ns embeddings.npy --metric cosine --memory 512MiB\n"
                  "  nearstone build stars.ns stars.csv --id-column name --columns x,y,z\n"
                  "  nearstone build cities.ns cities.csv --metric haversine\n"
                  "  nearstone build notes.ns notes/ --shingle chars:5\n"
                  "  nearstone build hashes.ns hashes.txt --metric hamming");
  add_input_files(command, request);
  add_dimensions(command, request.settings);
  add_force(command, request);
  add_settings(command, request.settings);
  add_input_options(command, request.input);
  return command;
}

Command declare_create(CLI::App& app, Request& request) {
  Command command(app, request, run_create, "create", "Create an empty index",
                  "  nearstone create photos.ns --dimensions 384 --metric cosine\n"
                  "  nearstone create notes.ns --type text --id-type string");
  add_dimensions(command, request.settings);
  command.option("--id-type", "TYPE", request.settings.id_type, parse<IdType>,
                 "uint64 or string (default: as in the first rows)");
  add_settings(command, request.settings);
  return command;
}

Command declare_add(CLI::App& app, Request& request) {
  Command command(app, request, run_add, "add", "Add or replace items: all of the input or none",
                  "  nearstone add photos.ns new.npy --ids new-ids.txt\n"
                  "  nearstone get old.ns 42 | nearstone add photos.ns - --input-format jsonl");
  add_input_files(command, request);
  add_no_sync(command, request);
  add_input_options(command, request.input);
  return command;
}

Command declare_delete(CLI::App& app, Request& request) {
  Command command(
      app, request, run_delete, "delete", "Delete items: all that are named or none",
      "  nearstone delete photos.ns 42 43\n"
      "  nearstone dedup notes.ns --similarity 0.8 | nearstone delete notes.ns --ids -");
  InputOptions& input = request.input;
  auto* ids = command.list("ID", request.ids, "Put -- before ids that start with a dash");
  command
      .option("--ids", "FILE", input.ids_file, to_text,
              "An id a line, or JSON Lines or CSV with the field id;\n- is standard input")
      ->excludes(ids);
  add_no_sync(command, request);
  add_id_file_options(command, input);
  return command;
}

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

Command declare_search(CLI::App& app, Request& request) {
  Command command(app, request, run_search, "search", "Find the nearest items",
                  "  nearstone search photos.ns queries.npy -k 5 --recall 0.99\n"
                  "  nearstone search cities.ns --vector -33.86,151.21 --radius 50\n"
                  "  nearstone search notes.ns --text 'the quick brown fox' --similarity 0.5\n"
                  "  nearstone search photos.ns --like 42");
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
  command.option("--like", "ID", request.like, to_text,
                 "A stored item as the query, in place of FILE");
  add_threshold(command, request.search, "Only items within R; all of them unless -k is given");
  add_effort(command, request.search);
  command.flag("--count", request.count, "Print only how many lie within the radius");
  add_input_options(command, request.input);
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
  command.flag("--count", request.count, "Print only how many there are");
  return command;
}

Command declare_join(CLI::App& app, Request& request) {
  Command command(app, request, run_join, "join", "Find the pairs of items that are near",
                  "  nearstone join notes.ns --similarity 0.8\n"
                  "  nearstone join shops.ns stations.ns -k 1");
  command.option("OTHER", "", request.other, to_text, "An index for the right of each pair");
  command.option("-k", "N", request.search.k, to_positive, "The N nearest for each item");
  add_threshold(command, request.search, "Only pairs within R; all of them unless -k is given");
  add_effort(command, request.search);
  return command;
}

Command declare_dedup(CLI::App& app, Request& request) {
  Command command(app, request, run_dedup, "dedup", "List near-duplicates; nothing is deleted",
                  "  nearstone dedup notes.ns --similarity 0.8\n"
                  "  nearstone dedup train.ns --against test.ns --radius 0.1");
  add_threshold(command, request.search, "Drop an item within R of one that is kept");
  command.option("--against", "OTHER", request.other, to_text,
                 "Drop only the items that are near one of this index");
  add_effort(command, request.search);
  return command;
}

Command declare_get(CLI::App& app, Request& request) {
  Command command(app, request, run_get, "get", "Print stored items as JSON Lines",
                  "  nearstone get photos.ns 42 43");
  command.list("ID", request.ids, "Put -- before ids that start with a dash")->required();
  return command;
}

Command declare_info(CLI::App& app, Request& request) {
  return {app, request, run_info, "info", "Describe an index", "  nearstone info photos.ns"};
}

Command declare_recall(CLI::App& app, Request& request) {
  Command command(app, request, run_recall, "recall",
                  "Measure recall and speed against exact search",
                  "  nearstone recall photos.ns\n"
                  "  nearstone recall photos.ns queries.npy --calibrate");
  add_query_file(command, request, "Queries (default: a sample of the stored items)");
  command.flag("--calibrate", request.calibrate, "First make --recall hold for queries like these");
  add_input_options(command, request.input);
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

Command declare_compact(CLI::App& app, Request& request) {
  Command command(app, request, run_compact, "compact",
                  "Rebuild an index from its items, and return unused space",
                  "  nearstone compact photos.ns --memory 512MiB\n"
                  "  nearstone compact stars.ns --kind lsh --type float16\n"
                  "  nearstone compact photos.ns --salvage > dropped.jsonl\n"
                  "A setting that is left out stays as the index has it.");
  command.flag("--salvage", request.salvage, "Drop damaged items, and print their ids");
  add_settings(command, request.settings);
  return command;
}

Command declare_verify(CLI::App& app, Request& request) {
  return {app,
          request,
          run_verify,
          "verify",
          "Check a whole index for damage",
          "  nearstone verify photos.ns"};
}

Command declare_backup(CLI::App& app, Request& request) {
  Command command(app, request, run_backup, "backup", "Copy an index, also while it is written",
                  "  nearstone backup photos.ns /mnt/spare/photos.ns --force");
  command.option("DEST", "", request.destination, to_text, "The copy's folder")->required();
  add_force(command, request);
  return command;
}

Command declare_export(CLI::App& app, Request& request) {
  Command command(app, request, run_export, "export", "Write all items as JSON Lines",
                  "  nearstone export photos.ns photos.jsonl.gz\n"
                  "  nearstone export notes.ns - | jq .id");
  command
      .option("FILE", "", request.destination, to_text,
              "A .jsonl or .jsonl.gz file; - is standard output")
      ->required();
  command.flag("--force", request.force, "Replace a file that is already there");
  return command;
}

Command declare_merge(CLI::App& app, Request& request) {
  Command command(app, request, run_merge, "merge", "Build one index of the items of several",
                  "  nearstone merge all.ns 2023.ns 2024.ns\n"
                  "  nearstone merge all.ns all.ns today.ns --on-clash last --force\n"
                  "A setting that is left out is that of the first INDEX.",
                  "DEST");
  command.list("INDEX", request.files, "The indexes to read")->required();
  command.option("--on-clash", "RULE", request.on_clash, parse<Clash>,
                 "For an id in several: refuse (default), or keep the\nfirst or the last");
  add_force(command, request);
  add_settings(command, request.settings);
  return command;
}

std::string describe_wrong_call(const CLI::App& app, const CLI::ParseError& error) {
  const auto chosen = app.get_subcommands();
  if (!chosen.empty()) {
    return fmt::format("{}; see nearstone {} --help", error.what(), chosen.front()->get_name());
  }
  std::vector<std::string> names;
  for (const CLI::App* command : app.get_subcommands({})) names.push_back(command->get_name());
  const std::vector<std::string> unknown = app.remaining();
  return fmt::format(
      "{}; the commands are {}; see nearstone --help",
      unknown.empty() ? "a command is needed" : in_quotes(unknown.front()) + " is no command",
      fmt::join(names, ", "));
}

}  // namespace

std::optional<Request> parse_request(std::vector<std::string> arguments) {
  Request request;
  CLI::App app("nearstone: similarity search in an index on disk", "nearstone");
  app.set_version_flag("--version", fmt::format("nearstone {}", version()));
  app.require_subcommand(1);
  for (const auto declare :
       {declare_build, declare_create, declare_add, declare_delete, declare_search, declare_box,
        declare_join, declare_dedup, declare_get, declare_info, declare_recall, declare_dump,
        declare_compact, declare_verify, declare_backup, declare_export, declare_merge}) {
    Command command = declare(app, request);
    add_common_options(command, request);
  }
  app.footer(
      "Examples:\n"
      "  nearstone build photos.ns embeddings.npy --metric cosine\n"
      "  nearstone search photos.ns queries.npy -k 5\n"
      "  nearstone build notes.ns notes/ && nearstone dedup notes.ns --similarity 0.8\n"
      "  nearstone search --help");

  std::ranges::for_each(arguments, shield);
  std::ranges::reverse(arguments);  // CLI11 takes them from the back.
  try {
    app.parse(arguments);
    return request;
  } catch (const CLI::CallForVersion& call) {
    write_output(fmt::format("{}\n", call.what()));
  } catch (const CLI::CallForHelp&) {
    write_output(app.help());
  } catch (const CLI::ParseError& error) {
    throw Error(Errc::invalid_argument, describe_wrong_call(app, error));
  }
  return {};
}

}  // namespace nearstone::cli
