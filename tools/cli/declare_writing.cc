// Declares the commands that make or change an index.
#include <fmt/core.h>

#include "commands/commands.h"
#include "declarations.h"
#include "input/declare_options.h"
#include "option_values.h"

namespace nearstone::cli {
namespace {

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

}  // namespace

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
  command.flag("--dry-run", request.dry_run, "Only read the files, and say what is taken for what");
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

Command declare_update(CLI::App& app, Request& request) {
  Command command(app, request, run_update, "update",
                  "Change the attributes that are given: all of the input or none",
                  "  nearstone update photos.ns ratings.csv\n"
                  "  echo '{\"id\": 42, \"draft\": null}' | nearstone update photos.ns - "
                  "--input-format jsonl\n"
                  "Each row has an id that the index has. An empty cell or a null takes the "
                  "attribute away.");
  command.list("FILE", request.files, "Tables or JSON Lines; - is standard input")->required();
  add_no_sync(command, request);
  add_update_options(command, request.input);
  return command;
}

Command declare_delete(CLI::App& app, Request& request) {
  Command command(
      app, request, run_delete, "delete", "Delete items: all that are meant or none",
      "  nearstone delete photos.ns 42 43\n"
      "  nearstone delete photos.ns --where \"taken < '2020-01-01'\"\n"
      "  nearstone dedup notes.ns --similarity 0.8 | nearstone delete notes.ns --ids -");
  InputOptions& input = request.input;
  auto* ids = add_id_list(command, request);
  auto* where =
      add_where(command, request, "The items that match; info --where counts them")->excludes(ids);
  command
      .option("--ids", "FILE", input.ids_file, to_text,
              "An id a line, or JSON Lines or CSV with the field id;\n- is standard input")
      ->excludes(ids, where);
  add_no_sync(command, request);
  add_id_file_options(command, input);
  return command;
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

Command declare_backup(CLI::App& app, Request& request) {
  Command command(app, request, run_backup, "backup", "Copy an index, also while it is written",
                  "  nearstone backup photos.ns /mnt/spare/photos.ns --force");
  command.option("DEST", "", request.destination, to_text, "The copy's folder")->required();
  add_force(command, request);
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

}  // namespace nearstone::cli
