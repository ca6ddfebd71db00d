#include "lib/query/engine.h"

#include <algorithm>
#include <numeric>

#include "lib/hashing/screen.h"
#include "lib/kdtree/locate.h"
#include "lib/kdtree/query_order.h"
#include "lib/query/exact_scan.h"

#include "lib/attributes/partial_matches.h"

namespace nearstone::query {
namespace {

using storage::mib;

// A single search that takes long reports its progress after so many waves.
constexpr std::size_t waves_per_report = 32;

}  // namespace

Engine::Engine(const storage::Database& database, storage::Meta meta,
               storage::Calibration calibration, const Means& means)
    : meta_(std::move(meta)),
      calibration_(std::move(calibration)),
      resources_(std::make_shared<Resources>(meta_, means)),
      store_(database.snapshot(), meta_, resources_->caches, *means.counters) {}

Engine::Engine(const Engine& earlier, const storage::Database& database, storage::Meta meta,
               storage::Calibration calibration,
               std::optional<std::span<const storage::PageChange>> changes, const Means& means)
    : meta_(std::move(meta)),
      calibration_(std::move(calibration)),
      resources_(hand_on(earlier, meta_, changes, means)),
      store_(database.snapshot(), meta_, resources_->caches, *resources_->means.counters) {}

std::shared_ptr<Resources> Engine::hand_on(
    const Engine& earlier, const storage::Meta& meta,
    std::optional<std::span<const storage::PageChange>> changes, const Means& means) {
  if (changes && earlier.resources_->suits(meta)) {
    earlier.resources_->caches.advance(meta.version, *changes);
    return earlier.resources_;
  }
  auto resources = std::make_shared<Resources>(meta, means);
  earlier.resources_->caches.close();
  return resources;
}

Engine::Lease Engine::lease() {
  Lease lease = resources_->lease();
  lease->reader.attach(store_);
  return lease;
}

bool Engine::approximates() const {
  if (meta_.count <= most_searched_exactly) return false;
  return meta_.kind == Kind::lsh || kdtree::approximates(meta_);
}

std::vector<bool> Engine::screen(const Request& request, const std::optional<Effort>& effort,
                                 const ProgressCallback& progress) {
  std::optional<hashing::Planner>& planner = resources_->planner;
  if (!planner || !shares().has_marks || !request.has_radius() || !effort ||
      effort->probes != SIZE_MAX)
    return {};
  const hashing::Plan plan = planner->plan(*planner->book_for(effort->loss), request.radius);
  if (!hashing::can_screen(meta_, plan)) return {};
  return hashing::screen(store_, meta_, plan,
                         Workers(std::min(workers().count(), shares().contexts)), progress);
}

std::string Engine::item(storage::Row row) {
  if (meta_.kind == Kind::lsh) return store_.read(storage::Column::items, number_of(row));
  std::string item(storage::vacant_page);
  kdtree::locate(lease()->reader, row, [&](const storage::LeafPage& leaf, std::size_t place) {
    item = leaf.items[place];
  });
  return item;
}

void Engine::search(const Question& question, const Receiver& receive,
                    const ProgressCallback& progress) {
  if (question.partial) return search_partially(question, receive, progress);
  const std::size_t count = question.batch.queries.rows;
  const bool is_tree = meta_.kind == Kind::kdtree;
  const bool scans = !is_tree && (question.request.eligible(meta_) == 0 ||
                                  !(question.effort || hashing::has_whole_sketches(meta_)));
  if (question.request.matches != nullptr && !scans && !meta_.has_tables())
    question.request.matches->locate(meta_, lease()->reader);
  if (count == 1 && !scans) {
    const std::uint32_t only = 0;
    return scan_items(question, drive(question, {0, 0, {&only, 1}}, receive, progress), receive,
                      progress);
  }
  std::unique_lock lock(resources_->batch, std::defer_lock);
  const std::size_t part_size =
      is_tree ? kdtree::queries_within(lock.try_lock() ? shares().batch : mib / 8, meta_) : 32768;
  for (std::size_t first = 0; first < count; first += part_size) {
    const std::size_t size = std::min(part_size, count - first);
    Deferred deferred =
        scans ? Deferred(size) : search_in_parallel(question, first, size, receive, progress);
    if (scans) std::iota(deferred.begin(), deferred.end(), first);
    scan_items(question, deferred, receive, progress);
  }
}

void Engine::search_partially(const Question& question, const Receiver& receive,
                              const ProgressCallback& progress) {
  const std::uint32_t only = 0;
  if (drive(question, {0, 0, {&only, 1}}, receive, progress).empty()) return;
  Question whole{question.batch, question.request, {}, match(*question.where), question.shown};
  whole.request.matches = whole.matches.get();
  whole.request.partial = nullptr;
  whole.effort = effort_for(whole.request, 1 - question.effort->loss, 1);
  search(whole, receive, progress);
}

Engine::Deferred Engine::search_in_parallel(const Question& question, std::size_t first,
                                            std::size_t count, const Receiver& receive,
                                            const ProgressCallback& progress) {
  const bool is_tree = meta_.kind == Kind::kdtree;
  std::vector<std::uint32_t> order(count);
  std::iota(order.begin(), order.end(), 0);
  if (is_tree) kdtree::order_queries(meta_, question.batch.slice(first, count), workers(), order);
  // A task takes about a millisecond or less, unless there are many dimensions.
  const std::size_t most =
      is_tree ? std::clamp<std::size_t>(4096 / meta_.dimensions / meta_.dimensions, 16, 512) : 32;
  // Enough tasks for the threads to end together, unless that leaves their slots empty.
  const std::size_t share = count / workers().count();
  const std::size_t size =
      std::clamp<std::size_t>(std::max(share / 16, std::min(share, Shares::max_slots)), 1, most);
  Deferred deferred;
  std::mutex mutex;
  workers().run_ranges(
      count, size,
      [&](std::size_t begin, std::size_t end, std::size_t worker) {
        const Deferred more = drive(
            question, {worker, first, std::span(order).subspan(begin, end - begin)}, receive, {});
        if (more.empty()) return;
        const std::lock_guard lock(mutex);
        deferred.insert(deferred.end(), more.begin(), more.end());
      },
      [&](std::size_t begun) {
        report(progress, {"searching", first + begun, question.batch.queries.rows});
      });
  std::ranges::sort(deferred);
  return deferred;
}

Engine::Deferred Engine::drive(const Question& question, const Task& task, const Receiver& receive,
                               const ProgressCallback& progress) {
  if (meta_.has_tables()) return drive<hashing::Search>(question, task, receive, progress);
  if (meta_.kind == Kind::lsh) return drive<lsh::Search>(question, task, receive, progress);
  return drive<kdtree::Search>(question, task, receive, progress);
}

// The one search loop. A search that finds all its pages in memory runs through; others wait in
// slots, and one fetch serves them all.
template <class Search>
Engine::Deferred Engine::drive(const Question& question, const Task& task, const Receiver& receive,
                               const ProgressCallback& progress) {
  Deferred deferred;
  std::uint64_t distances = 0;
  Lease context = lease();
  // They go with the context only between calls, so an exception leaves none half done.
  auto kept = context->slots ? std::move(context->slots) : std::make_unique<Slots>(Slots{meta_});
  if (kept->meta.version != meta_.version) static_cast<storage::Tally&>(kept->meta) = meta_;
  auto& slots = kept->all;
  auto next = task.order.begin();
  const auto begin_next = [&](Slot& slot) {
    if (slot.query || next == task.order.end()) return slot.query.has_value();
    if (task.order.end() - next > 2)
      __builtin_prefetch(question.batch.queries.row(task.first + next[2]).data);
    slot.query = task.first + *next++;
    slot.collector.start(question.batch, *slot.query, question.request);
    std::get<Search>(slot.search).start(question.effort, slot.collector);
    return true;
  };
  const auto resume = [&](Slot& slot) {
    const storage::PageReader::Turn turn(context->reader);
    return slot.collector.is_deferred() || std::get<Search>(slot.search).resume(context->reader) ||
           slot.collector.is_settled();
  };

  for (std::size_t wave = 1;; ++wave) {
    bool waiting = false;
    for (std::size_t i = 0; i < shares().slots; ++i) {
      if (i >= slots.size() && next == task.order.end()) break;
      if (i == slots.size())
        slots.push_back(std::make_unique<Slot>(kept->meta, resources_->planner));
      Slot& slot = *slots[i];
      while (begin_next(slot) && resume(slot)) {
        distances += slot.collector.distances();
        const std::size_t query = *std::exchange(slot.query, std::nullopt);
        slot.collector.is_deferred() ? deferred.push_back(query)
                                     : receive(query, task.worker, slot.collector);
        slot.collector.release();
      }
      if (slot.query) slot.collector.report_growth();
      waiting |= slot.query.has_value();
    }
    if (!waiting) break;
    if (!question.partial || !question.partial->find_wanted(context->reader))
      context->reader.fetch();
    if (progress && wave % waves_per_report == 0) {
      context.reset();
      report(progress, {"searching", 0, 1});
      context = lease();
    }
  }
  context->slots = std::move(kept);
  resources_->means.counters->distances.fetch_add(distances, std::memory_order_relaxed);
  return deferred;
}

void Engine::scan_items(const Question& question, std::span<const std::size_t> queries,
                        const Receiver& receive, const ProgressCallback& progress) {
  std::unique_lock lock(resources_->batch, std::defer_lock);
  if (queries.size() > 1) lock.lock();
  while (!queries.empty()) {
    ExactScan scan(meta_, question, queries, shares().batch);
    const std::uint64_t rows_per_task = scan.rows_per_task();
    const std::uint64_t first_row =
        question.batch.only_later_rows ? number_of(question.batch.left_out[queries[0]]) : 0;
    const std::size_t tasks = (meta_.rows - first_row + rows_per_task - 1) / rows_per_task;
    workers().run(
        tasks,
        [&](std::size_t task, std::size_t /*worker*/) {
          const Lease turn = lease();
          const std::uint64_t row = first_row + task * rows_per_task;
          resources_->means.counters->distances +=
              scan.scan(turn->reader, row, std::min(row + rows_per_task, meta_.rows));
        },
        [&](std::size_t task) {
          report(progress, {"searching exactly", queries[scan.size() * task / tasks],
                            question.batch.queries.rows});
        });
    for (std::size_t i = 0; i < scan.size(); ++i) receive(queries[i], 0, scan.collector(i));
    queries = queries.subspan(scan.size());
  }
}

}  // namespace nearstone::query
