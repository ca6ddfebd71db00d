// Parses a command line.
#include "request.h"

#include <fmt/format.h>

#include <CLI/App.hpp>
#include <CLI/Config.hpp>
#include <CLI/Formatter.hpp>
#include <algorithm>

#include "declarations.h"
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
  if (!command.has("--format")) {
    command.option("--format", "NAME", request.format, to_output_format, "table, csv or jsonl");
  }
  command.flag("--quiet", request.quiet, "No progress bar and no summary");
  command.flag("--stats", request.stats, "End with a line of JSON on standard error");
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
       {declare_build, declare_create, declare_add, declare_update, declare_delete, declare_search,
        declare_box, declare_join, declare_dedup, declare_get, declare_info, declare_recall,
        declare_dump, declare_compact, declare_verify, declare_backup, declare_export,
        declare_merge}) {
    Command command = declare(app, request);
    add_common_options(command, request);
  }
  app.footer(
      "Examples:\n"
      "  nearstone build photos.ns embeddings.npy --metric cosine\n"
      "  nearstone search photos.ns queries.npy -k 5\n"
      "  nearstone search photos.ns --like 42 --where 'year >= 2020' --show title\n"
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
