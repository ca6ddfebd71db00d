// Goes through the buckets that a query's probes name, and finds the entries with near sketches.
#pragma once

#include <array>
#include <cstdint>
#include <span>
#include <vector>

#include "lib/hashing/hasher.h"
#include "lib/hashing/probe_order.h"
#include "lib/simd/kernels.h"
#include "storage/page_store.h"
#include "storage/table_pages.h"

namespace nearstone::hashing {

struct Candidate {
  std::uint32_t different;  // Bits of its sketch.
  std::uint32_t row;
  std::uint32_t size;  // Of a document's hashed set.
};

class TableWalk {
 public:
  static constexpr std::size_t pages_per_pass = 32;

  explicit TableWalk(const storage::Meta& meta) : meta_(&meta), hasher_(meta) {}

  // A first pass takes so many pages, and each further one twice as many as the last.
  void start(Vector query, std::size_t pages);
  [[nodiscard]] double reach() const { return hasher_.reach(); }

  // Under minhash there are no flips, and only a prefix of the key must agree.
  void add_probe(std::size_t table, Flips flips, std::size_t prefix);
  // Every item once, in place of the probes that are left.
  void add_sweep();
  [[nodiscard]] bool is_in_pass() const { return !unvisited_.empty(); }
  [[nodiscard]] bool is_done() const { return pending_.empty() && !is_in_pass(); }

  // Scans a few pages, and appends the entries that differ in at most `limit` bits. False if it
  // wants pages that are not in memory, and is to be called again. What is cached changes no
  // result.
  bool pass(storage::PageReader& reader, std::uint32_t limit, std::vector<Candidate>& found);
  // Adds the bits in which their refinements differ, and moves past them. False if it wants pages.
  bool refine(storage::PageReader& reader, std::span<Candidate>& candidates) const;
  [[nodiscard]] std::uint64_t scanned() const { return scanned_; }

 private:
  // The keys from `low` to `high` in some pages.
  struct Probe {
    std::uint64_t low;
    std::uint64_t high;
    std::uint32_t page;
    std::uint32_t pages;
    storage::Column column;
  };
  struct Visit {
    Probe probe;
    const char* page;
    const std::uint64_t* sketches;
    const std::uint32_t* rows;
    const std::uint32_t* sizes;
    std::uint32_t count;
  };

  void rank_hashes(std::size_t table);
  void begin_pass(const storage::PageReader& reader);
  void open(Visit& visit);
  void scan(std::span<const Visit> visits, std::uint32_t limit, std::vector<Candidate>& found);

  const storage::Meta* meta_;
  const simd::Kernels* kernels_ = nullptr;
  Hasher hasher_;
  const Signature* signature_ = nullptr;
  std::uint64_t ranked_ = 0;  // The tables for which `by_margin_` is filled in.
  std::array<std::array<std::uint8_t, storage::max_key_bits>, storage::max_tables> by_margin_{};
  std::vector<Probe> pending_;
  std::array<Visit, pages_per_pass> visits_{};
  std::size_t pass_size_ = 0;
  std::span<Visit> unvisited_;
  std::uint64_t scanned_ = 0;
};

}  // namespace nearstone::hashing
