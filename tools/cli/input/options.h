// What a user can say about input files that the files cannot say themselves.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "nearstone/values.h"

namespace nearstone::cli {

enum class FirstRow : std::uint8_t { names, data };

struct InputOptions {
  std::optional<std::string> format;
  std::optional<std::string> encoding;

  std::optional<std::string> ids_file;
  std::optional<std::string> id_column;
  std::optional<IdType> id_type;
  std::vector<std::string> columns;  // Names, or ranges written "first..last".
  bool axes_stated = false;  // Those are the latitude and the longitude, whatever their names.
  std::optional<std::string> text_column;
  std::optional<std::string> set_column;
  std::optional<char> set_separator;  // Between the tokens in a cell or a string.

  std::vector<std::string> include;  // Patterns for the files of a folder.

  // For tables.
  std::vector<std::string> header;
  std::optional<FirstRow> first_row;
  std::optional<char> delimiter;
  std::optional<char> decimal_mark;
  std::uint64_t skip_lines = 0;
  bool no_quotes = false;
};

}  // namespace nearstone::cli
