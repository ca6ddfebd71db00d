// A large block of zeroed memory, straight from the kernel.
#pragma once

#include <cstddef>
#include <memory>

namespace nearstone::storage {

// It becomes resident only where it is touched, in huge pages where the kernel has them, and goes
// back to the kernel when destroyed. malloc promises none of that.
class Region {
 public:
  Region() = default;
  explicit Region(std::size_t bytes);

  [[nodiscard]] char* data() const { return memory_.get(); }
  [[nodiscard]] std::size_t size() const { return memory_ ? memory_.get_deleter().bytes : 0; }

 private:
  struct Unmap {
    std::size_t bytes;
    void operator()(char* memory) const;
  };
  std::unique_ptr<char, Unmap> memory_;
};

}  // namespace nearstone::storage
