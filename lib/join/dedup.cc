// Whether an item is kept depends on all that have lower ids, but searching by id would jump all
// over the index on one thread. So the searches go by row, on all threads, and note each item's
// neighbours; the notes are then sorted by id and decided. A search gives up once it has found a
// crowd. Only if such an item is then kept is it searched in full, which drops the whole crowd.
#include "lib/join/dedup.h"

#include <mutex>

#include "lib/query/ids.h"
#include "lib/query/stored_queries.h"
#include "storage/file.h"
#include "storage/sorter.h"

namespace nearstone::join {
namespace {

using storage::Bytes;
using storage::Row;

constexpr std::size_t crowd = 16;

// Puts the duplicates in the order of their ids.
class Report {
 public:
  explicit Report(const Join& join)
      : join_(&join), sorter_(storage::temporary_folder(), join.left.shares().answers / 4) {}

  void add(Bytes key, Bytes kept, double distance) {
    value_ = storage::bytes_of(&distance, 1);
    sorter_.add(key, value_ += kept);
  }

  void hand_on(const DuplicatesCallback& receive) {
    std::vector<Duplicate> part;
    sorter_.drain([&](Bytes key, Bytes value) {
      part.push_back({query::id_of(key, join_->left.meta().id_type),
                      query::id_of(value.substr(sizeof(double)), join_->right.meta().id_type),
                      storage::load<double>(value.data())});
      if (part.size() == 1024) receive(std::exchange(part, {}));
    });
    if (!part.empty()) receive(part);
  }

 private:
  const Join* join_;
  storage::Sorter sorter_;
  std::string value_;
};

// Under the key of an item, followed by the key of the neighbour. A crowded item has one note, in
// which the neighbour is itself.
struct Note {
  Row row;
  Row neighbour;
  double distance;
};

void take_notes(const Join& join, storage::Sorter& notes) {
  query::Request request = join.question.request;
  request.enough = crowd;
  std::mutex mutex;
  std::string value;
  const std::vector<bool> marks = join.left.screen(request, join.question.effort, join.progress);
  query::for_each_block(join.left, marks, join.left_matches.get(),
                        [&](query::StoredQueries& block) {
                          const auto add_notes = [&](std::size_t query, std::size_t /*worker*/,
                                                     query::Collector& collector) {
                            const auto add = [&](Row neighbour, double distance, Bytes key) {
                              const Note note{block.row(query), neighbour, distance};
                              const std::lock_guard lock(mutex);
                              value = storage::bytes_of(&note, 1);
                              notes.add(block.key(query), value += key);
                            };
                            if (collector.is_settled()) return add(block.row(query), 0, {});
                            for (const query::Neighbour& hit : collector.sorted()) {
                              const std::string key = collector.key_of(hit);
                              if (key > block.key(query)) add(hit.row, hit.distance, key);
                            }
                          };

                          join.left.search({block.batch(), request, join.question.effort},
                                           add_notes, progress_of(join, block));
                        });
}

}  // namespace

void find_duplicates(const Join& join, const DuplicatesCallback& receive) {
  query::Engine& engine = join.left;
  engine.shares().require_marks(engine.meta(), "dedup");
  storage::Sorter notes(storage::temporary_folder(), engine.shares().answers / 4);
  take_notes(join, notes);

  Report report(join);
  std::vector<bool> dropped(engine.meta().rows);
  const auto drop = [&](Row row, Bytes key, Bytes kept, double distance) {
    if (dropped[number_of(row)]) return;
    dropped[number_of(row)] = true;
    report.add(key, kept, distance);
  };
  const auto drop_crowd = [&](Row row, Bytes kept) {
    const query::OnGrowth drop_hits = [&](query::Collector& collector, std::size_t /*gained*/) {
      for (const query::Neighbour& hit : collector.sorted()) {
        const std::string key = collector.key_of(hit);
        if (key > kept) drop(hit.row, key, kept, hit.distance);
      }
      collector.clear();
    };
    query::StoredQueries one(engine.meta());
    one.add(row, engine.item(row));
    query::Question question{one.batch(), join.question.request, join.question.effort};
    question.request.on_growth = &drop_hits;
    engine.search(question,
                  [&](std::size_t /*query*/, std::size_t /*worker*/, query::Collector& collector) {
                    drop_hits(collector, 0);
                  },
                  {});
  };
  std::uint64_t done = 0;
  notes.drain([&](Bytes key, Bytes value) {
    const auto note = storage::load<Note>(value.data());
    const bool is_crowded = note.neighbour == note.row;
    if (++done % 4096 == 0 || is_crowded) query::report(join.progress, {"deciding", done, 0});
    if (dropped[number_of(note.row)]) return;
    is_crowded ? drop_crowd(note.row, key)
               : drop(note.neighbour, value.substr(sizeof note), key, note.distance);
  });
  report.hand_on(receive);
}

void find_duplicates_against(Join join, const DuplicatesCallback& receive) {
  join.question.request.k = 1;
  Report report(join);
  find_pairs(join, false, [&](std::span<const Pair> part) {
    for (const Pair& pair : part)
      report.add(query::key_of(pair.left), query::key_of(pair.right), pair.distance);
  });
  report.hand_on(receive);
}

}  // namespace nearstone::join
