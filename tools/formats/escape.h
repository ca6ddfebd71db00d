// Keeps users' text from being taken for commands by whatever shows or reads our output.
#pragma once

#include <cstddef>
#include <string>
#include <string_view>

namespace nearstone::formats {

// Safe on a terminal: control characters and bytes that are not UTF-8 are spelled out, like \x1b.
std::string printable(std::string_view text);

// Reads back as the same text.
void append_json_string(std::string& out, std::string_view text);

// Whether a spreadsheet could take the text for a formula.
bool resembles_formula(std::string_view text);

// Printable apart from tabs and line breaks, with an apostrophe before what could be a formula.
// Returns whether either made it another text. It is quoted for any delimiter that a spreadsheet
// may assume.
bool append_csv_cell(std::string& out, std::string_view text);

// The columns that printable text takes on a terminal.
std::size_t display_width(std::string_view text);

}  // namespace nearstone::formats
