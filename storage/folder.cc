#include "storage/folder.h"

#include <fcntl.h>
#include <fmt/core.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <cinttypes>
#include <cstdio>
#include <vector>

#include "storage/damage.h"

namespace nearstone::storage {
namespace {

namespace fs = std::filesystem;

constexpr std::string_view pointer_name = "nearstone.current";
constexpr std::string_view next_pointer_name = "nearstone.next";
constexpr std::string_view lock_name = "nearstone.lock";
constexpr std::string_view generation_prefix = "generation-";

// Runs `work`, and turns the failures of std::filesystem into our own.
template <class Work>
auto on_disk(Work work) {
  try {
    return work();
  } catch (const fs::filesystem_error& error) {
    throw_io_error("use", error.path1(), error.code());
  }
}

fs::path generation_path(const fs::path& folder, std::uint64_t number) {
  return folder / fmt::format("{}{}", generation_prefix, number);
}

bool is_generation(const fs::path& path) {
  const std::string name = path.filename();
  return name.starts_with(generation_prefix) &&
         name.find_first_not_of("0123456789", generation_prefix.size()) == std::string::npos;
}

std::uint64_t read_pointer(const fs::path& folder) {
  std::array<char, 128> text{};
  File(folder / pointer_name, O_RDONLY).read(0, text.data(), text.size() - 1);
  std::uint32_t version = 0;
  std::uint64_t number = 0;
  const int fields = std::sscanf(text.data(), "nearstone format %" SCNu32 " generation %" SCNu64,
                                 &version, &number);
  if (version > format_version) {
    throw Error(Errc::newer_format,
                fmt::format("{} has format {}, and this release reads formats up to {}; upgrade "
                            "nearstone",
                            folder.string(), version, format_version));
  }
  if (fields != 2) {
    throw Damage(folder, fmt::format("its file {} is illegible", pointer_name));
  }
  return number;
}

// In place of a damaged pointer, the only generation will do.
std::uint64_t find_generation(const fs::path& folder) {
  std::uint64_t named = 0;
  damage_in([&] { named = read_pointer(folder); });
  if (fs::exists(generation_path(folder, named))) return named;
  std::vector<std::uint64_t> numbers;
  for (const fs::path& path : fs::directory_iterator(folder)) {
    if (is_generation(path))
      numbers.push_back(
          std::strtoull(&path.filename().native()[generation_prefix.size()], nullptr, 10));
  }
  if (numbers.size() != 1)
    throw Damage(folder, fmt::format("its file {} names no generation", pointer_name));
  return numbers[0];
}

// Empty, or all that a killed first build left.
bool holds_nothing_of_others(const fs::path& folder) {
  const bool was_locked = fs::exists(folder / lock_name);
  const fs::directory_iterator entries(folder);
  return std::all_of(begin(entries), end(entries), [&](const fs::path& path) {
    const std::string name = path.filename();
    return was_locked && (name == lock_name || name == next_pointer_name || is_generation(path));
  });
}

bool is_same_disk(const fs::path& one, const fs::path& other) {
  struct stat first {};
  struct stat second {};
  return stat(one.c_str(), &first) != 0 || stat(other.c_str(), &second) != 0 ||
         first.st_dev == second.st_dev;
}

void sync_folder(const fs::path& folder) { File(folder, O_RDONLY | O_DIRECTORY).sync(); }

}  // namespace

fs::path current_generation(const fs::path& folder) {
  return on_disk([&] {
    if (!fs::exists(folder)) {
      throw Error(Errc::not_found, fmt::format("there is no index at {}: no such folder; check the "
                                               "path, or build the index first",
                                               folder.string()));
    }
    if (!fs::is_directory(folder) || !fs::exists(folder / pointer_name)) {
      throw Error(Errc::not_an_index,
                  fmt::format("{} is not a nearstone index, which is a folder with a file {}; "
                              "check the path, or build the index first",
                              folder.string(), pointer_name));
    }
    return generation_path(folder, read_pointer(folder));
  });
}

fs::path likely_generation(const fs::path& folder) {
  return on_disk([&] { return generation_path(folder, find_generation(folder)); });
}

Database open_current(const fs::path& folder, const DatabaseOptions& options) {
  for (fs::path generation = current_generation(folder);;) {
    try {
      Database database(generation, options);
      // The logs of a generation that was being removed may have been missed.
      if (current_generation(folder) == generation) return database;
    } catch (const Error&) {
      if (current_generation(folder) == generation) throw;
    }
    generation = current_generation(folder);
  }
}

std::uint64_t free_disk_space(const fs::path& folder) {
  return on_disk([&] { return fs::space(folder).available; });
}

void require_disk_space(const fs::path& folder, std::uint64_t bytes) {
  const std::uint64_t available = free_disk_space(folder);
  if (available >= bytes) return;
  throw Error(Errc::disk_full,
              fmt::format("writing {} anew takes about {} MiB of disk space, and {} MiB are free; "
                          "free some and try again",
                          folder.string(), (bytes >> 20) + 1, available >> 20));
}

WriterLock::WriterLock(const fs::path& folder, Mode mode) {
  if (folder.empty())
    throw Error(Errc::invalid_argument, "the index's folder has no name; give a path");
  try {
    on_disk([&] {
      // Absolute, since the working directory may change during a long build.
      folder_ = fs::weakly_canonical(fs::absolute(folder));
      if (!folder_.has_filename()) folder_ = folder_.parent_path();
      start(mode);
    });
  } catch (...) {
    clean_up();
    throw;
  }
}

WriterLock::~WriterLock() { clean_up(); }

void WriterLock::start(Mode mode) {
  if (mode >= Mode::amend) damage_in([&] { current_generation(folder_); });
  for (fs::path path = folder_; !fs::exists(path); path = path.parent_path()) {
    topmost_created_ = path;
  }
  if (!topmost_created_.empty()) fs::create_directories(folder_);
  if (!fs::is_directory(folder_) ||
      !(fs::exists(folder_ / pointer_name) || holds_nothing_of_others(folder_))) {
    throw Error(Errc::not_an_index,
                fmt::format("{} exists and is not a nearstone index, so it is never overwritten; "
                            "choose a new or empty folder",
                            folder_.string()));
  }
  lock();
  if (fs::exists(folder_ / pointer_name)) {
    if (mode == Mode::create) {
      throw Error(Errc::already_exists,
                  fmt::format("{} already holds an index; choose another folder, or replace it "
                              "with force (--force)",
                              folder_.string()));
    }
    highest_ = current_ = mode == Mode::rescue ? find_generation(folder_) : read_pointer(folder_);
    // The last writer may have been killed before its pointer was on disk.
    sync_folder(folder_);
  }
  // A damaged pointer must not cost the generation that it ought to name.
  if (current_ == 0 || fs::exists(generation_path(folder_, current_))) remove_all_but_current();
}

fs::path WriterLock::current() {
  if (is_in_doubt_) sync_folder(folder_);
  is_in_doubt_ = false;
  return generation_path(folder_, current_);
}

void WriterLock::lock() {
  File file(folder_ / lock_name, O_RDWR | O_CREAT);
  const bool taken = flock(file.descriptor(), LOCK_EX | LOCK_NB) == 0;
  if (!taken && errno != EWOULDBLOCK) {
    throw_io_error("lock", file.path(), {errno, std::generic_category()});
  }
  // A failing first build removes the lock file, and a lock on that one would exclude nobody.
  struct stat status {};
  if (!taken || fstat(file.descriptor(), &status) != 0 || status.st_nlink == 0) {
    throw Error(Errc::locked, fmt::format("{} is locked by another writer; wait until that one has "
                                          "finished",
                                          folder_.string()));
  }
  lock_ = std::move(file);
}

// Readers hold their files open, so they outlive this. What cannot be removed now is removed by
// the next writer.
void WriterLock::remove_all_but_current() const {
  std::error_code ignored;
  std::vector<fs::path> paths;
  for (fs::directory_iterator path(folder_, ignored); path != end(path); path.increment(ignored))
    paths.push_back(*path);
  for (const fs::path& path : paths) {
    if (is_generation(path) && path != generation_path(folder_, current_))
      fs::remove_all(path, ignored);
  }
  fs::remove(folder_ / next_pointer_name, ignored);
}

void WriterLock::clean_up() noexcept {
  if (!lock_) return;
  std::error_code ignored;
  if (!fs::exists(folder_ / pointer_name, ignored) && !ignored) {
    fs::remove(folder_ / lock_name, ignored);
    for (fs::path path = folder_; !topmost_created_.empty(); path = path.parent_path()) {
      if (!fs::remove(path, ignored) || path == topmost_created_) break;
    }
  }
  // Closing would not do: a forked child may share the descriptor.
  flock(lock_->descriptor(), LOCK_UN);
}

NewGeneration::NewGeneration(WriterLock& lock)
    : lock_(&lock),
      number_(++lock.highest_),
      replaced_(lock.current_),
      path_(generation_path(lock.folder_, number_)) {
  on_disk([&] {
    fs::remove_all(path_);
    fs::create_directory(path_);
  });
}

NewGeneration::~NewGeneration() {
  std::error_code ignored;
  if (lock_->current_ != number_) {
    fs::remove_all(path_, ignored);
    fs::remove(lock_->folder_ / next_pointer_name, ignored);
  } else if (!lock_->is_in_doubt_) {
    fs::remove_all(generation_path(lock_->folder_, replaced_), ignored);
  }
}

// RocksDB never changes a table file, so two databases can share one.
void NewGeneration::copy_current() const {
  on_disk([&] {
    for (const fs::path& file : fs::directory_iterator(lock_->current())) {
      const fs::path copy = path_ / file.filename();
      std::error_code unlinkable;
      if (file.extension() == ".sst") fs::create_hard_link(file, copy, unlinkable);
      if (file.extension() == ".sst" && !unlinkable) continue;
      fs::copy_file(file, copy);
      File(copy, O_RDONLY).sync();
    }
  });
}

void NewGeneration::publish() {
  const fs::path& folder = lock_->folder_;
  sync_folder(path_);
  const File pointer(folder / next_pointer_name, O_WRONLY | O_CREAT | O_TRUNC);
  pointer.append(fmt::format("nearstone format {} generation {}\n", format_version, number_));
  pointer.sync();
  sync_folder(folder);
  // The way to a new index too, part of which a killed build may have made.
  for (fs::path path = folder; replaced_ == 0 && path.has_relative_path();) {
    path = path.parent_path();
    if (access(path.c_str(), R_OK | W_OK) != 0 || !is_same_disk(path, folder)) break;
    sync_folder(path);
  }
  on_disk([&] { fs::rename(pointer.path(), folder / pointer_name); });
  lock_->current_ = number_;
  lock_->is_in_doubt_ = true;
  lock_->current();
}

}  // namespace nearstone::storage
