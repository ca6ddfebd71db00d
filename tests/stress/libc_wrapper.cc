#include "tests/stress/libc_wrapper.h"

#include <dirent.h>
#include <dlfcn.h>
#include <fcntl.h>
#include <sys/sendfile.h>
#include <sys/stat.h>
#include <unistd.h>

#include <array>
#include <atomic>
#include <cstdarg>
#include <cstdio>
#include <mutex>

namespace nearstone::stress {
namespace {

using enum Call::Effect;

std::atomic<bool> is_watching;
std::mutex mutex;
std::string watched_folder;
Watcher watcher;
thread_local bool is_inside = false;

// A descriptor, a path, or a path from the descriptor of a folder.
struct Target {
  [[nodiscard]] std::string full_path() const {
    if (path != nullptr && (descriptor == AT_FDCWD || path[0] == '/')) return path;
    std::array<char, 4096> name{};
    const std::string link = "/proc/self/fd/" + std::to_string(descriptor);
    if (readlink(link.c_str(), name.data(), name.size() - 1) < 0) return {};
    return path != nullptr ? std::string(name.data()) + '/' + path : name.data();
  }

  int descriptor = AT_FDCWD;
  const char* path = nullptr;
  const char* old_path = nullptr;
};

// `fail` gives the result of a call that fails.
template <class Real, class Fail>
auto intercept(const char* function, Call::Effect effect, Target target, Real real, Fail fail) {
  if (!is_watching.load(std::memory_order_relaxed) || is_inside) return real();
  const Call call{function, effect, target.full_path(), target.descriptor, target.old_path};
  decltype(real()) result{};
  bool is_watched = false;
  int error = 0;
  between_calls([&] {
    is_watched = is_watching && (call.path + '/').starts_with(watched_folder);
    if (!is_watched) return;
    if (error = watcher.before(call); error != 0) {
      result = fail();
      return;
    }
    result = real();
    error = errno;
    watcher.after(call);
  });
  if (!is_watched) return real();
  errno = error;
  return result;
}

template <class Real>
auto intercept(const char* function, Call::Effect effect, Target target, Real real) {
  return intercept(function, effect, target, real, [] { return -1; });
}

Call::Effect effect_of_opening(int flags) {
  return (flags & (O_CREAT | O_TRUNC)) != 0 ? add_name : Call::Effect::read;
}

mode_t mode_among(int flags, va_list rest) {
  return (flags & O_CREAT) != 0 || (flags & O_TMPFILE) == O_TMPFILE ? va_arg(rest, mode_t) : 0;
}

}  // namespace

void between_calls(const std::function<void()>& work) {
  if (is_inside) return work();
  const std::lock_guard lock(mutex);
  is_inside = true;
  const std::unique_ptr<bool, void (*)(bool*)> leave(&is_inside, [](bool* flag) { *flag = false; });
  work();
}

void start_watching(const std::filesystem::path& folder, Watcher new_watcher) {
  between_calls([&] {
    watched_folder = folder.string() + '/';
    watcher = std::move(new_watcher);
    is_watching = true;
  });
}

void stop_watching() {
  between_calls([] { is_watching = false; });
}

}  // namespace nearstone::stress

using nearstone::stress::effect_of_opening;
using nearstone::stress::intercept;
using nearstone::stress::mode_among;
using Effect = nearstone::stress::Call::Effect;

// A call of libc's own function of that name, to be made later.
#define REAL(function, ...)                                                                        \
  [&] {                                                                                            \
    static const auto real = reinterpret_cast<decltype(&(function))>(dlsym(RTLD_NEXT, #function)); \
    return real(__VA_ARGS__);                                                                      \
  }

// NOLINTBEGIN(readability-inconsistent-declaration-parameter-name): libc's names are reserved.
#pragma GCC visibility push(default)
extern "C" {

int open(const char* path, int flags, ...) {
  va_list rest;
  va_start(rest, flags);
  const mode_t mode = mode_among(flags, rest);
  va_end(rest);
  return intercept("open", effect_of_opening(flags), {.path = path}, REAL(open, path, flags, mode));
}

// This is how file streams open.
FILE* fopen64(const char* path, const char* mode) {
  return intercept("fopen", mode[0] == 'r' ? Effect::read : Effect::add_name, {.path = path},
                   REAL(fopen64, path, mode), [] { return nullptr; });
}

DIR* opendir(const char* path) {
  return intercept("opendir", Effect::read, {.path = path}, REAL(opendir, path),
                   [] { return nullptr; });
}

// This is how std::filesystem opens a folder to list it.
int openat(int folder, const char* path, int flags, ...) {
  va_list rest;
  va_start(rest, flags);
  const mode_t mode = mode_among(flags, rest);
  va_end(rest);
  return intercept("openat", effect_of_opening(flags), {folder, path},
                   REAL(openat, folder, path, flags, mode));
}

ssize_t read(int file, void* out, size_t size) {
  return intercept("read", Effect::read, {file}, REAL(read, file, out, size));
}

ssize_t pread(int file, void* out, size_t size, off_t offset) {
  return intercept("pread", Effect::read, {file}, REAL(pread, file, out, size, offset));
}

// RocksDB reads its logs and MANIFEST so.
size_t fread_unlocked(void* out, size_t size, size_t count, FILE* file) {
  return intercept("fread", Effect::read, {fileno(file)},
                   REAL(fread_unlocked, out, size, count, file), [] { return 0; });
}

// A write that fails leaves half of its bytes behind.
ssize_t write(int file, const void* bytes, size_t size) {
  const auto put = REAL(write, file, bytes, size);
  return intercept("write", Effect::write, {file}, put, [&] {
    size /= 2;
    put();
    return -1;
  });
}

ssize_t pwrite(int file, const void* bytes, size_t size, off_t offset) {
  return intercept("pwrite", Effect::write, {file}, REAL(pwrite, file, bytes, size, offset));
}

ssize_t sendfile(int to, int from, off_t* offset, size_t size) noexcept {
  return intercept("sendfile", Effect::write, {to}, REAL(sendfile, to, from, offset, size));
}

int ftruncate(int file, off_t size) noexcept {
  return intercept("ftruncate", Effect::write, {file}, REAL(ftruncate, file, size));
}

// It promises nothing about a power cut, so it does not count as a sync. Without flags it does
// nothing, and cannot fail.
int sync_file_range(int file, off64_t offset, off64_t size, unsigned flags) {
  const auto start = REAL(sync_file_range, file, offset, size, flags);
  return flags == 0 ? start() : intercept("sync_file_range", Effect::write, {file}, start);
}

int fsync(int file) { return intercept("fsync", Effect::sync, {file}, REAL(fsync, file)); }

int fdatasync(int file) {
  return intercept("fdatasync", Effect::sync, {file}, REAL(fdatasync, file));
}

int mkdir(const char* path, mode_t mode) noexcept {
  return intercept("mkdir", Effect::add_name, {.path = path}, REAL(mkdir, path, mode));
}

int link(const char* from, const char* to) noexcept {
  return intercept("link", Effect::add_name, {.path = to}, REAL(link, from, to));
}

int rename(const char* from, const char* to) noexcept {
  return intercept("rename", Effect::add_name, {.path = to, .old_path = from},
                   REAL(rename, from, to));
}

int unlink(const char* path) noexcept {
  return intercept("unlink", Effect::remove_name, {.path = path}, REAL(unlink, path));
}

int unlinkat(int folder, const char* path, int flags) noexcept {
  return intercept("unlinkat", Effect::remove_name, {folder, path},
                   REAL(unlinkat, folder, path, flags));
}

int remove(const char* path) noexcept {
  return intercept("remove", Effect::remove_name, {.path = path}, REAL(remove, path));
}

int rmdir(const char* path) noexcept {
  return intercept("rmdir", Effect::remove_name, {.path = path}, REAL(rmdir, path));
}

}  // extern "C"
#pragma GCC visibility pop
// NOLINTEND(readability-inconsistent-declaration-parameter-name)
