#include "lib/sets/postings.h"

#include <algorithm>
#include <bit>

namespace nearstone::sets {
namespace {

std::uint32_t filter_bit(std::uint64_t hash) { return 1U << hash % 32; }

}  // namespace

Postings::Postings(std::span<const HashedSet> sets) {
  std::size_t tokens = 0;
  for (const HashedSet& set : sets) {
    totals_.push_back(set.total_weight());
    tokens += set.size();
  }
  shift_ = std::countl_zero(tokens | 1);
  runs_.resize((std::size_t{1} << (64 - shift_)) + 1);
  for (const HashedSet& set : sets) {
    for (std::size_t i = 0; i < set.size(); ++i) ++runs_[set.hash(i) >> shift_].first;
  }
  for (std::size_t i = 1; i < runs_.size(); ++i) runs_[i].first += runs_[i - 1].first;
  postings_.resize(tokens);
  for (std::uint32_t number = 0; const HashedSet& set : sets) {
    for (std::size_t i = 0; i < set.size(); ++i) {
      Run& run = runs_[set.hash(i) >> shift_];
      run.filter |= filter_bit(set.hash(i));
      postings_[--run.first] = {set.hash(i), set.weight(i), number};
    }
    ++number;
  }
}

void Postings::measure(const HashedSet& other, std::span<double> distances) const {
  const std::span<double> common = distances;
  std::ranges::fill(common, 0);
  for (std::size_t i = 0; i < other.size(); ++i) {
    const std::uint64_t hash = other.hash(i);
    const Run* run = &runs_[hash >> shift_];
    if ((run->filter & filter_bit(hash)) == 0) continue;
    const double weight = other.weight(i);
    for (const Posting& posting :
         std::span(postings_).subspan(run->first, run[1].first - run->first))
      common[posting.set] += posting.hash == hash ? std::min(posting.weight, weight) : 0;
  }
  const double total = other.total_weight();
  for (std::size_t set = 0; set < distances.size(); ++set) {
    const double either = totals_[set] + total - common[set];
    distances[set] = share_apart(either - common[set], either);
  }
}

}  // namespace nearstone::sets
