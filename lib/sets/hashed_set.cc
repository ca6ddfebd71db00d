#include "lib/sets/hashed_set.h"

#include <algorithm>
#include <bit>
#include <numeric>

#include "lib/metric/bits.h"
#include "lib/metric/elements.h"
#include "lib/sets/tokens.h"
#include "lib/simd/kernels.h"
#include "storage/hash.h"
#include "storage/order.h"

namespace nearstone::sets {
namespace {

// From so many hashes on, the library's sort is worth its call to the kernel.
constexpr std::size_t long_sort = 400;
constexpr std::size_t kept_hashes = 16384;

double weighted_distance(const HashedSet& a, const HashedSet& b) {
  double apart = 0;
  double either = 0;
  const auto add = [&](double one, double other) {
    apart += std::abs(one - other);
    either += std::max(one, other);
  };
  std::size_t i = 0;
  std::size_t j = 0;
  // Without a branch, since which side comes next cannot be predicted.
  while (i < a.size() && j < b.size()) {
    const int in_a = a.hash(i) <= b.hash(j) ? 1 : 0;
    const int in_b = b.hash(j) <= a.hash(i) ? 1 : 0;
    add(a.weight(i) * in_a, b.weight(j) * in_b);
    i += in_a;
    j += in_b;
  }
  while (i < a.size()) add(a.weight(i++), 0);
  while (j < b.size()) add(0, b.weight(j++));
  return share_apart(apart, either);
}

}  // namespace

double HashedSet::total_weight() const {
  if (!is_weighted_) return static_cast<double>(size_);
  double total = 0;
  for (std::size_t i = 0; i < size_; ++i) total += weight(i);
  return total;
}

double distance(const HashedSet& a, const HashedSet& b) {
  if (a.is_weighted()) return weighted_distance(a, b);
  const std::size_t common =
      simd::kernels().count_common(a.hashes(), a.size(), b.hashes(), b.size());
  const std::size_t either = a.size() + b.size() - common;
  return share_apart(static_cast<double>(either - common), static_cast<double>(either));
}

std::size_t SetMaker::memory_per_byte(ValueType type, Shingle shingle) {
  if (type != ValueType::text) return 12;
  return shingle.unit == Shingle::Unit::words ? 12 : 36;
}

// Hashes are spread evenly, so filing them by their top bits leaves little to do.
void SetMaker::sort_hashes() {
  const std::size_t count = hashes_.size();
  if (count >= long_sort) return storage::sort_many(hashes_);
  const int bits = static_cast<int>(std::bit_width(count)) + 1;
  places_.assign((std::size_t{1} << bits) + 1, 0);
  for (const std::uint64_t hash : hashes_) ++places_[(hash >> (64 - bits)) + 1];
  std::partial_sum(places_.begin(), places_.end(), places_.begin());
  spare_.resize(count);
  for (const std::uint64_t hash : hashes_) spare_[places_[hash >> (64 - bits)]++] = hash;
  for (std::size_t i = 0; i < count; ++i) {
    std::size_t at = i;
    for (; at > 0 && hashes_[at - 1] > spare_[i]; --at) hashes_[at] = hashes_[at - 1];
    hashes_[at] = spare_[i];
  }
}

void SetMaker::merge_repeats() {
  sort_hashes();
  spare_.clear();
  for (std::size_t first = 0, end = 0; is_weighted_ && first < hashes_.size(); first = end) {
    while (end < hashes_.size() && hashes_[end] == hashes_[first]) ++end;
    spare_.push_back(std::bit_cast<std::uint64_t>(static_cast<double>(end - first)));
  }
  hashes_.erase(std::unique(hashes_.begin(), hashes_.end()), hashes_.end());
}

void SetMaker::merge_weighted() {
  std::ranges::sort(weighted_);
  spare_.clear();
  for (std::size_t i = 0; i < weighted_.size();) {
    const std::uint64_t hash = weighted_[i].first;
    double sum = 0;
    for (; i < weighted_.size() && weighted_[i].first == hash; ++i) sum += weighted_[i].second;
    hashes_.push_back(hash);
    spare_.push_back(std::bit_cast<std::uint64_t>(sum));
  }
}

storage::Bytes SetMaker::make(Vector value) {
  hashes_.clear();
  weighted_.clear();
  const auto add = [&](std::uint64_t hash, double weight) {
    if (!is_weighted_) return hashes_.push_back(hash);
    if (weight > 0) weighted_.emplace_back(hash, weight);
  };
  if (value.type == ValueType::text) {
    shingler_.cut(value.bytes(), hashes_);
  } else if (is_document(value.type)) {
    for (TokenReader reader(value.bytes()); const auto token = reader.next();) {
      add(token->text ? storage::hash_of(*token->text) : storage::hash_of(token->number),
          token->weight.value_or(1));
    }
  } else if (value.type == ValueType::bits) {
    for (std::size_t d = 0; d < value.dimensions; ++d) {
      if (metric::bit_at(value.data, d) != 0) add(storage::hash_of(d), 1);
    }
  } else {
    metric::visit_type(value.type, [&]<class Value>(Value /*zero*/) {
      for (std::size_t d = 0; d < value.dimensions; ++d)
        add(storage::hash_of(d), metric::element<Value>(value.data, d));
    });
  }
  weighted_.empty() ? merge_repeats() : merge_weighted();
  hashes_.insert(hashes_.end(), spare_.begin(), spare_.end());
  return storage::bytes_of(hashes_.data(), hashes_.size());
}

void SetMaker::release() {
  if (hashes_.capacity() + weighted_.capacity() <= kept_hashes) return;
  hashes_ = std::vector<std::uint64_t>();
  spare_ = std::vector<std::uint64_t>();
  weighted_ = decltype(weighted_)();
}

}  // namespace nearstone::sets
