// An index folder and its generations, format version 1.
//
//   nearstone.current   one line: "nearstone format <version> generation <number>"
//   nearstone.lock      flock()ed by the writer
//   generation-<number> a RocksDB database, which does not change once the pointer names it
//
// The version stands outside the database, so that a newer one is refused before RocksDB meets
// files that it may not understand.
#pragma once

#include <cstdint>
#include <filesystem>
#include <optional>

#include "storage/file.h"

namespace nearstone::storage {

inline constexpr std::uint32_t format_version = 1;

// The generation that the pointer names. Throws unless `folder` is an index that we can read.
std::filesystem::path current_generation(const std::filesystem::path& folder);

std::uint64_t bytes_on_disk(const std::filesystem::path& generation);

// Holds the writer's lock and an unpublished generation. Unless that is published, the folder ends
// up as it was before.
class NewGeneration {
 public:
  enum class Mode : std::uint8_t {
    create,   // There must be no index yet.
    replace,  // There may be one.
    amend,    // There must be one, and the new generation starts as a hard-linked copy of it.
  };

  NewGeneration(const std::filesystem::path& folder, Mode mode);
  NewGeneration(const NewGeneration&) = delete;
  NewGeneration& operator=(const NewGeneration&) = delete;
  ~NewGeneration();

  [[nodiscard]] const std::filesystem::path& path() const { return path_; }

  // Switches the pointer atomically and durably. The generation's own files must be synced.
  void publish();

 private:
  void start(Mode mode);
  void lock();
  void remove_all_but_current() const;
  void clean_up() noexcept;

  std::filesystem::path folder_;
  std::filesystem::path topmost_created_;  // Empty if the folder was there before.
  std::filesystem::path path_;
  std::optional<File> lock_;
  std::uint64_t current_ = 0;  // Generations count from 1.
};

}  // namespace nearstone::storage
