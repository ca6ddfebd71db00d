#include "lib/write/tables.h"

#include <deque>
#include <numeric>

#include "lib/hashing/hasher.h"
#include "lib/write/table_filler.h"
#include "storage/order.h"

namespace nearstone::write {
namespace {

using storage::Bytes;
using storage::Column;
using storage::DocumentSize;
using storage::Record;

// Counts, for each prefix of a minhash key, the pairs of entries that share one.
struct Crowds {
  void add(std::uint64_t key) {
    const std::uint64_t change = key ^ std::exchange(last, key);
    for (std::size_t i = 0; i < runs.size(); ++i) {
      runs[i] = change <= hashing::open_bits(i + 1) ? runs[i] + 1 : 0;
      pairs[i] += runs[i];
    }
  }

  std::uint64_t last = 0;
  std::array<std::uint64_t, storage::max_key_minima> runs{};  // Before the last key.
  std::array<std::uint64_t, storage::max_key_minima> pairs{};
};

// Writes a run of the tables into files of its own.
class Share {
 public:
  Share(Load& load, std::size_t shares, std::size_t first_table, std::uint32_t first_chained)
      : heads(load.database, Column::buckets, load.plan.table / shares,
              {.first_page = static_cast<std::uint32_t>(first_table * load.meta.tables.heads)}),
        chains(load.database, Column::chains, load.plan.table / shares,
               {.first_page = first_chained}),
        load_(&load),
        filler_(load.meta, heads, chains),
        crowds_(load.meta.family == Family::minhash ? std::optional(Crowds()) : std::nullopt) {}

  void write_from_memory(std::size_t table, std::span<const Record> signatures) {
    keys_.resize(signatures.size());
    order_.resize(signatures.size());
    for (std::size_t row = 0; row < keys_.size(); ++row)
      keys_[row] = hashing::key_of(load_->meta, signature_in(signatures[row].data()), table);
    storage::find_order(
        std::span(order_), [&](std::size_t row) { return keys_[row]; }, storage::sort_many,
        [&](std::size_t a, std::size_t b) {
          return std::pair(keys_[a], a) < std::pair(keys_[b], b);
        });
    // All have one size, so where each lies is known without a look at `signatures`.
    const std::size_t stride =
        signatures.empty() ? 0 : Record::frame_size(signatures[0].bytes().size());
    const auto signature_of = [&](std::size_t row) { return signatures[0].data() + row * stride; };
    const std::size_t sketch_bytes = 8 * load_->meta.tables.sketch_words;
    for (std::size_t i = 0; i < order_.size(); ++i) {
      const std::size_t ahead = order_[std::min(i + 16, order_.size() - 1)];
      storage::prefetch(signature_of(ahead), sizeof(DocumentSize) + sketch_bytes);
      __builtin_prefetch(&keys_[ahead]);
      add(keys_[order_[i]], order_[i], signature_of(order_[i]));
    }
    filler_.end_table();
  }

  void write_from_disk(std::size_t table, storage::Spool& signatures) {
    storage::Sorter entries(load_->database.path(), load_->plan.records * 3 / 4);
    const std::size_t bytes = sizeof(DocumentSize) + 8 * load_->meta.tables.sketch_words;
    std::uint32_t row = 0;
    const auto tick = [&] {
      if (++row % 65536 == 1) load_->report({"hashing", table, load_->meta.tables.count});
    };
    for (storage::Spool::Reader reader(signatures, load_->plan.pages);
         const auto record = reader.next(); tick()) {
      std::array<char, sizeof(std::uint64_t) + sizeof row> key;  // NOLINT(*-member-init)
      const storage::BigEndian digits(
          hashing::key_of(load_->meta, signature_in(record->data()), table));
      storage::copy_bytes(storage::BigEndian(row).bytes(),
                          storage::copy_bytes(digits.bytes(), key.data()));
      entries.add({key.data(), key.size()}, {record->data(), bytes});
    }
    entries.drain([&](Bytes key, Bytes record) {
      add(storage::from_big_endian<std::uint64_t>(key),
          storage::from_big_endian<std::uint32_t>(key.substr(sizeof(std::uint64_t))),
          record.data());
      tick();
    });
    filler_.end_table();
  }

  [[nodiscard]] double pairs_within(std::size_t prefix) const {
    return static_cast<double>(crowds_->pairs.at(prefix));
  }

  storage::TableWriter heads;
  storage::TableWriter chains;

 private:
  void add(std::uint64_t key, std::uint32_t row, const char* record) {
    filler_.add(key, row, storage::load<DocumentSize>(record), signature_in(record));
    if (crowds_) crowds_->add(key);
  }

  Load* load_;
  TableFiller filler_;
  std::optional<Crowds> crowds_;
  std::vector<std::uint64_t> keys_;
  std::vector<std::uint64_t> order_;
};

std::uint32_t count_chained(const storage::Meta& meta, std::size_t table,
                            std::span<const Record> signatures) {
  std::vector<std::uint32_t> entries(meta.tables.heads);
  for (const Record record : signatures)
    ++entries[head_of(meta.tables, 0, hashing::key_of(meta, signature_in(record.data()), table))];
  return std::transform_reduce(entries.begin(), entries.end(), std::size_t{0}, std::plus(),
                               chained_pages);
}

}  // namespace

void write_tables(Load& load, storage::Spool& signatures) {
  storage::Meta& meta = load.meta;
  const std::size_t tables = meta.tables.count;
  // Each thread that sorts in memory takes a key and a place for each row.
  const std::size_t held = signatures.bytes() + meta.count * sizeof(Record);
  const std::size_t threads =
      std::min({load.workers.count(), tables, meta.count / 4096 + 1,
                (load.plan.records - std::min(held, load.plan.records)) / (16 * meta.count + 1)});
  std::deque<Share> shares;
  if (threads == 0) {
    shares.emplace_back(load, 1, 0, 0);
    for (std::size_t table = 0; table < tables; ++table)
      shares[0].write_from_disk(table, signatures);
  } else {
    const std::vector<Record> records = signatures.load();
    const auto first_of = [&](std::size_t share) { return share * tables / threads; };
    std::vector<std::uint32_t> chained(first_of(threads - 1));
    load.workers.run(chained.size(), [&](std::size_t table, std::size_t /*worker*/) {
      chained[table] = count_chained(meta, table, records);
    });
    for (std::size_t share = 0; share < threads; ++share)
      shares.emplace_back(load, threads, first_of(share),
                          std::reduce(chained.begin(), chained.begin() + first_of(share)));
    load.workers.run(threads, [&](std::size_t share, std::size_t worker) {
      for (std::size_t table = first_of(share); table < first_of(share + 1); ++table) {
        if (worker == 0) load.report({"hashing", (table - first_of(share)) * threads, tables});
        shares[share].write_from_memory(table, records);
      }
      shares[share].heads.close();
      shares[share].chains.close();
    });
  }
  meta.tables.crowds.assign(meta.family == Family::minhash ? meta.tables.hashes : 0, 1);
  for (Share& share : shares) {
    load.finish_table(Column::buckets, share.heads);
    load.finish_table(Column::chains, share.chains);
    for (std::size_t i = 0; i < meta.tables.crowds.size(); ++i)
      meta.tables.crowds[i] += static_cast<float>(2 * share.pairs_within(i) /
                                                  static_cast<double>(meta.count * tables + 1));
  }
}

}  // namespace nearstone::write
