#include "tests/stress/disk.h"

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include <fstream>

namespace nearstone::stress {
namespace {

struct stat status_of(int descriptor) {
  struct stat status {};
  require(fstat(descriptor, &status) == 0, "cannot look at a file");
  return status;
}

}  // namespace

// A file or a folder. While it is open, its bytes outlast its names and its inode is not reused.
struct Disk::Node {
  explicit Node(const fs::path& path)
      : descriptor(open(path.c_str(), O_RDONLY | O_CLOEXEC)),
        is_folder(S_ISDIR(status_of(descriptor).st_mode)) {}
  Node(const Node&) = delete;
  Node& operator=(const Node&) = delete;
  ~Node() { close(descriptor); }

  [[nodiscard]] std::string bytes() const {
    std::string all(status_of(descriptor).st_size, '\0');
    require(pread(descriptor, all.data(), all.size(), 0) == std::ssize(all), "cannot read a file");
    return all;
  }

  void sync() {
    if (is_folder) {
      listings.erase(listings.begin(), listings.end() - 1);
    } else {
      synced = std::make_shared<const std::string>(bytes());
    }
  }

  [[nodiscard]] std::shared_ptr<const std::string> bytes_after(Loss loss, Random& random) const {
    if (loss == Loss::all) return synced;
    std::string now = bytes();
    if (now == *synced) return synced;
    if (loss == Loss::tails) {
      // A file that was written over is either as it was, or has some of its new bytes.
      const bool has_grown = now.starts_with(*synced);
      if (!has_grown && random.one_in(2)) return synced;
      if (!random.one_in(3))
        now.resize(random.between(has_grown ? std::ssize(*synced) : 0, std::ssize(now)));
    }
    return std::make_shared<const std::string>(std::move(now));
  }

  int descriptor;
  bool is_folder;
  std::shared_ptr<const std::string> synced = std::make_shared<const std::string>();
  std::vector<Listing> listings{{}};  // The synced one, and one for each change since.
};

void Image::write_to(const fs::path& folder) const {
  fs::remove_all(folder);
  fs::create_directory(folder);
  for (const auto& [path, bytes] : entries) {
    if (bytes) {
      std::ofstream file(folder / path, std::ios::binary);
      require((file << *bytes).flush().good(), "cannot write {}", (folder / path).string());
    } else {
      fs::create_directory(folder / path);
    }
  }
}

Disk::Disk(fs::path folder, std::function<int(const Call&)> before)
    : folder_(std::move(folder)), root_(node_at(folder_)) {
  take_as_synced(folder_);
  if (!before) before = [](const Call& /*call*/) { return 0; };
  start_watching(folder_, {std::move(before), [this](const Call& call) { note(call); }});
}

Disk::~Disk() { stop_watching(); }

std::shared_ptr<Disk::Node> Disk::node_at(const fs::path& path) {
  struct stat status {};
  if (stat(path.c_str(), &status) != 0) return nullptr;
  std::shared_ptr<Node> node = nodes_[status.st_ino].lock();
  if (!node) nodes_[status.st_ino] = node = std::make_shared<Node>(path);
  return node;
}

// Looking at the real folder spares a model of what each call does to it.
void Disk::look_again(const fs::path& folder, const std::vector<fs::path>& names) {
  const std::shared_ptr<Node> node = node_at(folder);
  if (!node) return;
  Listing listing = node->listings.back();
  for (const fs::path& name : names) {
    if (!(listing[name] = node_at(folder / name))) listing.erase(name);
  }
  if (listing != node->listings.back()) node->listings.push_back(std::move(listing));
}

void Disk::note(const Call& call) {
  const fs::path path = call.path;
  if (call.effect == Call::Effect::sync) {
    if (const auto node = nodes_[status_of(call.descriptor).st_ino].lock()) node->sync();
  } else if (call.effect == Call::Effect::add_name || call.effect == Call::Effect::remove_name) {
    const fs::path old = call.old_path != nullptr ? call.old_path : path;
    if (old.parent_path() == path.parent_path()) {
      look_again(path.parent_path(), {old.filename(), path.filename()});
    } else {
      look_again(path.parent_path(), {path.filename()});
      look_again(old.parent_path(), {old.filename()});
    }
  }
}

void Disk::take_as_synced(const fs::path& folder) {
  for (const fs::path& entry : fs::directory_iterator(folder)) {
    look_again(folder, {entry.filename()});
    fs::is_directory(entry) ? take_as_synced(entry) : node_at(entry)->sync();
  }
  node_at(folder)->sync();
}

void Disk::draw(const Node& folder, const fs::path& path, Loss loss, Random& random, Image& image) {
  const Listing& listing = loss == Loss::all    ? folder.listings.front()
                           : loss == Loss::none ? folder.listings.back()
                                                : random.pick(folder.listings);
  for (const auto& [name, node] : listing) {
    image.entries[path / name] = node->is_folder ? nullptr : node->bytes_after(loss, random);
    if (node->is_folder) draw(*node, path / name, loss, random, image);
  }
}

Image Disk::image(Loss loss, Random& random) {
  Image image;
  between_calls([&] { draw(*root_, {}, loss, random, image); });
  return image;
}

}  // namespace nearstone::stress
