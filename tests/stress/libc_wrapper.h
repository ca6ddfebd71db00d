// Shows the calls to libc on the files of one folder to a watcher, who may make them fail.
//
// The program defines open(), write() and the others itself, so the library, RocksDB and
// std::filesystem all come here first. Calls on any other path go straight on to libc.
#pragma once

#include <cstdint>
#include <filesystem>
#include <functional>
#include <string>

namespace nearstone::stress {

struct Call {
  enum class Effect : std::uint8_t { read, write, sync, add_name, remove_name };

  [[nodiscard]] bool needs_space() const {
    return effect != Effect::read && effect != Effect::remove_name;
  }

  const char* function;
  Effect effect;
  std::string path;
  int descriptor;
  const char* old_path;  // Of a rename.
};

// One call is watched at a time, on whichever thread makes it. The watcher's own calls are not.
struct Watcher {
  std::function<int(const Call&)> before;  // Returns the errno to fail with, or 0.
  std::function<void(const Call&)> after;  // Unless it was made to fail.
};

// `folder` is a canonical path.
void start_watching(const std::filesystem::path& folder, Watcher watcher);
void stop_watching();
// No watched call is under way while `work` runs, and its own calls are not watched.
void between_calls(const std::function<void()>& work);

}  // namespace nearstone::stress
