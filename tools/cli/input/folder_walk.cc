// The files below a folder, in the order of their paths' bytes.
#include "input/folder_walk.h"

#include <algorithm>
#include <functional>
#include <system_error>

#include "input/place.h"
#include "interrupt.h"

namespace nearstone::cli {
namespace {

namespace fs = std::filesystem;

// No name holds a NUL, so one at its end can mark an entry that is neither file nor folder.
constexpr char unreadable_mark = '\0';

std::string marked_name(const fs::directory_entry& entry) {
  std::string name = entry.path().filename();
  std::error_code ignored;
  if (entry.is_regular_file(ignored)) return name;
  return name + (entry.is_directory(ignored) && !entry.is_symlink(ignored) ? '/' : unreadable_mark);
}

std::size_t bytes_of(const std::string& name) { return sizeof(std::string) + name.size(); }

// The lock is there from the start of a build, and a copy of an index may lack it.
bool holds_index(const fs::path& folder) {
  std::error_code ignored;
  return exists(folder / "nearstone.lock", ignored) ||
         exists(folder / "nearstone.current", ignored);
}

}  // namespace

FolderWalk::FolderWalk(fs::path root, std::size_t memory) : root_(std::move(root)) {
  if (holds_index(root_)) Place{root_.native()}.fail("this is an index, not a folder of texts");
  open_.push_back({.prefix = "", .memory = memory / 2});
}

std::optional<std::string> FolderWalk::next() {
  while (!open_.empty()) {
    Listing& listing = open_.back();
    if (listing.names.empty() && listing.has_more) list(listing);
    if (listing.names.empty()) {
      open_.pop_back();
      continue;
    }
    listing.last_taken = std::move(listing.names.back());
    listing.names.pop_back();
    std::string path = listing.prefix + listing.last_taken;
    if (listing.last_taken.starts_with('.') || path.ends_with(unreadable_mark)) {
      pass_over(std::move(path));
    } else if (path.ends_with('/')) {
      enter(std::move(path));
    } else {
      return path;
    }
  }
  return {};
}

// Gathers the first names after the last one taken, as many as fit.
void FolderWalk::list(Listing& listing) const {
  const fs::path folder = root_ / listing.prefix;
  std::deque<std::string>& names = listing.names;
  std::optional<std::string> first_left_out;
  std::size_t bytes = 0;
  std::error_code error;
  for (fs::directory_iterator entry(folder, error); entry != end(entry); entry.increment(error)) {
    stop_if_interrupted();
    std::string name = marked_name(*entry);
    if (name <= listing.last_taken || (first_left_out && name >= *first_left_out)) continue;
    bytes += bytes_of(names.emplace_back(std::move(name)));
    if (bytes <= listing.memory) continue;
    const auto cut = names.end() - static_cast<std::ptrdiff_t>(names.size() / 4);
    std::ranges::nth_element(names, cut);
    first_left_out = *cut;
    std::for_each(cut, names.end(), [&](const std::string& late) { bytes -= bytes_of(late); });
    names.erase(cut, names.end());
  }
  if (error) Place{folder.native()}.fail("cannot list it: " + error.message(), Errc::io);
  std::ranges::sort(names, std::greater<>());
  listing.has_more = first_left_out.has_value();
}

void FolderWalk::enter(std::string prefix) {
  if (holds_index(root_ / prefix)) {
    pass_over(std::move(prefix));
    return;
  }
  constexpr std::size_t least_memory = 64 << 10;
  const Listing& parent = open_.back();
  // A listing of few names leaves its memory to those below it.
  const bool is_small = parent.names.size() < 1000;
  const std::size_t memory = is_small ? parent.memory : std::max(parent.memory / 2, least_memory);
  open_.push_back({.prefix = std::move(prefix), .memory = memory});
}

void FolderWalk::pass_over(std::string path) {
  constexpr std::size_t most_examples = 5;
  if (path.ends_with(unreadable_mark)) path.pop_back();
  if (passed_over_++ < most_examples) examples_.push_back(std::move(path));
}

}  // namespace nearstone::cli
