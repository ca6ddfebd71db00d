#include "lib/hashing/screen.h"

#include <mutex>

#include "lib/hashing/hasher.h"
#include "lib/simd/kernels.h"
#include "storage/table_pages.h"

namespace nearstone::hashing {
namespace {

using storage::Column;

constexpr std::size_t heads_per_task = 512;
constexpr std::size_t most_entries = 4096;

// Takes entries by key, and compares those of one bucket with each other.
class Sieve {
 public:
  Sieve(const storage::Meta& meta, Plan plan,
        std::function<void(std::span<const std::uint32_t>)> mark)
      : words_(meta.tables.sketch_words),
        limit_(plan.limit),
        open_(meta.family == Family::minhash ? open_bits(plan.prefix) : 0),
        mark_(std::move(mark)) {}

  void add(const storage::TablePage& page) {
    for (std::size_t i = 0; i < page.keys.size(); ++i) {
      if ((page.keys[i] ^ key_) > open_) end_bucket();
      key_ = page.keys[i];
      for (std::size_t entry = page.starts[i]; entry < page.starts[i + 1]; ++entry) {
        rows_.push_back(page.rows[entry]);
        for (std::size_t w = 0; w < words_; ++w)
          sketches_.push_back(page.sketches[entry * words_ + w]);
      }
      if (rows_.size() < most_entries) continue;
      is_vast_ = true;
      end_bucket();
      is_vast_ = true;
    }
  }

  void finish() {
    end_bucket();
    mark_(marked_);
  }

 private:
  void end_bucket() {
    for (std::size_t i = 0; (is_vast_ || rows_.size() > 1) && i < rows_.size(); ++i) {
      if (is_vast_ || has_near(i)) marked_.push_back(rows_[i]);
    }
    if (marked_.size() >= most_entries) mark_(std::exchange(marked_, {}));
    rows_.clear();
    sketches_.clear();
    is_vast_ = false;
  }

  // It meets itself too.
  bool has_near(std::size_t entry) {
    std::size_t met = 0;
    for (std::size_t first = 0; first < rows_.size() && met < 2; first += near_.size()) {
      met += kernels_->near_sketches(&sketches_[first * words_],
                                     std::min(near_.size(), rows_.size() - first), words_,
                                     &sketches_[entry * words_], limit_, near_.data());
    }
    return met >= 2;
  }

  const simd::Kernels* kernels_ = &simd::kernels();
  std::size_t words_;
  std::uint32_t limit_;
  std::uint64_t open_;
  std::function<void(std::span<const std::uint32_t>)> mark_;
  std::uint64_t key_ = 0;
  bool is_vast_ = false;
  std::vector<std::uint32_t> rows_;
  std::vector<std::uint64_t> sketches_;
  std::vector<std::uint32_t> marked_;
  std::array<std::uint32_t, storage::max_table_entries> near_{};
};

}  // namespace

std::vector<bool> screen(storage::PageStore& store, const storage::Meta& meta, Plan plan,
                         const query::Workers& workers, const ProgressCallback& progress) {
  std::vector<bool> marks(meta.rows);
  std::mutex mutex;
  const auto mark = [&](std::span<const std::uint32_t> rows) {
    const std::lock_guard lock(mutex);
    for (const std::uint32_t row : rows) marks[row] = true;
  };
  const std::uint64_t heads = plan.steps * meta.tables.heads;
  workers.run_ranges(
      heads, heads_per_task,
      [&](std::size_t first, std::size_t end, std::size_t /*worker*/) {
        Sieve sieve(meta, plan, mark);
        store.scan(
            Column::buckets, first, end, [&](std::uint32_t /*number*/, storage::Bytes bytes) {
              const storage::TablePage head = storage::view_table_page(bytes.data());
              sieve.add(head);
              storage::for_each_run(
                  head.chain, 0, head.fences.size(), [&](std::uint32_t page, std::uint32_t pages) {
                    store.scan(Column::chains, page, page + pages,
                               [&](std::uint32_t /*number*/, storage::Bytes chained) {
                                 sieve.add(storage::view_table_page(chained.data()));
                               });
                  });
            });
        sieve.finish();
      },
      [&](std::size_t first) {
        query::report(progress, {"screening", first, heads});
      });
  return marks;
}

}  // namespace nearstone::hashing
