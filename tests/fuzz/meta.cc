// The records outside the paged columns are read, or refused as damage. The input is a byte for the
// number of a record of some specimen, and what takes its place.

#include "storage/damage.h"
#include "storage/id_table.h"
#include "storage/journal.h"
#include "tests/fuzz/specimens.h"
#include "tests/fuzz/target.h"

namespace nearstone::fuzz {
namespace {

using namespace storage;

struct Record {
  Specimen* specimen;
  Write original;
};

const std::vector<Record>& stored_records() {
  static const std::vector<Record> all = [] {
    std::vector<Record> found;
    for (Specimen& specimen : specimens()) {
      for (const Column column : {Column::meta, Column::ids, Column::new_ids, Column::attributes}) {
        specimen.database.scan(column, {}, [&](Bytes key, Bytes value) {
          found.push_back({&specimen, {column, std::string(key), std::string(value)}});
          return column == Column::meta || (column == Column::ids && key.empty());
        });
      }
    }
    require(found.size() <= 256);
    return found;
  }();
  return all;
}

void read(const Record& record) {
  const auto& [database, sound] = *record.specimen;
  const std::string& key = record.original.key;
  if (record.original.column == Column::attributes) {
    (void)schema_records(*read_spare_schema(database));
  } else if (key.empty()) {
    (void)spare_settings(read_spare_settings(database));
  } else if (record.original.column != Column::meta) {
    (void)find_row(database, key);
  } else if (key.starts_with("journal")) {
    for (const PageChange& change :
         read_journal(database, {}, sound).value_or(std::vector<PageChange>()))
      require(index_of(change.column) < paged_columns.size());
  } else if (key == "calibration") {
    (void)calibration_record(read_calibration(database));
  } else {
    const Meta index = read_meta(database);
    require(index.count <= index.rows && index.dimensions <= max_dimensions);
    (void)index_record(index);
    (void)tally_record(index);
    (void)schema_records(*index.schema);
    for (const auto& chunks : index.directory->pages) {
      for (const std::uint32_t page : chunks)
        require(page == nowhere || page < index.size(Column::postings).pages);
    }
  }
}

void run(Bytes input) {
  const Record& record = stored_records()[take_byte(input) % stored_records().size()];
  Database& database = record.specimen->database;
  const Write changed{record.original.column, record.original.key, std::string(input)};
  database.write({&changed, 1}, Durability::flushed);
  const auto fault = damage_in([&] { read(record); });
  require(!fault || input != record.original.value);
  database.write({&record.original, 1}, Durability::flushed);
}

Seeds seeds() {
  Seeds all;
  for (const Record& record : stored_records())
    all.push_back(static_cast<char>(all.size()) + record.original.value);
  return all;
}

}  // namespace

constexpr Target meta{"meta", seeds, run};

}  // namespace nearstone::fuzz
