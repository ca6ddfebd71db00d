// The files below a folder, in the order of their paths' bytes.
#pragma once

#include <cstddef>
#include <cstdint>
#include <deque>
#include <filesystem>
#include <optional>
#include <string>
#include <vector>

namespace nearstone::cli {

// Passes over hidden files and folders, indexes, links to folders, and all that is no regular file.
class FolderWalk {
 public:
  // The listings take about `memory`. A folder with more names than fit is listed several times.
  FolderWalk(std::filesystem::path root, std::size_t memory);

  // Relative to the root, with slashes. Empty at the end.
  std::optional<std::string> next();

  // How many were passed over, and the first few of them.
  [[nodiscard]] std::uint64_t passed_over() const { return passed_over_; }
  [[nodiscard]] const std::vector<std::string>& first_passed_over() const { return examples_; }

 private:
  // The name of a folder ends in a slash, which makes names sort as whole paths do.
  struct Listing {
    std::string prefix;
    std::size_t memory = 0;
    std::deque<std::string> names{};  // The next one last.
    std::string last_taken{};
    bool has_more = true;
  };

  void list(Listing& listing) const;
  void enter(std::string prefix);
  void pass_over(std::string path);

  std::filesystem::path root_;
  std::vector<Listing> open_;
  std::uint64_t passed_over_ = 0;
  std::vector<std::string> examples_;
};

}  // namespace nearstone::cli
