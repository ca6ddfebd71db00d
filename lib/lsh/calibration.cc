#include "lib/lsh/calibration.h"

#include <algorithm>
#include <cmath>

#include "lib/query/sample.h"
#include "lib/tune.h"

namespace nearstone::lsh {
namespace {

constexpr float infinity = std::numeric_limits<float>::infinity();
constexpr std::array recalls{0.5, 0.7, 0.8, 0.85, 0.9, 0.93, 0.95, 0.97, 0.98, 0.99, 0.995, 0.998, 0.999};
constexpr std::size_t k_count = calibrated_ks.size();
constexpr std::size_t max_queries = 4000;
// Beyond the largest k, for the query's copies and for ties.
constexpr std::size_t truth_depth = calibrated_ks.back() + 20;

struct TrueNeighbour {
  storage::Row row;
  double distance;
};

// The least effort with which a search finds one true neighbour.
struct Need {
  float margin = infinity;
  float deviations = -infinity;
};
// For each calibrated k, those of a query's k neighbours. Empty if the query is of no use.
using Needs = std::array<std::vector<Need>, k_count>;

// Walks a query's buckets until it has met all its true neighbours. The order of the buckets and
// the bounds on the way do not depend on the effort, so one walk answers for every effort.
class Tracer {
 public:
  explicit Tracer(const storage::Meta& meta)
      : point_(Space(meta)),
        walk_(meta),
        bytes_(simd::rounded_bytes(meta.padded_dimensions)),
        // What is not met by then counts as needing every bucket.
        most_buckets_(std::max<std::size_t>(2048, meta.size(storage::Column::buckets).pages / 16)) {}

  Needs trace(storage::PageReader& reader, Vector query, std::span<const TrueNeighbour> truth,
              std::vector<storage::Row> left_out) {
    if (truth.size() < calibrated_ks.back() || !point_.start(query)) return {};
    point_.rotate();
    walk_.start(point_);
    left_out_ = std::move(left_out);
    sightings_.clear();
    for (const TrueNeighbour& neighbour : truth) {
      if (neighbour.distance <= truth[calibrated_ks.back() - 1].distance) {
        sightings_.push_back({neighbour});
      }
    }
    std::ranges::sort(sightings_, {}, &Sighting::row);
    unmet_ = sightings_.size();
    for (std::size_t i = 0; i < k_count; ++i) bounds_.at(i).start(calibrated_ks.at(i));
    margins_.fill(-infinity);
    while (!resume(reader)) reader.fetch();

    Needs needs;
    for (std::size_t i = 0; i < k_count; ++i) {
      needs.at(i) = needs_for(i, truth[calibrated_ks.at(i) - 1].distance);
    }
    return needs;
  }

 private:
  struct Sighting {
    [[nodiscard]] storage::Row row() const { return neighbour.row; }
    TrueNeighbour neighbour;
    std::array<float, k_count> margins{infinity, infinity, infinity};
    float estimate = -infinity;
    float error = 1;
  };

  [[nodiscard]] float bound(std::size_t i) const { return point_.widen(bounds_.at(i).value()); }

  bool resume(storage::PageReader& reader) {
    const storage::PageReader::Turn turn(reader);
    while (unmet_ > 0) {
      std::array<StopRule, k_count> rules{};
      for (std::size_t i = 0; i < k_count; ++i) rules.at(i) = walk_.rule(bound(i));
      const auto state =
          walk_.advance(reader, infinity, most_buckets_ - walk_.visited(), bytes_.data());
      if (state != BucketWalk::State::at_bucket) return state == BucketWalk::State::finished;
      for (std::size_t i = 0; i < k_count; ++i) {
        margins_.at(i) = std::max(margins_.at(i), rules.at(i).margin_to_reach(walk_.stop().key));
      }
      scan();
    }
    return true;
  }

  void scan() {
    const std::uint32_t first_row = number_of(walk_.bucket().first_row);
    const auto first_from = [&](std::uint32_t row) {
      return std::ranges::lower_bound(sightings_, storage::Row{row}, {}, &Sighting::row);
    };
    const std::span here(first_from(first_row), first_from(first_row + walk_.bucket().count));
    const std::size_t count = walk_.scan(here.empty() ? bound(k_count - 1) : infinity, 0,
                                         {entries_.data(), estimates_.data(), highest_.data()});
    std::size_t kept = 0;
    for (std::size_t i = 0; i < count; ++i) {
      const storage::Row row{first_row + entries_[i]};
      const auto sighting = std::ranges::lower_bound(here, row, {}, &Sighting::row);
      if (sighting != here.end() && sighting->row() == row) {
        *sighting = {sighting->neighbour, margins_, estimates_[i], highest_[i] - estimates_[i]};
      }
      if (highest_[i] < bounds_.back().value() && std::ranges::count(left_out_, row) == 0) {
        highest_[kept++] = highest_[i];
      }
    }
    for (KthLeast& kth : bounds_) kth.offer(point_.kernels(), {highest_.data(), kept});
    unmet_ -= here.size();
  }

  [[nodiscard]] std::vector<Need> needs_for(std::size_t i, double kth_distance) const {
    // No bound that a search applies to a sketch is below this one.
    const float lowest_bound = std::min(bound(i), point_.score_of(kth_distance));
    std::vector<Need> needs;
    for (const Sighting& sighting : sightings_) {
      if (sighting.neighbour.distance > kth_distance) continue;
      const float excess = sighting.estimate - lowest_bound;
      needs.push_back({sighting.margins.at(i), excess <= 0 ? 0 : excess / sighting.error});
    }
    // Any of the items tied for the last place will do.
    std::ranges::sort(needs, {}, &Need::margin);
    needs.resize(calibrated_ks.at(i));
    return needs;
  }

  QueryPoint point_;
  BucketWalk walk_;
  std::vector<std::int8_t> bytes_;
  std::size_t most_buckets_;
  std::vector<storage::Row> left_out_;
  std::vector<Sighting> sightings_;
  std::size_t unmet_ = 0;
  std::array<KthLeast, k_count> bounds_;
  std::array<float, k_count> margins_{};
  std::array<std::uint16_t, storage::max_page_entries + 1> entries_{};
  std::array<float, storage::max_page_entries + 1> estimates_{};
  std::array<float, storage::max_page_entries + 1> highest_{};
};

// Follows the queries of a batch, and adds the needs of those that are of use.
void trace_batch(query::Engine& engine, const query::Batch& batch, std::vector<Needs>& all,
                 const ProgressCallback& progress) {
  const storage::Meta& meta = engine.meta();
  std::vector<std::vector<TrueNeighbour>> truths(batch.queries.rows);
  std::vector<std::vector<storage::Row>> left_out(truths.size());
  engine.search_exactly(
      batch, {.k = truth_depth},
      [&](std::size_t query, query::Collector& collector) {
        // A stored item must not find itself or its copies, which a new query would not have.
        const auto own_row = batch.left_out_of(query);
        const auto* value = static_cast<const char*>(batch.queries.row(query).data);
        const double own_distance = own_row ? collector.measure({value, meta.value_bytes()}) : NAN;
        if (own_row) left_out[query].push_back(*own_row);
        for (const auto& [hit, row] : collector.finish()) {
          if (hit.distance == own_distance) {
            left_out[query].push_back(row);
          } else {
            truths[query].push_back({row, hit.distance});
          }
        }
      },
      progress);

  std::vector<Needs> needs(truths.size());
  std::vector<std::optional<Tracer>> tracers(engine.workers().count());
  engine.workers().run(
      truths.size(),
      [&](std::size_t query, std::size_t worker) {
        if (!tracers[worker]) tracers[worker].emplace(meta);
        const auto context = engine.lease();
        needs[query] = tracers[worker]->trace(
            context->reader, context->converter.convert_again(batch.queries.row(query)),
            truths[query], std::move(left_out[query]));
      },
      [&](std::size_t query) { query::report(progress, {"calibrating", query, truths.size()}); });
  for (Needs& one : needs) {
    if (!one[0].empty()) all.push_back(std::move(one));
  }
}

// The needs of all queries for one k.
class NeedTable {
 public:
  NeedTable(const std::vector<Needs>& all, std::size_t i)
      : k_(calibrated_ks.at(i)), queries_(all.size()) {
    for (std::size_t query = 0; query < all.size(); ++query) {
      for (const Need& need : all[query].at(i)) {
        by_margin_.push_back({need, static_cast<std::uint32_t>(query)});
        if (need.deviations > 0) deviations_.push_back(need.deviations);
      }
    }
    std::ranges::sort(by_margin_, std::greater(), [](const Entry& one) { return one.need.margin; });
    std::ranges::sort(deviations_, std::greater());
  }

  [[nodiscard]] std::optional<storage::CalibratedEffort> effort_for(double recall) const {
    static const double sketch_share = tune("ZSHARE", 0.2);
    const double allowed = (1 - recall) * (1 - refinement_share / 2);
    const auto dropped = static_cast<std::size_t>(allowed * sketch_share * by_margin_.size());
    float deviations = dropped < deviations_.size() ? deviations_[dropped] : 0;
    // A few observations say little of a tail, so there the theory has its say too.
    if (dropped < 10) deviations = std::max(deviations, deviations_for(allowed * sketch_share));
    if (deviations == infinity) return std::nullopt;

    Losses losses(queries_, k_);
    for (const Entry& entry : by_margin_) {
      if (entry.need.deviations > deviations) losses.add(entry.query);
    }
    // Gives up the neighbours that are hardest to reach, for as long as the target allows.
    float margin = infinity;
    for (const Entry& entry : by_margin_) {
      if (losses.at_worst() > allowed) break;
      margin = entry.need.margin;
      if (entry.need.deviations <= deviations) losses.add(entry.query);
    }
    return {{k_, recall, margin, deviations}};
  }

 private:
  struct Entry {
    Need need;
    std::uint32_t query;
  };

  // The share of the neighbours that each query misses.
  class Losses {
   public:
    Losses(std::size_t queries, std::size_t k) : shares_(queries), step_(1.0 / static_cast<double>(k)) {}

    void add(std::size_t query) {
      sum_ += step_;
      squares_ += (2 * shares_[query] + step_) * step_;
      shares_[query] += step_;
    }

    // The mean plus two standard errors, as if one more query had missed a neighbour.
    [[nodiscard]] double at_worst() const {
      const auto count = static_cast<double>(shares_.size());
      const double mean = (sum_ + step_) / count;
      const double variance = (squares_ + step_ * step_) / count - mean * mean;
      return mean + 2 * std::sqrt(std::max(variance, 0.0) / count);
    }

   private:
    std::vector<double> shares_;
    double step_;
    double sum_ = 0;
    double squares_ = 0;
  };

  std::uint32_t k_;
  std::size_t queries_;
  std::vector<Entry> by_margin_;
  std::vector<float> deviations_;
};

}  // namespace

storage::Calibration calibrate(query::Engine& engine, const std::optional<Matrix>& queries,
                               const ProgressCallback& progress) {
  if (engine.is_small()) return {};
  std::vector<Needs> needs;
  if (queries) {
    // Runs spread over the whole input, which may be sorted.
    constexpr std::size_t run = 500;
    const std::size_t runs = (std::min(queries->rows, max_queries) + run - 1) / run;
    const std::size_t stride = std::max(run, queries->rows / runs);
    for (std::size_t i = 0; i < runs; ++i) {
      trace_batch(engine, query::Batch{*queries}.slice(i * stride, run), needs, progress);
    }
  } else {
    query::Sample(engine, engine.meta().seed).for_each_part([&](const query::Batch& part) {
      trace_batch(engine, part, needs, progress);
    });
  }
  storage::Calibration calibration;
  for (std::size_t i = 0; i < k_count && needs.size() >= least_calibration_queries; ++i) {
    const NeedTable table(needs, i);
    for (const double recall : recalls) {
      if (const auto effort = table.effort_for(recall)) calibration.push_back(*effort);
    }
  }
  return calibration;
}

}  // namespace nearstone::lsh
