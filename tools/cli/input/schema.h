// What is settled about the rows that one command reads.
#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "input/mapping.h"
#include "input/options.h"
#include "input/place.h"

namespace nearstone::cli {

// The first file fills in what is still open, and later files are held to it.
struct Schema {
  InputOptions options;
  // The ids of queries only label results, so they may be absent, or of both types.
  bool for_queries = false;
  bool geographic = false;  // A vector is a latitude and a longitude.
  std::optional<std::size_t> dimensions{};
  std::optional<Mapping> mapping{};
  std::optional<IdType> id_type{};

  // For the summary.
  std::vector<std::string> unused_fields{};
  std::vector<std::string> remarks{};

  void require_dimensions(std::uint64_t length, const Place& place);
  void note_unused(std::string_view field);
  // `written_as` is the type that the file suggests. It counts if none is settled yet.
  Id to_id(std::string_view text, IdType written_as, const Place& place);
};

}  // namespace nearstone::cli
