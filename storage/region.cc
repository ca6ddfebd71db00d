#include "storage/region.h"

#include <sys/mman.h>

#include <new>

namespace nearstone::storage {

Region::Region(std::size_t bytes) {
  if (bytes == 0) return;
  void* memory = mmap(nullptr, bytes, PROT_READ | PROT_WRITE,
                      MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
  if (memory == MAP_FAILED) throw std::bad_alloc();  // NOLINT(performance-no-int-to-ptr)
  madvise(memory, bytes, MADV_HUGEPAGE);
  memory_ = {static_cast<char*>(memory), Unmap{bytes}};
}

void Region::Unmap::operator()(char* memory) const { munmap(memory, bytes); }

}  // namespace nearstone::storage
