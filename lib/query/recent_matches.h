// Keeps the matches of the latest filters, since programs often repeat one.
#pragma once

#include <list>
#include <memory>
#include <mutex>
#include <string>

#include "lib/attributes/matches.h"

namespace nearstone::query {

using SharedMatches = std::shared_ptr<const attributes::Matches>;

// Any number of threads may use it.
class RecentMatches {
 public:
  // Differs wherever the matches may.
  static std::string key_of(const Where& where, std::uint64_t version);

  explicit RecentMatches(std::size_t memory) : memory_(memory) {}

  // Null if they are not here.
  SharedMatches find(const std::string& key);
  void keep(std::string key, SharedMatches matches, std::size_t bytes);

 private:
  struct Entry {
    std::string key;
    SharedMatches matches;
    std::size_t bytes;
  };

  std::size_t memory_;
  std::mutex mutex_;
  std::list<Entry> entries_;  // The last used comes first.
  std::size_t held_ = 0;
};

}  // namespace nearstone::query
