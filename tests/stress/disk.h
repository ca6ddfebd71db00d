// Knows what a power cut would leave of a folder.
#pragma once

#include <map>
#include <memory>

#include "tests/stress/libc_wrapper.h"
#include "tests/stress/trial.h"

namespace nearstone::stress {

// The files and folders under some folder, by relative path.
struct Image {
  // Whatever was in `folder` goes.
  void write_to(const fs::path& folder) const;

  std::map<fs::path, std::shared_ptr<const std::string>> entries;  // Null for a folder.
};

enum class Loss : std::uint8_t {
  none,   // As when only the process dies.
  all,    // Of all that was not synced.
  tails,  // Each file keeps some of its unsynced bytes, and each folder some of its first changes.
};

// Bytes are safe once their file was synced, and a name, or its removal, once its folder was. What
// is there at the start is safe. There is one Disk at a time.
class Disk {
 public:
  // `before` is as in Watcher, and may take images.
  explicit Disk(fs::path folder, std::function<int(const Call&)> before = {});
  Disk(const Disk&) = delete;
  Disk& operator=(const Disk&) = delete;
  ~Disk();

  [[nodiscard]] Image image(Loss loss, Random& random);

 private:
  struct Node;
  using Listing = std::map<std::string, std::shared_ptr<Node>>;

  // Null if nothing is there.
  std::shared_ptr<Node> node_at(const fs::path& path);
  void look_again(const fs::path& folder, const std::vector<fs::path>& names);
  void note(const Call& call);
  void take_as_synced(const fs::path& folder);
  static void draw(const Node& folder, const fs::path& path, Loss loss, Random& random,
                   Image& image);

  fs::path folder_;
  std::map<ino_t, std::weak_ptr<Node>> nodes_;
  std::shared_ptr<Node> root_;
};

}  // namespace nearstone::stress
