// Keeps users' text from being taken for commands by whatever shows or reads our output.
#include "formats/escape.h"

#include <fmt/core.h>
#include <unicode/uchar.h>
#include <unicode/utf8.h>

#include <algorithm>
#include <array>

namespace nearstone::formats {
namespace {

// Calls visit(code, bytes) for each character. The code is negative for bytes that are not UTF-8.
template <class Visit>
void for_each_character(std::string_view text, const Visit& visit) {
  for (std::size_t next = 0; next < text.size();) {
    const std::size_t start = next;
    UChar32 code = 0;
    U8_NEXT(text, next, text.size(), code);
    visit(code, text.substr(start, next - start));
  }
}

// Controls, and the characters that reorder or break the line around them.
bool is_unsafe(UChar32 code) {
  return code < 0x20 || (code >= 0x7F && code < 0xA0) || code == 0x061C || code == 0x200E ||
         code == 0x200F || (code >= 0x2028 && code <= 0x202E) || (code >= 0x2066 && code <= 0x2069);
}

// Without an early exit, so that the compiler takes many bytes at a time.
template <class Test>
bool has_any(std::string_view text, const Test& test) {
  unsigned char found = 0;
  for (const char c : text) found |= test(c) ? 1 : 0;
  return found != 0;
}

// Most text is like this, and needs no look at each character in any format.
bool is_plain(std::string_view text) {
  return !has_any(text, [](char c) { return c < ' ' || c > '~' || c == '"' || c == '\\'; });
}

// Appends the text, but leaves quotes, backslashes and unsafe characters to visit(code, bytes).
template <class Visit>
void append_escaped(std::string& out, std::string_view text, const Visit& visit) {
  const char* pending = text.data();
  if (!is_plain(text)) {
    for_each_character(text, [&](UChar32 code, std::string_view bytes) {
      if (code != '"' && code != '\\' && !is_unsafe(code)) return;
      out.append(pending, bytes.data());
      pending = bytes.data() + bytes.size();
      visit(code, bytes);
    });
  }
  out.append(pending, text.data() + text.size());
}

void append_printable(std::string& out, UChar32 code, std::string_view bytes) {
  if (!is_unsafe(code)) {
    out += bytes;
  } else if (code == '\n' || code == '\t') {
    out += code == '\n' ? "\\n" : "\\t";
  } else if (code >= 0x80) {
    out += fmt::format("\\u{:04x}", code);
  } else {
    for (const char byte : bytes) out += fmt::format("\\x{:02x}", static_cast<unsigned char>(byte));
  }
}

}  // namespace

std::string printable(std::string_view text) {
  std::string out;
  append_escaped(out, text, [&](UChar32 code, auto bytes) { append_printable(out, code, bytes); });
  return out;
}

void append_json_string(std::string& out, std::string_view text) {
  constexpr UChar32 replacement = 0xFFFD;
  out += '"';
  append_escaped(out, text, [&](UChar32 code, std::string_view bytes) {
    if (code == '"' || code == '\\') out += '\\';
    if (code == '\n' || code == '\t') {
      append_printable(out, code, bytes);
    } else if (is_unsafe(code)) {
      out += fmt::format("\\u{:04x}", code < 0 ? replacement : code);
    } else {
      out += bytes;
    }
  });
  out += '"';
}

bool resembles_formula(std::string_view text) {
  // In East Asian locales, a spreadsheet may take the full-width signs for the plain ones.
  constexpr auto signs =
      std::to_array<std::string_view>({"=", "+", "-", "@", "\t", "\n", "＝", "＋", "－", "＠"});
  text.remove_prefix(std::min(text.find_first_not_of(' '), text.size()));
  return std::ranges::any_of(signs, [&](std::string_view sign) { return text.starts_with(sign); });
}

bool append_csv_cell(std::string& out, std::string_view text) {
  const bool in_quotes =
      text.empty() || has_any(text, [](char c) {
        return c == ',' || c == ';' || c == '"' || c == ' ' || c == '\t' || c == '\n';
      });
  if (in_quotes) out += '"';
  bool is_altered = resembles_formula(text);
  if (is_altered) out += '\'';
  const auto append = [&](UChar32 code, std::string_view bytes) {
    if (code == '"') out += '"';
    if (code == '\n' || code == '\t') {
      out += bytes;
    } else {
      is_altered = is_altered || is_unsafe(code);
      append_printable(out, code, bytes);
    }
  };
  // A spreadsheet that expects another delimiter misses the quotes, and begins a cell after these.
  for (std::size_t cut = 0;
       in_quotes && (cut = text.find_first_of(";\t\n")) != std::string_view::npos;) {
    append_escaped(out, text.substr(0, cut + 1), append);
    text.remove_prefix(cut + 1);
    const std::string_view next = text.substr(std::min(text.find_first_not_of(" \""), text.size()));
    if (next.starts_with('\t') || next.starts_with('\n') || !resembles_formula(next)) continue;
    out += '\'';
    is_altered = true;
  }
  append_escaped(out, text, append);
  if (in_quotes) out += '"';
  return is_altered;
}

std::size_t display_width(std::string_view text) {
  if (is_plain(text)) return text.size();
  std::size_t width = 0;
  for_each_character(text, [&](UChar32 code, std::string_view /*bytes*/) {
    if ((U_GET_GC_MASK(code) & (U_GC_MN_MASK | U_GC_ME_MASK | U_GC_CF_MASK)) != 0) return;
    const int kind = u_getIntPropertyValue(code, UCHAR_EAST_ASIAN_WIDTH);
    width += kind == U_EA_WIDE || kind == U_EA_FULLWIDTH ? 2 : 1;
  });
  return width;
}

}  // namespace nearstone::formats
