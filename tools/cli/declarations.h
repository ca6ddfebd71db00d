// Declares each command, with its options and its help.
#pragma once

#include "command.h"

namespace nearstone::cli {

using Declare = Command(CLI::App& app, Request& request);

// Those that make or change an index.
Declare declare_build, declare_create, declare_add, declare_update, declare_delete, declare_compact,
    declare_backup, declare_merge;

// Those that ask it something.
Declare declare_search, declare_box, declare_join, declare_dedup, declare_get, declare_info,
    declare_recall, declare_dump, declare_verify, declare_export;

// Options that commands of both sorts have.
inline CLI::Option* add_where(Command& command, Request& request, const std::string& help) {
  return command.option("--where", "EXPR", request.search.where, to_text, help);
}

inline CLI::Option* add_id_list(Command& command, Request& request) {
  return command.list("ID", request.ids, "Put -- before ids that start with a dash");
}

}  // namespace nearstone::cli
