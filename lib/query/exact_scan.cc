#include "lib/query/exact_scan.h"
#include "lib/query/stored_queries.h"

#include <cmath>
#include <limits>

namespace nearstone::query {
namespace {

constexpr float infinity = std::numeric_limits<float>::infinity();
constexpr std::size_t least_for_product = 4;
constexpr std::size_t columns_per_pass = 256;
constexpr std::size_t first_rows = 48;

// So many points stay in the processor's cache.
std::size_t rows_per_block(std::size_t padded) {
  return std::clamp<std::size_t>(32768 / padded / simd::row_group, 1, 8) * simd::row_group;
}

std::size_t memory_per_query(const storage::Meta& meta, std::size_t k) {
  return 256 + sizeof(Collector) + 24 * meta.padded_dimensions + k * neighbour_memory(meta) * 3 / 4;
}

bool has_product(const storage::Meta& meta, const Batch& batch) {
  return lsh::is_euclidean(meta) && !batch.maxima;
}

std::size_t most_queries(std::size_t memory, const storage::Meta& meta, const Question& question) {
  // Larger answers count as results, which the budget leaves out.
  const std::size_t count =
      memory / memory_per_query(meta, std::min<std::size_t>(question.request.k, 256));
  if (is_document(meta.value_type)) return std::max<std::size_t>(count, 1);
  if (!has_product(meta, question.batch)) return std::clamp<std::size_t>(count, 1, 64);
  return std::max<std::size_t>(count / 16 * 16, least_for_product);
}

}  // namespace

// Items that wait to be multiplied by the queries together.
struct ExactScan::Block {
  explicit Block(std::size_t padded)
      : size(rows_per_block(padded)),
        items(size),
        rows(size),
        points(size * padded),
        limits(size),
        scores(size * columns_per_pass) {}

  std::size_t size;
  std::size_t count = 0;
  std::vector<std::string> items;
  std::vector<storage::Row> rows;
  std::vector<float> points;
  std::vector<float> limits;
  std::vector<float> scores;
};

std::size_t ExactScan::memory_per_thread(const storage::Meta& meta) {
  return storage::scan_buffer_bytes + rows_per_block(meta.padded_dimensions) *
                                          (8 * meta.padded_dimensions + 4 * columns_per_pass);
}

std::size_t ExactScan::least_memory(const storage::Meta& meta) {
  return std::max(simd::panel_width * memory_per_query(meta, 0) / 2, 2 * storage::mib);
}

std::uint64_t ExactScan::rows_per_task() const {
  const storage::Meta& meta = space_.meta();
  const std::size_t bytes = size() < least_for_product ? 8 * storage::mib : 4 * storage::mib;
  const std::size_t item_bytes = meta.size(storage::Column::items).bytes / (meta.count + 1);
  const std::uint64_t items = bytes / std::max(4 * meta.padded_dimensions, item_bytes) + 1;
  return matches_ != nullptr ? items * (meta.rows + 1) / (matches_->count() + 1) : items;
}

ExactScan::ExactScan(const storage::Meta& meta, const Question& question,
                     std::span<const std::size_t> queries, std::size_t memory)
    : space_(meta),
      matches_(question.request.matches),
      error_(static_cast<float>(meta.padded_dimensions + 8) *
             std::numeric_limits<float>::epsilon()),
      may_settle_(question.request.takes_any_tie || question.request.enough < meta.count) {
  const bool of_documents = is_document(meta.value_type);
  // Half is for the tokens of documents.
  if (of_documents) memory /= 2;
  queries = queries.first(std::min(queries.size(), most_queries(memory, meta, question)));
  if (queries.size() >= least_for_product && has_product(meta, question.batch)) {
    scorer_.emplace().reset(queries.size(), space_.padded());
  }

  std::vector<sets::HashedSet> sets;
  for (std::size_t i = 0, tokens = 0; i < queries.size(); ++i) {
    Query& query = queries_.emplace_back(meta);
    query.collector.start(question.batch, queries[i], question.request);
    if (scorer_ && query.point.emplace(space_).start(query.collector.query())) {
      scorer_->set_column(i, query.point->point().data());
    } else {
      query.point.reset();
    }
    publish_bound(query);
    if (!of_documents) continue;
    tokens += sets.emplace_back(query.collector.query().bytes(), meta.metric).size();
    if (tokens * 2 * sets::Postings::memory_per_token <= memory) continue;
    // One vast set is compared pair by pair, which takes no memory.
    if (i == 0) return;
    sets.pop_back();
    queries_.pop_back();
    break;
  }
  if (of_documents) postings_.emplace(sets);
}

// A pair is measured if bias - <item, query> is at most the item's limit.
void ExactScan::publish_bound(Query& query) {
  if (query.collector.is_settled()) {
    if (query.bound.exchange(-infinity, std::memory_order_relaxed) != -infinity) ++settled_;
    return query.bias.store(infinity, std::memory_order_relaxed);
  }
  query.bound.store(query.collector.bound(), std::memory_order_relaxed);
  float bias = -infinity;
  if (query.point) {
    const float score = query.point->score_of(query.collector.bound());
    const float highest = score * (score > 0 ? 1 + error_ : 1 - error_);
    bias = query.point->is_dot() ? -highest
                                 : (query.point->squared_length() * (1 - error_) - highest) / 2;
  }
  query.bias.store(bias, std::memory_order_relaxed);
}

void ExactScan::offer(Query& query, storage::Row row, storage::Bytes item) {
  if (query.collector.skips(row) || query.bound.load(std::memory_order_relaxed) == -infinity)
    return;
  keep(query, row, item, query.collector.measure(item));
}

void ExactScan::keep(Query& query, storage::Row row, storage::Bytes item, double distance) {
  if (distance > query.bound.load(std::memory_order_relaxed)) return;
  const std::lock_guard lock(query.mutex);
  const bool has_changed = query.collector.keep(row, item, distance) || query.collector.has_grown();
  query.collector.report_growth();
  if (has_changed || query.collector.is_settled()) publish_bound(query);
}

template <class Visitor>
std::uint64_t ExactScan::for_each_item(storage::PageReader& reader, std::uint64_t first,
                                       std::uint64_t end, Visitor visit) const {
  constexpr storage::Column items = storage::Column::items;
  if (matches_ == nullptr) {
    reader.store().scan(items, first, end, visit);
    return end - first;
  }
  std::vector<std::uint32_t> rows;
  matches_->rows().for_each(first, end, [&](std::uint32_t row) { rows.push_back(row); });
  if (rows.empty()) return 0;
  const storage::Meta& meta = space_.meta();
  const std::uint64_t span = rows.back() - rows.front() + 1;
  if (reader.store().resident_pages(items) == meta.size(items).pages ||
      are_few_to_read(meta, rows.size(), span)) {
    reader.read_each(items, rows, [&](std::size_t i, storage::Bytes item) {
      if (!storage::is_vacant(item)) visit(rows[i], item);
    });
  } else {
    reader.store().scan(items, rows.front(), rows.front() + span,
                        [&](std::uint32_t row, storage::Bytes item) {
                          if (matches_->contains(row)) visit(row, item);
                        });
  }
  return rows.size();
}

std::uint64_t ExactScan::scan_sets(storage::PageReader& reader, std::uint64_t first,
                                   std::uint64_t end) {
  std::vector<double> distances(size());
  // Counts add up exactly, and other weights do not.
  const double error =
      space_.meta().value_type == ValueType::weights ? sets::Postings::weighted_error : 0;
  // A copy of the bounds may lag behind, but lies in one piece.
  std::vector<double> bounds(size(), infinity);
  return size() * for_each_item(reader, first, end, [&](std::uint32_t row, storage::Bytes item) {
           const sets::HashedSet set(storage::document_in(item), space_.meta().metric);
           postings_->measure(set, distances);
           for (std::size_t i = 0; i < distances.size(); ++i) {
             if (distances[i] - error > bounds[i]) continue;
             Query& query = queries_[i];
             error > 0 ? offer(query, storage::Row{row}, item)
                       : keep(query, storage::Row{row}, item, distances[i]);
             bounds[i] = query.bound.load(std::memory_order_relaxed);
           }
         });
}

// Among many equal items, the first few rows may settle every query.
std::uint64_t ExactScan::scan(storage::PageReader& reader, std::uint64_t first, std::uint64_t end) {
  const std::uint64_t middle = may_settle_ ? std::min(first + first_rows, end) : first;
  std::uint64_t distances = 0;
  for (const auto& [from, to] : {std::pair(first, middle), std::pair(middle, end)}) {
    if (from < to && settled_ < size()) distances += scan_rows(reader, from, to);
  }
  return distances;
}

std::uint64_t ExactScan::scan_rows(storage::PageReader& reader, std::uint64_t first,
                                   std::uint64_t end) {
  if (postings_) return scan_sets(reader, first, end);
  if (!scorer_) {
    return size() * for_each_item(reader, first, end, [&](std::uint32_t row, storage::Bytes item) {
             for (Query& query : queries_) offer(query, storage::Row{row}, item);
           });
  }
  std::uint64_t distances = 0;
  Block block(space_.padded());
  const bool is_dot = space_.meta().metric == Metric::dot;
  for_each_item(reader, first, end, [&](std::uint32_t row, storage::Bytes item) {
    block.rows[block.count] = storage::Row{row};
    block.items[block.count] = item;
    const float squared =
        space_.to_point(item.data(), &block.points[block.count * space_.padded()]);
    const float limit = is_dot ? error_ * std::sqrt(squared) : -squared * (1 - error_) / 2;
    block.limits[block.count] = squared < lsh::unbounded_squared_length ? limit : infinity;
    if (++block.count == block.size) distances += scan_block(block);
  });
  return block.count > 0 ? distances + scan_block(block) : distances;
}

std::uint64_t ExactScan::scan_block(Block& block) {
  const auto find_at_most = simd::kernels().find_at_most;
  std::uint64_t distances = 0;
  std::array<float, columns_per_pass> biases{};
  std::array<std::int32_t, columns_per_pass + 16> places{};
  for (std::size_t first = 0; first < queries_.size(); first += columns_per_pass) {
    const std::size_t count = std::min(columns_per_pass, queries_.size() - first);
    const std::size_t stride = storage::round_up(count, 16);
    for (std::size_t i = 0; i < stride; ++i) {
      biases[i] = i < count ? queries_[first + i].bias.load(std::memory_order_relaxed) : infinity;
    }
    scorer_->score(block.points.data(), block.count, first, stride, biases.data(),
                   block.scores.data());
    for (std::uint32_t row = 0; row < block.count; ++row) {
      const std::size_t found =
          find_at_most(&block.scores[row * stride], stride, block.limits[row], places.data());
      for (const std::size_t place : std::span(places).first(found)) {
        if (place >= count) break;
        offer(queries_[first + place], block.rows[row], block.items[row]);
        ++distances;
      }
    }
  }
  block.count = 0;
  return distances;
}

}  // namespace nearstone::query
