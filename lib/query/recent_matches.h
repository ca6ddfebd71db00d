// Keeps the matches of the latest filters, since programs often repeat one, and bounds the memory
// of all the matches that exist.
#pragma once

#include <condition_variable>
#include <functional>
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
  // Waits for room, and keeps what `make` gives, which takes so many bytes.
  SharedMatches add(std::string key, std::size_t bytes,
                    const std::function<std::unique_ptr<attributes::Matches>()>& make);

 private:
  struct Entry {
    std::string key;
    SharedMatches matches;
  };
  // Matches may outlive the handle.
  struct Use {
    std::mutex mutex;
    std::condition_variable lessened;
    std::size_t bytes = 0;
  };

  std::shared_ptr<void> reserve(std::size_t bytes);
  bool drop_oldest();

  std::size_t memory_;
  std::shared_ptr<Use> use_ = std::make_shared<Use>();
  std::mutex mutex_;
  std::list<Entry> entries_;  // The last used comes first.
};

}  // namespace nearstone::query
