#include "storage/folder.h"

#include <fcntl.h>
#include <fmt/core.h>
#include <sys/file.h>
#include <sys/stat.h>

#include <algorithm>
#include <array>
#include <cinttypes>
#include <cstdio>

#include "nearstone/error.h"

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
    throw Error(Errc::corrupt, fmt::format("{} is damaged; restore the index from a copy, or "
                                           "remove its folder and build it again",
                                           (folder / pointer_name).string()));
  }
  return number;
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

void sync_folder(const fs::path& folder) { File(folder, O_RDONLY | O_DIRECTORY).sync(); }

// RocksDB never changes a table file, so two databases can share one.
void link_or_copy(const fs::path& from, const fs::path& to) {
  for (const fs::path& file : fs::directory_iterator(from)) {
    const fs::path copy = to / file.filename();
    std::error_code unlinkable;
    if (file.extension() == ".sst") fs::create_hard_link(file, copy, unlinkable);
    if (file.extension() != ".sst" || unlinkable) {
      fs::copy_file(file, copy);
      File(copy, O_RDONLY).sync();
    }
  }
}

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

std::uint64_t bytes_on_disk(const fs::path& generation) {
  return on_disk([&] {
    std::uint64_t bytes = 0;
    for (const auto& file : fs::directory_iterator(generation)) bytes += file.file_size();
    return bytes;
  });
}

NewGeneration::NewGeneration(const fs::path& folder, Mode mode) {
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

NewGeneration::~NewGeneration() { clean_up(); }

void NewGeneration::start(Mode mode) {
  if (mode == Mode::amend) current_generation(folder_);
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
    current_ = read_pointer(folder_);
  }
  remove_all_but_current();
  path_ = generation_path(folder_, current_ + 1);
  fs::create_directory(path_);
  if (mode == Mode::amend) link_or_copy(generation_path(folder_, current_), path_);
}

void NewGeneration::lock() {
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

void NewGeneration::publish() {
  on_disk([&] {
    sync_folder(path_);
    const File pointer(folder_ / next_pointer_name, O_WRONLY | O_CREAT | O_TRUNC);
    pointer.append(
        fmt::format("nearstone format {} generation {}\n", format_version, current_ + 1));
    pointer.sync();
    sync_folder(folder_);
    fs::rename(pointer.path(), folder_ / pointer_name);
    // Until the rename is on disk, neither generation may be removed.
    path_.clear();
    sync_folder(folder_);
    for (fs::path path = folder_; !topmost_created_.empty(); path = path.parent_path()) {
      sync_folder(path.parent_path());
      if (path == topmost_created_) break;
    }
    path_ = generation_path(folder_, ++current_);
  });
}

// Readers hold their files open, so they outlive this. What cannot be removed now is removed by
// the next writer.
void NewGeneration::remove_all_but_current() const {
  std::error_code ignored;
  for (const fs::path& path : fs::directory_iterator(folder_, ignored)) {
    if (is_generation(path) && path != generation_path(folder_, current_)) {
      fs::remove_all(path, ignored);
    }
  }
  fs::remove(folder_ / next_pointer_name, ignored);
}

void NewGeneration::clean_up() noexcept {
  if (!lock_) return;
  std::error_code ignored;
  if (!path_.empty()) remove_all_but_current();
  if (!fs::exists(folder_ / pointer_name, ignored)) {
    fs::remove(folder_ / lock_name, ignored);
    for (fs::path path = folder_; !topmost_created_.empty(); path = path.parent_path()) {
      if (!fs::remove(path, ignored) || path == topmost_created_) break;
    }
  }
  // Closing would not do: a forked child may share the descriptor.
  flock(lock_->descriptor(), LOCK_UN);
}

}  // namespace nearstone::storage
