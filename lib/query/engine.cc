#include "lib/query/engine.h"

#include <algorithm>
#include <thread>

#include "lib/query/exact_scan.h"

namespace nearstone::query {
namespace {

using storage::mib;

// The searches of one thread that share their waves of reads.
constexpr std::size_t max_slots = 8;
constexpr std::size_t queries_per_task = 32;

std::size_t context_memory(const storage::Meta& meta, std::size_t slots) {
  return storage::PageReader::memory_for(meta) + ExactScan::memory_per_thread(meta) +
         slots * lsh::Search::memory_for(meta);
}

// Scratch may take an eighth of the budget; beyond the first, a context gives way to the caches.
std::size_t take_contexts(storage::Budget& budget, std::size_t each, std::size_t threads) {
  const std::size_t count = std::clamp<std::size_t>(
      budget.total() / 8 / each, std::min<std::size_t>(threads, budget.total() >= 4 * each ? 2 : 1),
      4 * std::max(std::thread::hardware_concurrency(), 1U));
  budget.take(count * each);
  return count;
}

}  // namespace

std::size_t Engine::least_memory(const storage::Meta& meta) {
  return context_memory(meta, 1) + ExactScan::least_memory(meta) + 4 * mib;
}

Engine::Engine(const storage::Database& database, storage::Meta meta,
               storage::Calibration calibration, std::size_t memory, std::size_t threads)
    : meta_(std::move(meta)),
      calibration_(std::move(calibration)),
      workers_(threads),
      budget_(memory),
      slots_per_context_(
          std::clamp<std::size_t>(memory / 64 / lsh::Search::memory_for(meta_), 1, max_slots)),
      max_contexts_(
          take_contexts(budget_, context_memory(meta_, slots_per_context_), workers_.count())),
      exact_memory_(
          budget_.take(std::max(ExactScan::least_memory(meta_), std::min(memory / 32, 32 * mib)))),
      store_(database, meta_, budget_, max_contexts_) {
  idle_.reserve(max_contexts_);
}

Engine::Lease Engine::lease() {
  std::unique_lock lock(mutex_);
  if (idle_.empty() && contexts_.size() < max_contexts_) {
    contexts_.push_back(std::make_unique<Context>(meta_, store_, contexts_.size()));
    idle_.push_back(contexts_.back().get());
  }
  released_.wait(lock, [&] { return !idle_.empty(); });
  Lease lease(idle_.back(), {this});
  idle_.pop_back();
  return lease;
}

void Engine::Release::operator()(Context* context) const {
  const std::lock_guard lock(engine->mutex_);
  engine->idle_.push_back(context);
  engine->released_.notify_one();
}

std::optional<lsh::Effort> Engine::effort_for(const Request& request, double recall) const {
  const bool much_of_all = !request.has_radius() && request.k > meta_.count() / 8;
  if (is_small() || much_of_all) return std::nullopt;
  return lsh::effort_for(calibration_,
                         request.has_radius() ? std::nullopt : std::optional(request.k), recall);
}

void Engine::search(const Batch& batch, const Request& request,
                    const std::optional<lsh::Effort>& effort, std::span<std::vector<Hit>> hits,
                    const ProgressCallback& progress) {
  const std::size_t count = batch.queries.rows;
  if (!effort || meta_.count() == 0) {
    search_exactly(
        batch, request,
        [&](std::size_t query, Collector& collector) { hits[query] = collector.finish_hits(); },
        progress);
  } else if (count == 1) {
    drive(batch, request, *effort, hits, progress);
  } else {
    const std::size_t size = std::clamp<std::size_t>(count / workers_.count(), 1, queries_per_task);
    workers_.run((count + size - 1) / size,
                 [&](std::size_t task, std::size_t /*worker*/) {
                   drive(batch.slice(task * size, size), request, *effort,
                         hits.subspan(task * size), {});
                 },
                 [&](std::size_t task) {
                   report(progress, {"searching", task * size, count});
                 });
  }
}

// The one search loop. A search that finds all its pages in memory runs through; others wait in
// slots, and one fetch serves them all.
void Engine::drive(const Batch& batch, const Request& request, const lsh::Effort& effort,
                   std::span<std::vector<Hit>> hits, const ProgressCallback& progress) {
  std::vector<std::size_t> unplaceable;
  Lease context = lease();
  auto& slots = context->slots;
  for (const auto& slot : slots) slot->query.reset();  // An exception may have left some.
  std::size_t next = 0;
  const auto begin_next = [&](Context::Slot& slot) {
    for (; next < batch.queries.rows && !slot.query; ++next) {
      const Vector query = context->converter.convert_again(batch.queries.row(next));
      slot.collector.start(query, batch.request_of(next, request), batch.left_out_of(next));
      if (slot.search.start(query, effort, slot.collector)) {
        slot.query = next;
      } else {
        unplaceable.push_back(next);
      }
    }
    return slot.query.has_value();
  };
  const auto resume = [&](Context::Slot& slot) {
    const storage::PageReader::Turn turn(context->reader);
    return slot.search.resume(context->reader);
  };

  for (bool waiting = true; waiting;) {
    waiting = false;
    for (std::size_t i = 0; i < slots_per_context_; ++i) {
      if (i == slots.size() && next == batch.queries.rows) break;
      if (i == slots.size()) slots.push_back(std::make_unique<Context::Slot>(meta_));
      Context::Slot& slot = *slots[i];
      while (begin_next(slot) && resume(slot)) {
        hits[*slot.query] = slot.collector.finish_hits();
        distances_.fetch_add(slot.collector.distances(), std::memory_order_relaxed);
        slot.query.reset();
      }
      waiting |= slot.query.has_value();
    }
    if (waiting) context->reader.fetch();
  }
  context.reset();
  for (const std::size_t query : unplaceable) {
    search(batch.slice(query, 1), request, std::nullopt, hits.subspan(query), progress);
  }
}

void Engine::search_exactly(const Batch& batch, const Request& request,
                            const std::function<void(std::size_t, Collector&)>& receive,
                            const ProgressCallback& progress) {
  std::unique_lock lock(exact_batch_, std::defer_lock);
  if (batch.queries.rows > 1) lock.lock();
  const std::size_t size = ExactScan::queries_within(exact_memory_, meta_, request);
  const std::uint64_t rows_per_task = ExactScan::rows_per_task(meta_, batch.queries.rows);
  const std::size_t tasks = (meta_.count() + rows_per_task - 1) / rows_per_task;
  for (std::size_t first = 0; first < batch.queries.rows; first += size) {
    const Batch part = batch.slice(first, size);
    ExactScan scan(meta_, part, request);
    workers_.run(
        tasks,
        [&](std::size_t task, std::size_t /*worker*/) {
          const Lease turn = lease();
          const std::uint64_t row = task * rows_per_task;
          distances_ += scan.scan(store_, row, std::min(row + rows_per_task, meta_.count()));
        },
        [&](std::size_t task) {
          report(progress, {"searching exactly", first + part.queries.rows * task / tasks,
                            batch.queries.rows});
        });
    for (std::size_t i = 0; i < part.queries.rows; ++i) receive(first + i, scan.collector(i));
  }
}

}  // namespace nearstone::query
