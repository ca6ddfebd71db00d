// What is settled about the rows that one command reads.
#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "input/column.h"
#include "input/options.h"
#include "input/place.h"
#include "input/reading_room.h"
#include "mapping/roles.h"
#include "mapping/value_types.h"

namespace nearstone::cli {

using mapping::decode_mapping;
using mapping::implied_type;
using mapping::Mapping;
using mapping::Purpose;
using mapping::RecordKind;
using mapping::Roles;
using mapping::sort_of;

// The first file fills in what is still open, and later files are held to it.
struct Schema {
  InputOptions options;
  // The ids of queries only label results, so they may be absent, or of both types.
  bool for_queries = false;
  bool for_updates = false;  // Rows have an id and attributes, and no value.
  std::optional<Metric> metric{};
  std::optional<ValueType> type{};  // One dense type stands for all.
  // Rows of bits may be packed or padded, so the library settles the dimensions of those.
  std::optional<std::size_t> dimensions{};
  std::optional<std::size_t> row_length{};  // In the file being read.
  std::optional<Mapping> mapping{};
  std::optional<IdType> id_type{};
  bool id_type_is_stored = false;  // An index has it, so no option can change it.
  // Those of the index, and then those that the files have brought.
  std::vector<AttributeInfo> attributes{};
  std::size_t stored_attributes = 0;  // How many of them the index has. Inputs counts them.
  bool names_are_checked = false;     // Those of the options, against the header of a table.
  ReadingRoom room{};
  std::size_t threads = 1;  // 0 stands for all cores.

  // For the summary.
  std::optional<Mapping> first_columns{};  // Those taken from the first file that has any.
  bool mapping_is_new = false;             // It is those.
  std::vector<AttributeInfo> attributes_taken{};
  bool has_path_ids = false;
  std::vector<std::string> unused_fields{};
  std::vector<std::string> remarks{};

  // A vector is a latitude and a longitude.
  [[nodiscard]] bool geographic() const { return metric == Metric::haversine; }
  [[nodiscard]] bool may_hold_documents() const { return !type || is_document(*type); }
  [[nodiscard]] bool takes_bits() const {
    return type ? type == ValueType::bits : metric == Metric::jaccard;
  }

  // That of the command's files, but for the one of attributes.
  [[nodiscard]] Purpose purpose() const {
    if (for_updates) return Purpose::updates;
    return for_queries ? Purpose::queries : Purpose::items;
  }

  // Gives the schema its type and its mapping if it has none.
  Roles choose_roles(std::span<const Column> columns, RecordKind kind, Purpose use,
                     const Place& file);
  // After the last row. Any line of JSON may be the first to have a field that an option names.
  void require_named_fields() const;
  // For a file that holds values of this type.
  void require_type(ValueType found, const Place& place);
  // For a vector, or for all those of an array.
  void require_length(std::uint64_t length, const Place& place);
  void note_unused(std::string_view field);
  // Says each thing once, and no more than a screenful.
  void remark(std::string text);
  // `written_as` is the type that the file suggests. It counts if none is settled yet.
  Id to_id(std::string_view text, IdType written_as, const Place& place);
};

}  // namespace nearstone::cli
