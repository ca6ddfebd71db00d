#include "storage/region.h"

#include <sys/mman.h>

#include <cstring>
#include <new>

namespace nearstone::storage {

namespace {

constexpr std::size_t most_from_heap = std::size_t{64} << 10;
constexpr std::align_val_t cache_line{64};

}  // namespace

void prefer_huge_pages(std::span<char> memory) {
  void* start = memory.data();
  std::size_t size = memory.size();
  if (std::align(huge_page, huge_page, start, size) != nullptr)
    madvise(start, size / huge_page * huge_page, MADV_HUGEPAGE);
}

Region::Region(std::size_t bytes) {
  if (bytes == 0) return;
  if (bytes <= most_from_heap) {
    memory_ = {static_cast<char*>(std::memset(operator new(bytes, cache_line), 0, bytes)),
               Unmap{bytes}};
    return;
  }
  void* memory = mmap(nullptr, bytes, PROT_READ | PROT_WRITE,
                      MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
  if (memory == MAP_FAILED) throw std::bad_alloc();  // NOLINT(performance-no-int-to-ptr)
  madvise(memory, bytes, MADV_HUGEPAGE);
  memory_ = {static_cast<char*>(memory), Unmap{bytes}};
}

void Region::Unmap::operator()(char* memory) const {
  if (bytes <= most_from_heap) return operator delete(memory, cache_line);
  munmap(memory, bytes);
}

void Region::give_back() const {
  if (size() > most_from_heap) madvise(data(), size(), MADV_DONTNEED);
}

Spares::Loan Spares::borrow() {
  const std::lock_guard lock(mutex_);
  if (idle_.empty()) return {new Region(huge_page), {this}};
  Loan loan(idle_.back().release(), {this});
  idle_.pop_back();
  return loan;
}

void Spares::GiveBack::operator()(Region* region) const {
  std::unique_ptr<Region> owned(region);
  const std::lock_guard lock(spares->mutex_);
  if (spares->idle_.size() < spares->most_) spares->idle_.push_back(std::move(owned));
}

}  // namespace nearstone::storage
