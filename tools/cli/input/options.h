// What a user can say about input files that the files cannot say themselves.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "input/dates.h"
#include "mapping/options.h"
#include "nearstone/values.h"

namespace nearstone::cli {

enum class FirstRow : std::uint8_t { names, data };

struct InputOptions : mapping::Options {
  std::optional<std::string> format;
  std::optional<std::string> encoding;

  std::optional<std::string> ids_file;
  std::optional<IdType> id_type;
  std::optional<char> set_separator;  // Between the tokens in a cell or a string.

  std::optional<std::string> attributes_file;
  std::optional<std::string> attributes_format;
  std::vector<std::string> nulls;  // Cells that mean null, even among strings.
  std::optional<DateOrder> date_order;
  std::optional<char> list_separator;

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
