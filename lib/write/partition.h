// The recursive builder: splits records on disk until a part fits in memory, and has it finished.
#pragma once

#include <filesystem>
#include <functional>
#include <span>

#include "storage/spool.h"

namespace nearstone::write {

// What differs between the kinds of index.
class Method {
 public:
  using Records = std::span<const storage::Record>;
  // Writes the number of each record's part.
  using Labeller = std::function<void(Records records, std::uint32_t* labels)>;

  virtual ~Method() = default;

  // What finish() or train() allocates for so many records.
  [[nodiscard]] virtual std::size_t memory_for(std::uint64_t count) const = 0;
  [[nodiscard]] virtual std::size_t most_parts() const = 0;

  // Learns to split records like those of the sample.
  virtual Labeller train(Records sample, std::size_t parts, Random& random) = 0;
  virtual void finish(std::span<storage::Record> records) = 0;
  // The last so many parts, each finished or joined, came from one split.
  virtual void join(std::size_t /*parts*/) {}
};

struct Partition {
  // Every record goes to the method's finish() once.
  void run(storage::Spool records, int stalls = 0) const;

  Method& method;
  std::filesystem::path folder;
  std::size_t memory;
  std::uint64_t seed;
  std::function<void()> tick;

 private:
  std::vector<storage::Spool> split(storage::Spool& records, bool by_place) const;
};

}  // namespace nearstone::write
