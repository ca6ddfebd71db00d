#include "lib/hashing/planner.h"

#include <algorithm>
#include <bit>
#include <cmath>
#include <numeric>

#include "storage/random.h"

namespace nearstone::hashing {
namespace {

constexpr std::size_t most_books = 8;
// The share of the loss that is set aside for the sketches, and as much again for any refinements.
constexpr double sketch_share = 0.27;

// The least count of successes that is exceeded with at most the chance `loss`.
std::size_t binomial_limit(std::size_t trials, double chance, double loss) {
  if (chance >= 0.5 || loss <= 0) return trials;
  // It may be as small as 2^-1280.
  long double term = std::pow(1.0L - chance, trials);
  std::size_t limit = 0;
  for (long double above = 1 - term; above > loss && limit < trials; above -= term) {
    term *= chance / (1 - chance) * static_cast<double>(trials - limit) /
            static_cast<double>(limit + 1);
    ++limit;
  }
  return limit;
}

// The least number of steps up to `end` that is enough, if more never does worse.
template <class IsEnough>
std::uint32_t least_steps(std::size_t end, IsEnough is_enough) {
  std::size_t low = 1;
  for (std::size_t high = end + 1; low < high;) {
    const std::size_t middle = std::min(std::midpoint(low, high), 2 * low);
    if (is_enough(middle)) {
      high = middle;
    } else {
      low = middle + 1;
    }
  }
  return low > end ? Plan::unreachable : low;
}

}  // namespace

Planner::Planner(const storage::Meta& meta) : meta_(&meta), odds_(meta) {
  // Past so many probes, going through a whole table is faster.
  const std::size_t useful = meta.count / probe_cost / meta.tables.count;
  order_ =
      probe_order(meta.tables.hashes, meta.family != Family::bits,
                  meta.family == Family::minhash ? 1 : std::clamp<std::size_t>(useful, 64, 8192));
}

std::shared_ptr<Planner::Book> Planner::book_for(double loss) {
  const std::lock_guard lock(mutex_);
  for (const auto& book : books_) {
    if (book->loss == loss) return book;
  }
  if (books_.size() == most_books) books_.pop_front();
  return books_.emplace_back(std::make_shared<Book>(loss, odds_.last_level() + 1));
}

Plan Planner::plan(Book& book, double distance, double reach) const {
  const std::size_t level = odds_.level_of(distance, reach);
  Plan plan = book.plans[level].load(std::memory_order_relaxed);
  if (plan.steps == 0) {
    plan = make_plan(level, book.loss);
    book.plans[level].store(plan, std::memory_order_relaxed);
  }
  return plan;
}

Plan Planner::make_plan(std::size_t level, double loss) const {
  const double flip = odds_.flip(level);
  const double of_sketches = has_whole_sketches(*meta_) ? 0 : loss * sketch_share;
  std::size_t limit = binomial_limit(64 * meta_->tables.sketch_words, flip, of_sketches);
  if (meta_->family == Family::bits) limit = std::min(limit, level);
  const std::size_t refined_words = meta_->tables.refinement_words;
  const std::size_t refined_limit =
      refined_words == 0
          ? limit
          : binomial_limit(64 * (meta_->tables.sketch_words + refined_words), flip, of_sketches);
  Plan plan{Plan::unreachable, static_cast<std::uint16_t>(limit),
            static_cast<std::uint16_t>(refined_limit), 1};
  if (flip >= 0.5) return plan;
  loss -= of_sketches * (refined_words == 0 ? 1 : 2);
  if (meta_->family == Family::minhash) {
    choose_prefix(1 - 2 * flip, loss, plan);
  } else if (meta_->family == Family::bits) {
    plan.steps = least_steps(order_.size() * meta_->tables.count,
                             [&](std::size_t steps) { return miss_of_bits(level, steps) <= loss; });
  } else {
    plan.steps = steps_by_margins(level, loss);
  }
  return plan;
}

// A longer prefix has fewer chance meetings, and needs more tables.
void Planner::choose_prefix(double similarity, double loss, Plan& plan) const {
  const storage::Tables& tables = meta_->tables;
  double least_cost = HUGE_VAL;
  for (std::size_t prefix = 1; prefix <= tables.hashes; ++prefix) {
    const double steps = std::ceil(std::log(loss) / std::log1p(-std::pow(similarity, prefix)));
    const double cost = steps * (probe_cost + tables.crowds[prefix - 1]);
    if (!(steps <= static_cast<double>(tables.count)) || cost >= least_cost) continue;
    least_cost = cost;
    plan.steps = std::max(static_cast<std::uint32_t>(steps), 1U);
    plan.prefix = prefix;
  }
}

// The differing bits fall on the dimensions at random. Counts the ways in which they avoid every
// probe, as a product of polynomials with one factor for each table.
double Planner::miss_of_bits(std::size_t distance, std::size_t steps) const {
  const storage::Tables& tables = meta_->tables;
  // There may be up to 2^2048.
  std::vector<long double> ways{1};
  for (std::size_t table = 0; table < tables.count; ++table) {
    std::size_t probed = (steps + tables.count - 1 - table) / tables.count;
    std::vector<long double> product(std::min(ways.size() + tables.hashes, distance + 1));
    std::size_t buckets = 1;  // With so many flips.
    for (std::size_t flips = 0; flips <= tables.hashes; ++flips) {
      const std::size_t met = std::min(probed, buckets);
      for (std::size_t i = 0; i < ways.size() && i + flips < product.size(); ++i)
        product[i + flips] += ways[i] * static_cast<double>(buckets - met);
      probed -= met;
      buckets = buckets * (tables.hashes - flips) / (flips + 1);
    }
    ways = std::move(product);
  }
  const auto log_choose = [](double all, double some) {
    int sign = 0;
    return lgamma_r(all + 1, &sign) - lgamma_r(some + 1, &sign) - lgamma_r(all - some + 1, &sign);
  };
  const std::size_t unused = meta_->dimensions - tables.count * tables.hashes;
  const double log_all = log_choose(meta_->dimensions, distance);
  double miss = 0;
  for (std::size_t i = distance - std::min(distance, unused); i < ways.size(); ++i) {
    if (ways[i] == 0) continue;
    miss += std::max(std::exp(static_cast<double>(std::log(ways[i])) +
                              log_choose(unused, distance - i) - log_all),
                     1e-300);
  }
  return miss;
}

// Averages over drawn queries. Each hash of theirs meets every stratum of margins once.
std::uint32_t Planner::steps_by_margins(std::size_t level, double loss) const {
  constexpr std::size_t draws = Odds::strata;
  constexpr std::size_t group = 8;
  using Chances = std::array<float, group>;
  const storage::Tables& tables = meta_->tables;
  static const auto drawn = [] {
    std::array<std::array<std::uint8_t, draws>, storage::max_key_bits> strata{};
    Random random;
    for (auto& of_hash : strata) draw_order(of_hash, random);
    return strata;
  }();
  const auto flips = odds_.flips_by_margin(level);

  std::vector<double> found(order_.size() + 1);  // By one table, with so many probes.
  std::vector<Chances> chances(order_.size());
  for (std::size_t first = 0; first < draws; first += group) {
    std::array<Chances, storage::max_key_bits> odds{};
    for (std::size_t draw = 0; draw < group; ++draw) {
      std::array<std::uint8_t, storage::max_key_bits> strata{};
      for (std::size_t i = 0; i < tables.hashes; ++i) strata[i] = drawn[i][first + draw];
      std::sort(strata.begin(), strata.begin() + tables.hashes);
      chances[0][draw] = 1;
      for (std::size_t rank = 0; rank < tables.hashes; ++rank) {
        const float flip = std::max(flips[strata[rank]], 1e-6F);
        odds[rank][draw] = flip / (1 - flip);
        chances[0][draw] *= 1 - flip;
      }
    }
    for (std::size_t i = 0; i < order_.size(); ++i) {
      if (i > 0) {
        std::ranges::transform(chances[order_[i].parent], odds[std::bit_width(order_[i].ranks) - 1],
                               chances[i].begin(), std::multiplies());
      }
      found[i + 1] += std::reduce(chances[i].begin(), chances[i].end()) / draws;
    }
  }
  std::partial_sum(found.begin(), found.end(), found.begin());
  return least_steps(order_.size() * tables.count, [&](std::size_t steps) {
    const auto miss = [&](std::size_t probes, std::size_t count) {
      return count == 0 ? 1 : std::pow(std::max(1 - found[probes], 0.0), count);
    };
    const std::size_t ahead = steps % tables.count;
    return miss(steps / tables.count + 1, ahead) *
               miss(steps / tables.count, tables.count - ahead) <=
           loss;
  });
}

}  // namespace nearstone::hashing
