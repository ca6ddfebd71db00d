// Declares the options that say how files are read.
#pragma once

#include "input/options.h"

namespace nearstone::cli {

class Command;

// For files of items, of queries, and of ids with attributes.
void add_input_options(Command& command, InputOptions& input);
void add_query_input_options(Command& command, InputOptions& input);
void add_update_options(Command& command, InputOptions& input);
// For a file that holds only ids.
void add_id_file_options(Command& command, InputOptions& input);

}  // namespace nearstone::cli
