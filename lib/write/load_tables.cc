// The bulk load of a classic family.
#include "lib/hashing/design.h"
#include "lib/hashing/hasher.h"
#include "lib/lsh/space.h"
#include "lib/write/load.h"
#include "lib/write/tables.h"
#include "storage/packed.h"
#include "storage/pages.h"
#include "storage/table_pages.h"

namespace nearstone::write {
namespace {

using storage::Bytes;
using storage::Column;

using storage::Record;
using storage::Spool;

constexpr std::size_t bytes_per_task = 32 * storage::kib;

// Of records that lie one after another.
std::size_t bytes_in(std::span<const Record> records) {
  return records.back().bytes().end() - records.front().data();
}

class RefinementWriter {
 public:
  explicit RefinementWriter(Load& load)
      : load_(&load), table_(load.database, Column::refinements, load.plan.table) {}

  void add(const char* signature) {
    const storage::Tables& tables = load_->meta.tables;
    const char* refinement = signature + 8 * tables.sketch_words;
    entries_.insert(entries_.end(), refinement, refinement + 8 * tables.refinement_words);
    if (entries_.size() == storage::refined_bytes(tables)) write_page();
  }
  void finish() {
    write_page();
    load_->finish_table(Column::refinements, table_);
  }

 private:
  void write_page() {
    if (entries_.empty()) return;
    entries_.resize(storage::refined_bytes(load_->meta.tables));
    table_.append(storage::encode(storage::RefinementPage{entries_}));
    entries_.clear();
  }

  Load* load_;
  storage::TableWriter table_;
  std::vector<std::uint8_t> entries_;
};

std::vector<std::span<const Record>> split_into_tasks(std::span<const Record> records) {
  std::vector<std::span<const Record>> tasks;
  for (std::size_t end = 0, bytes = 0; !records.empty();) {
    bytes += records[end++].bytes().size() + 128;
    if (bytes < bytes_per_task && end < records.size()) continue;
    tasks.push_back(records.first(end));
    records = records.subspan(end);
    end = bytes = 0;
  }
  return tasks;
}

// Rows keep the order of the input. Returns their signatures.
Spool write_items(Load& load, Spool records) {
  const storage::Meta& meta = load.meta;
  const bool of_documents = is_document(meta.value_type);
  storage::TableWriter items(load.database, Column::items, load.plan.table,
                             {.is_uneven = of_documents});
  storage::TableWriter originals(load.database, Column::originals, load.plan.table,
                                 {.is_uneven = of_documents});
  RefinementWriter refinements(load);
  Spool signatures(load.database.path(), load.plan.signatures);
  std::vector<Signer> signers(load.workers.count(), Signer(meta));
  const std::size_t growth =
      of_documents ? sets::SetMaker::memory_per_byte(meta.value_type, meta.shingle) : 1;
  if (records.largest() * growth > load.plan.sorter) records.spill();

  Spool::Reader reader(records, 8 * load.plan.pages);
  for (std::span<const Record> block; !(block = reader.next_block()).empty();) {
    const auto tasks = split_into_tasks(block);
    const auto write_values = [&](std::size_t task, Signed& made) {
      for (std::size_t i = 0; i < tasks[task].size(); ++i) {
        const Bytes item = of_documents ? made.items.view()[i] : tasks[task][i].bytes();
        load.add_id(item, items.append(item));
      }
    };
    const auto write_others = [&](std::size_t task, Signed& made) {
      for (std::size_t i = 0; i < tasks[task].size(); ++i) {
        signatures.append(made.signatures.view()[i]);
        refinements.add(signature_in(made.signatures.view()[i].data()));
        if (of_documents) originals.append(storage::document_in(tasks[task][i].bytes()));
      }
    };
    load.write_cells<Signed>(
        tasks.size(),
        [&](std::size_t task) {
          return CellSize{tasks[task].size(),
                          bytes_in(tasks[task]) * (growth + 7) / 8 + 256 * tasks[task].size()};
        },
        [&](std::size_t task, storage::Row /*first*/, std::size_t worker) {
          return signers[worker].sign(tasks[task]);
        },
        {write_values, write_others});
  }
  load.finish({[&] { load.finish_table(Column::items, items); },
               [&] {
                 originals.finish();
                 refinements.finish();
               }});
  return signatures;
}

}  // namespace

void load_tables(Load& load, Spool items) {
  storage::Meta& meta = load.meta;
  const storage::Tables given = meta.tables;
  Random random(meta.seed);
  if (is_dense(meta.value_type)) {
    Spool values = items.sample(lsh::space_sample_size(meta), random);
    const std::vector<Record> sample = values.load();
    lsh::train_space(meta, sample);  // For exact searches, and the centre of hyperplanes.
    hashing::draw_functions(meta, sample);
  } else {
    hashing::draw_functions(meta, {});
  }
  Spool signatures = write_items(load, std::move(items));
  Spool drawn = signatures.sample(hashing::signature_sample_size, random);
  std::vector<const char*> sample;
  for (const Record record : drawn.load()) sample.push_back(signature_in(record.data()));
  hashing::fit_tables(meta, given, sample);
  write_tables(load, signatures);
}

}  // namespace nearstone::write
