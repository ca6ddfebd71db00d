// A document as it is compared: the 64-bit hashes of its distinct tokens, ascending, and under
// weighted_jaccard then their positive weights as float64. Little-endian, at any address.
#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "lib/sets/shingler.h"
#include "storage/keys.h"

namespace nearstone::sets {

class HashedSet {
 public:
  HashedSet(storage::Bytes bytes, Metric metric)
      : data_(bytes.data()),
        is_weighted_(metric == Metric::weighted_jaccard),
        size_(bytes.size() / (is_weighted_ ? 16 : 8)) {}

  [[nodiscard]] std::size_t size() const { return size_; }
  [[nodiscard]] bool is_weighted() const { return is_weighted_; }
  [[nodiscard]] const void* hashes() const { return data_; }
  [[nodiscard]] std::uint64_t hash(std::size_t i) const {
    return storage::load<std::uint64_t>(data_, i);
  }
  [[nodiscard]] double weight(std::size_t i) const {
    return is_weighted_ ? storage::load<double>(data_, size_ + i) : 1;
  }
  [[nodiscard]] double total_weight() const;

 private:
  const char* data_;
  bool is_weighted_;
  std::size_t size_;
};

// The part of a union that lies outside the intersection; 0 if the union is empty.
inline double share_apart(double apart, double either) { return either == 0 ? 0 : apart / either; }

// By whichever of the two metrics they were made for.
double distance(const HashedSet& a, const HashedSet& b);

// Makes hashed sets of documents, and of vectors, whose tokens are the dimensions that are not 0.
class SetMaker {
 public:
  // The most that making one takes for each byte of a document, with the document and the result.
  static std::size_t memory_per_byte(ValueType type, Shingle shingle);

  SetMaker(Metric metric, Shingle shingle)
      : is_weighted_(metric == Metric::weighted_jaccard), shingler_(shingle) {}

  // The value has been checked. The result is valid until the next call.
  storage::Bytes make(Vector value);
  // Gives back the memory that a vast document took.
  void release();

 private:
  void sort_hashes();
  void merge_repeats();
  void merge_weighted();

  bool is_weighted_;
  Shingler shingler_;
  std::vector<std::uint64_t> hashes_;
  std::vector<std::uint64_t> spare_;
  std::vector<std::uint32_t> places_;
  std::vector<std::pair<std::uint64_t, double>> weighted_;
};

}  // namespace nearstone::sets
