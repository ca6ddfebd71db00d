#include "lib/query/calibration.h"

#include <algorithm>
#include <cmath>

#include "lib/kdtree/tracer.h"
#include "lib/lsh/tracer.h"
#include "lib/query/sample.h"

namespace nearstone::query {
namespace {

constexpr float infinity = std::numeric_limits<float>::infinity();
constexpr std::array recalls{0.5,  0.7,  0.8,  0.85,  0.9,   0.93,          0.95,
                             0.97, 0.98, 0.99, 0.995, 0.998, highest_recall};
// The share of the neighbours that may be missed which is set aside for the sketches' errors.
constexpr double sketch_share = 0.25;
// Where there is a stretch, those for it and for all the errors of the estimates.
constexpr double stretch_share = 0.5;
constexpr double stretched_error_share = 0.15;
constexpr std::size_t max_queries = 4000;
constexpr std::size_t max_query_bytes = 6 * storage::mib;
// Each exact search of a kdtree may read a good part of it. Fewer than this could not vouch for
// a recall of 0.99 at k = 1.
constexpr std::size_t tree_sample_size = 400;
// Beyond the largest k, for the query's copies and for ties.
constexpr std::size_t truth_depth = calibrated_ks.back() + 20;

// Follows the queries of a batch, and adds the needs of those that are of use.
template <class Tracer>
void trace_with(Engine& engine, const Batch& batch, std::vector<Needs>& all,
                const ProgressCallback& progress) {
  const storage::Meta& meta = engine.meta();
  std::vector<std::optional<Tracer>> tracers(engine.workers().count());
  const auto for_each_query = [&](const auto& follow) {
    engine.workers().run(
        batch.queries.rows,
        [&](std::size_t query, std::size_t worker) {
          if (!tracers[worker]) tracers[worker].emplace(meta);
          metric::Converter converter(meta);
          follow(query, *tracers[worker], engine.lease()->reader,
                 converter.convert(batch.queries.row(query)));
        },
        [&](std::size_t query) {
          report(progress, {"calibrating", query, batch.queries.rows});
        });
  };

  // An exact search that starts from a fair bound measures far fewer pairs.
  std::vector<double> radii(batch.queries.rows);
  for_each_query(
      [&](std::size_t query, Tracer& tracer, storage::PageReader& reader, Vector values) {
        radii[query] = tracer.radius_for(reader, values, truth_depth + 1);
      });

  std::vector<std::vector<TrueNeighbour>> truths(batch.queries.rows);
  std::vector<std::vector<storage::Row>> left_out(truths.size());
  engine.search(
      {{batch.queries, batch.left_out,
        radii},  // A query with so many copies is of no use, whichever they are.
       {.k = truth_depth, .takes_any_tie = meta.metric != Metric::dot}},
      [&](std::size_t query, std::size_t /*worker*/, Collector& collector) {
        // A stored item must not find itself or its copies, which a new query would not have.
        const auto own_row = batch.left_out_of(query);
        const auto* value = static_cast<const char*>(batch.queries.row(query).data);
        const double own_distance = own_row ? collector.measure({value, meta.value_bytes()}) : NAN;
        if (own_row) left_out[query].push_back(*own_row);
        for (const Neighbour& hit : collector.sorted()) {
          if (hit.distance == own_distance) {
            left_out[query].push_back(hit.row);
          } else {
            truths[query].push_back({hit.row, hit.distance});
          }
        }
      },
      progress);

  std::vector<Needs> needs(truths.size());
  for_each_query(
      [&](std::size_t query, Tracer& tracer, storage::PageReader& reader, Vector values) {
        needs[query] = tracer.trace(reader, values, truths[query], std::move(left_out[query]));
      });
  for (Needs& one : needs) {
    if (!one[0].empty()) all.push_back(std::move(one));
  }
}

// The needs of all queries for one k.
class NeedTable {
 public:
  NeedTable(const std::vector<Needs>& all, std::size_t i, bool is_stretched)
      : k_(calibrated_ks.at(i)), queries_(all.size()), is_stretched_(is_stretched) {
    for (std::size_t query = 0; query < all.size(); ++query) {
      for (const Need& need : all[query].at(i)) {
        by_margin_.push_back({need, static_cast<std::uint32_t>(query)});
        if (need.deviations > 0) deviations_.push_back(need.deviations);
        if (need.ratio > 0) ratios_.push_back(need.ratio);
      }
    }
    std::ranges::sort(by_margin_, std::greater(), [](const Entry& one) { return one.need.margin; });
    std::ranges::sort(deviations_, std::greater());
    std::ranges::sort(ratios_, std::greater());
  }

  [[nodiscard]] std::optional<storage::CalibratedEffort> effort_for(double recall) const {
    const double allowed =
        (1 - recall) * (is_stretched_ ? 1 - stretched_error_share : 1 - refinement_share / 2);
    const auto dropped = static_cast<std::size_t>(
        allowed * (is_stretched_ ? stretch_share : sketch_share) * by_margin_.size());
    float deviations = dropped < deviations_.size() ? deviations_[dropped] : 0;
    // A few observations say little of a tail, so there the theory has its say too.
    if (dropped < 10 && !is_stretched_)
      deviations = std::max(deviations, deviations_for(allowed * sketch_share));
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
    return {{k_, recall, margin, deviations, dropped < ratios_.size() ? ratios_[dropped] : 0}};
  }

 private:
  struct Entry {
    Need need;
    std::uint32_t query;
  };

  // The share of the neighbours that each query misses.
  class Losses {
   public:
    Losses(std::size_t queries, std::size_t k)
        : shares_(queries), step_(1.0 / static_cast<double>(k)) {}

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
  bool is_stretched_;
  std::vector<Entry> by_margin_;
  std::vector<float> deviations_;
  std::vector<float> ratios_;
};

}  // namespace

std::string choose_queries(const storage::Meta& meta, Matrix queries) {
  if (!is_dense(meta.value_type)) return {};
  const std::size_t fitting =
      max_query_bytes / size_of(metric::query_type(meta.value_type), meta.dimensions);
  const std::size_t count =
      std::min({queries.rows, max_queries, std::max(fitting, 2 * least_calibration_queries)});
  metric::Converter converter(meta);
  std::string chosen;
  // Spread over the whole input, which may be sorted.
  for (std::size_t i = 0; i < count; ++i)
    chosen += converter.convert(queries.row(i * queries.rows / count)).bytes();
  return chosen;
}

Matrix view_queries(const storage::Meta& meta, storage::Bytes queries) {
  const ValueType type = metric::query_type(meta.value_type);
  return {queries.data(), type, queries.size() / size_of(type, meta.dimensions), meta.dimensions};
}

storage::Calibration calibrate(Engine& engine, storage::Bytes queries,
                               const ProgressCallback& progress) {
  if (!engine.approximates() || engine.meta().has_tables()) return {};
  const auto trace_batch =
      engine.meta().kind == Kind::lsh ? trace_with<lsh::Tracer> : trace_with<kdtree::Tracer>;
  std::vector<Needs> needs;
  if (!queries.empty()) {
    constexpr std::size_t run = 500;
    const Batch all{view_queries(engine.meta(), queries)};
    for (std::size_t first = 0; first < all.queries.rows; first += run)
      trace_batch(engine, all.slice(first, run), needs, progress);
  } else {
    Sample(engine, engine.meta().seed,
           engine.meta().kind == Kind::lsh ? sample_size : tree_sample_size)
        .for_each_part([&](const Batch& part) { trace_batch(engine, part, needs, progress); });
  }
  storage::Calibration calibration;
  for (std::size_t i = 0; i < k_count && needs.size() >= least_calibration_queries; ++i) {
    const NeedTable table(needs, i, lsh::is_stretched(engine.meta()));
    for (const double recall : recalls) {
      if (const auto effort = table.effort_for(recall)) calibration.push_back(*effort);
    }
  }
  return calibration;
}

}  // namespace nearstone::query
