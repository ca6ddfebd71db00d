// A query that was typed on the command line.
#include "input/typed_query.h"

#include <fmt/core.h>

#include "formats/item_json.h"
#include "input/bits.h"
#include "input/line_reader.h"
#include "input/numbers.h"
#include "input/token_parser.h"
#include "mapping/value_types.h"
#include "words.h"

namespace nearstone::cli {
namespace {

using mapping::sort_of;

void read_vector(std::string_view text, const Info& info, Batch& batch, const Place& place) {
  if (trimmed(text).empty()) place.fail("expected numbers such as -1,2,3");
  if (info.type != ValueType::bits) {
    read_list(text, batch.numbers, place);
  } else if (is_one_word(text)) {
    batch.type = ValueType::bits;
    batch.dimensions = read_hex(text, info.dimensions, batch.packed, place);
    return;
  } else {
    read_bit_list(text, batch.numbers, place);
  }
  batch.dimensions = batch.numbers.size();
}

void read_tokens(const TypedQuery& query, Batch& batch, const Place& place) {
  const std::string padded = query.text + std::string(line_padding, ' ');
  const std::string_view text = trimmed(padded);
  TokenParser parser(batch.type);
  if (starts_like_json(text)) {
    batch.add_document(parser.parse_json(text, place), place);
  } else if (query.type == ValueType::set) {
    batch.add_document(parser.split(text, ','), place);
  } else {
    batch.add_document(parser.split_weights(text, place), place);
  }
}

}  // namespace

std::string option_of(const TypedQuery& query) {
  return fmt::format("--{}", formats::field_of(query.type));
}

Batch read_typed_query(const TypedQuery& query, const Info& info) {
  const std::string option = option_of(query);
  const Place place{option};
  Batch batch{.type = is_document(info.type) ? info.type : ValueType::float64, .positions = {0}};
  try {
    if (sort_of(query.type) != sort_of(info.type)) {
      place.fail(fmt::format("the index holds {}; give the query with --{}", sort_of(info.type),
                             formats::field_of(info.type)));
    }
    if (info.type == ValueType::text) {
      batch.add_document(query.text, place);
    } else if (is_document(info.type)) {
      read_tokens(query, batch, place);
    } else {
      read_vector(query.text, info, batch, place);
    }
  } catch (const Error& error) {
    throw Error(Errc::invalid_argument, error.what());
  }
  return batch;
}

}  // namespace nearstone::cli
