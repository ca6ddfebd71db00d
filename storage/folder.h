// An index folder and its generations, format version 1.
//
//   nearstone.current   one line: "nearstone format <version> generation <number>"
//   nearstone.lock      flock()ed by the writer
//   generation-<number> a RocksDB database
//
// The version stands outside the database, so that a newer one is refused before RocksDB meets
// files that it may not understand.
#pragma once

#include <cstdint>
#include <filesystem>
#include <optional>

#include "storage/database.h"
#include "storage/file.h"

namespace nearstone::storage {

inline constexpr std::uint32_t format_version = 1;

// The generation that the pointer names. Throws unless `folder` is an index that we can read.
std::filesystem::path current_generation(const std::filesystem::path& folder);

// The same, or the only one there is if the pointer is damaged.
std::filesystem::path likely_generation(const std::filesystem::path& folder);

// Opens the current one to read, also while a writer replaces it.
Database open_current(const std::filesystem::path& folder, const DatabaseOptions& options);

std::uint64_t free_disk_space(const std::filesystem::path& folder);
// Throws Errc::disk_full unless the folder's disk has so many bytes free.
void require_disk_space(const std::filesystem::path& folder, std::uint64_t bytes);

// The right to change an index folder. Unless a generation is published, a folder that held no
// index ends up as it was before.
class WriterLock {
 public:
  enum class Mode : std::uint8_t {
    create,   // There must be no index yet.
    replace,  // There may be one.
    amend,    // There must be one.
    rescue,   // The same, but its pointer may be damaged.
  };

  WriterLock(const std::filesystem::path& folder, Mode mode);
  WriterLock(const WriterLock&) = delete;
  WriterLock& operator=(const WriterLock&) = delete;
  ~WriterLock();

  [[nodiscard]] const std::filesystem::path& folder() const { return folder_; }
  // The generation that the pointer names, which is on disk when this returns.
  std::filesystem::path current();

 private:
  friend class NewGeneration;

  void start(Mode mode);
  void lock();
  void remove_all_but_current() const;
  void clean_up() noexcept;

  std::filesystem::path folder_;
  std::filesystem::path topmost_created_;  // Empty if the folder was there before.
  std::optional<File> lock_;
  std::uint64_t current_ = 0;  // Generations count from 1.
  std::uint64_t highest_ = 0;  // No number is used twice, since old queries may have it open.
  // Whether the pointer may not be on disk yet, so that no generation may be removed.
  bool is_in_doubt_ = false;
};

// An empty folder beside the current generation. In the end it is removed, or else the old one is.
class NewGeneration {
 public:
  explicit NewGeneration(WriterLock& lock);
  NewGeneration(const NewGeneration&) = delete;
  NewGeneration& operator=(const NewGeneration&) = delete;
  ~NewGeneration();

  [[nodiscard]] const std::filesystem::path& path() const { return path_; }

  // Makes it a copy of the current one, which nothing may be writing to, mostly of hard links.
  void copy_current() const;
  // Switches the pointer atomically and durably. The generation's own files must be synced.
  void publish();

 private:
  WriterLock* lock_;
  std::uint64_t number_;
  std::uint64_t replaced_;
  std::filesystem::path path_;
};

}  // namespace nearstone::storage
