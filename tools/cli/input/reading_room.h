// The memory that reading long documents and lines may take.
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>

#include "input/place.h"

namespace nearstone::cli {

// The part of --memory that is kept from the library while texts, tables or JSON Lines are read.
std::size_t reading_share(std::size_t memory);
// The --memory that leaves `rest` beside that part.
std::size_t memory_leaving(std::size_t rest);

// Buffers never shrink, so each use counts with the most that it ever needed.
class ReadingRoom {
 public:
  enum class Use : std::uint8_t {
    text,
    attributes_file,
    json_structure,
    json_objects,
    tokens,
    lists
  };

  explicit ReadingRoom(std::size_t memory = 0);

  [[nodiscard]] std::size_t available(Use use) const;
  // Fails at `place`, with the --memory that would do, if `bytes` are not available.
  void claim(Use use, std::size_t bytes, const Place& place);

  struct Loan {
    std::size_t wanted = 0;
    std::size_t given = 0;
  };
  // For what only makes reading faster. Half of what is free stays for long lines.
  Loan lend(std::size_t wanted);
  void take_back(Loan loan);

 private:
  [[nodiscard]] std::size_t unused() const;

  Loan loans_;
  std::size_t total_;
  std::array<std::size_t, 6> claimed_{};
};

}  // namespace nearstone::cli
