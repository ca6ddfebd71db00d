// A large block of zeroed memory, straight from the kernel.
#pragma once

#include <cstddef>
#include <memory>
#include <mutex>
#include <span>
#include <vector>

namespace nearstone::storage {

inline constexpr std::size_t huge_page = std::size_t{2} << 20;

// Filling small pages for the first time takes several times as long.
void prefer_huge_pages(std::span<char> memory);

// It becomes resident only where it is touched, in huge pages where the kernel has them, and goes
// back to the kernel when destroyed. malloc promises none of that, but is faster for a small one.
class Region {
 public:
  Region() = default;
  explicit Region(std::size_t bytes);

  [[nodiscard]] char* data() const { return memory_.get(); }
  [[nodiscard]] std::size_t size() const { return memory_ ? memory_.get_deleter().bytes : 0; }

  // Makes a large one read as zeros again, and no longer resident.
  void give_back() const;

 private:
  struct Unmap {
    std::size_t bytes;
    void operator()(char* memory) const;
  };
  std::unique_ptr<char, Unmap> memory_;
};

// Huge pages of scratch, kept from call to call. Any number of threads may borrow.
class Spares {
 public:
  struct GiveBack {
    Spares* spares;
    void operator()(Region* region) const;
  };
  using Loan = std::unique_ptr<Region, GiveBack>;

  // It keeps at most `memory`, but lends more.
  explicit Spares(std::size_t memory) : most_(memory / huge_page) { idle_.reserve(most_); }

  Loan borrow();

 private:
  std::size_t most_;
  std::mutex mutex_;
  std::vector<std::unique_ptr<Region>> idle_;
};

}  // namespace nearstone::storage
