#include "storage/meta.h"

#include <fmt/core.h>
#include <meta_generated.h>

#include "storage/flat.h"

namespace nearstone::storage {
namespace {

constexpr Bytes meta_key = "index";
constexpr Bytes tally_key = "tally";
constexpr Bytes schema_key = "schema";
constexpr Bytes directory_key = "directory";
constexpr Bytes calibration_key = "calibration";
constexpr Bytes queries_key = "queries";

template <class Record>
std::string pack(const Record& record) {
  flatbuffers::FlatBufferBuilder builder;
  return finish(builder, Record::TableType::Pack(builder, &record));
}

bool is_aligned(const stored::Meta& table) {
  return are_aligned(table.origin(),
                     table.tables() != nullptr ? table.tables()->centre() : nullptr);
}
bool is_aligned(const stored::Tally& table) { return are_aligned(table.columns()); }
bool is_aligned(const auto& /*table*/) { return true; }

template <class Record>
Record unpack(const Database& database, Bytes key, Column column = Column::meta) {
  const std::string bytes = database.get(column, key).value_or("");
  using Table = typename Record::TableType;
  if (!verifies<Table>(bytes) || !is_aligned(*flatbuffers::GetRoot<Table>(bytes.data()))) {
    database.throw_damaged(fmt::format("the record \"{}\" is missing or malformed", key));
  }
  Record record;
  flatbuffers::GetRoot<Table>(bytes.data())->UnPackTo(&record);
  return record;
}

template <class Enum>
bool is_within(Enum value, Enum last) {
  return value >= Enum{1} && value <= last;
}

bool has_sound_space(const Meta& meta) {
  return meta.dimensions <= meta.padded_dimensions && meta.padded_dimensions <= max_dimensions &&
         meta.padded_dimensions % 32 == 0 && meta.rotation.size() % meta.padded_dimensions == 0 &&
         meta.origin.size() == meta.dimensions;
}

bool has_sound_tables(const Meta& meta) {
  const Tables& tables = meta.tables;
  const std::size_t hashes = tables.functions();
  const auto has_functions = [&] {
    switch (meta.family) {
      case Family::hyperplane:
        return is_dense(meta.value_type) && tables.centre.size() == meta.dimensions &&
               tables.signs.size() / hyperplane_rounds >= round_up(hashes, meta.padded_dimensions);
      case Family::pstable:
        return is_dense(meta.value_type) && tables.planes->size() / (meta.dimensions + 1) >= hashes;
      case Family::bits:
        return meta.value_type == ValueType::bits && tables.numbers.size() + 63 >= hashes &&
               std::ranges::all_of(tables.numbers, [&](auto d) { return d < meta.dimensions; });
      default:
        return tables.hashes <= max_key_minima && tables.crowds.size() == tables.hashes &&
               tables.numbers.size() >= hashes && tables.numbers.size() % 128 == 0;
    }
  };
  return is_within(tables.count, max_tables) && is_within(tables.hashes, max_key_bits) &&
         is_within(tables.sketch_words, max_sketch_words) &&
         tables.refinement_words <= (is_dense(meta.value_type) ? max_refinement_words : 0) &&
         tables.heads * tables.count == meta.size(Column::buckets).pages && has_functions();
}

bool has_sound_settings(const Meta& meta) {
  const bool compares_sets = meta.metric >= Metric::jaccard;
  const auto fits_type = [&] {
    if (is_document(meta.value_type)) return meta.dimensions == 0 && compares_sets;
    const bool compares_bits = meta.metric == Metric::hamming || meta.metric == Metric::jaccard;
    return is_within(meta.dimensions, max_dimensions) &&
           compares_bits == (meta.value_type == ValueType::bits) &&
           (meta.metric != Metric::haversine || meta.dimensions == 2);
  };
  const auto fits_kind = [&] {
    if (meta.kind == Kind::kdtree) {
      return meta.dimensions <= max_kdtree_dimensions && meta.metric != Metric::dot &&
             meta.metric < Metric::hamming;
    }
    return compares_sets == (meta.family == Family::minhash) &&
           (meta.has_tables() || is_dense(meta.value_type));
  };
  return is_within(meta.kind, Kind::kdtree) && is_within(meta.family, Family::minhash) &&
         is_within(meta.split_rule, SplitRule::direction) &&
         is_within(meta.metric, Metric::weighted_jaccard) &&
         is_within(meta.value_type, ValueType::text) && is_within(meta.id_type, IdType::string) &&
         is_within(meta.shingle.unit, Shingle::Unit::chars) &&
         is_within(meta.shingle.length, Shingle::max_length) && fits_type() && fits_kind();
}

// Between the stored record and ours, either way.
template <class From, class To>
void copy_tables(From from, To& to) {
  to.count = from.count;
  to.hashes = from.hashes;
  to.sketch_words = from.sketch_words;
  to.refinement_words = from.refinement_words;
  to.heads = from.heads;

  to.common_limit = from.common_limit;
  to.crowds = std::move(from.crowds);
  to.signs = std::move(from.signs);
  to.centre = std::move(from.centre);

  to.bin_width = from.bin_width;
  to.numbers = std::move(from.numbers);
}

template <class From, class To>
void copy_given(const From& from, To& to) {
  to.value_type = from.value_type;
  to.id_type = from.id_type;
  to.tables = from.tables;
  to.hashes = from.hashes;
  to.bin_width = from.bin_width;
}

template <class From, class To>
void copy_counts(const From& from, To& to) {
  to.version = from.version;
  to.count = from.count;
  to.rows = from.rows;
  to.longest_id = from.longest_id;
  to.root = from.root;
  to.depth = from.depth;
  to.journal_entries = from.journal_entries;
  to.trained_count = from.trained_count;
  to.changes_since_training = from.changes_since_training;
  to.calibrated_count = from.calibrated_count;
  to.changes_since_calibration = from.changes_since_calibration;
}

Meta unpack_settings(const Database& database, Bytes key, Column column) {
  auto record = unpack<stored::MetaT>(database, key, column);
  Meta meta;
  meta.kind = Kind{record.kind};
  meta.family = Family{record.family};
  meta.split_rule = SplitRule{record.split_rule};
  meta.metric = Metric{record.metric};
  meta.value_type = ValueType{record.value_type};
  meta.id_type = IdType{record.id_type};
  meta.dimensions = record.dimensions;
  meta.p = record.p;
  meta.seed = record.seed;
  meta.mapping = std::move(record.mapping);
  meta.origin = std::move(record.origin);
  meta.scale = record.scale;
  meta.padded_dimensions = record.padded_dimensions;
  meta.rotation = std::move(record.rotation);
  meta.shingle = {Shingle::Unit{record.shingle_unit}, record.shingle_length};
  if (!record.tables || !record.given || !has_sound_settings(meta))
    database.throw_damaged("its settings contradict each other");
  meta.tables.planes = std::make_shared<std::vector<float>>(std::move(record.tables->planes));
  copy_tables(std::move(*record.tables), meta.tables);
  copy_given(*record.given, meta.given);
  return meta;
}

void unpack_tally(const Database& database, Tally& tally) {
  const auto record = unpack<stored::TallyT>(database, tally_key);
  if (record.columns.size() != tally.columns.size() || record.count > record.rows ||
      record.vacancies.size() != tally.vacancies.size() || record.rows > nowhere) {
    database.throw_damaged("its counts contradict each other");
  }
  copy_counts(record, tally);
  if (record.has_highest_id) tally.highest_id = record.highest_id;
  std::ranges::copy(record.vacancies, tally.vacancies.begin());
  std::ranges::transform(record.columns, tally.columns.begin(), [](const auto& column) {
    return ColumnSize{column.pages(), column.bytes(), column.largest()};
  });
}

std::shared_ptr<const Schema> unpack_schema(const Database& database, Bytes key, Column column) {
  const auto record = unpack<stored::SchemaT>(database, key, column);
  auto schema = std::make_shared<Schema>();
  for (const auto& field : record.fields) {
    if (!is_within(field->name.size(), max_attribute_name_bytes) || schema->find(field->name) ||
        AttributeType{field->type} > AttributeType::list || schema->fields.size() == max_attributes)
      database.throw_damaged("the list of its attributes is malformed");
    schema->add({std::move(field->name), AttributeType{field->type}, field->largest});
  }
  return schema;
}

std::shared_ptr<const Directory> unpack_directory(const Database& database, const Meta& meta) {
  const auto record = unpack<stored::DirectoryT>(database, directory_key);
  auto directory = std::make_shared<Directory>();
  for (const auto& field : record.fields) {
    for (const std::uint32_t page : field->pages) {
      if (page != nowhere && page >= meta.size(Column::postings).pages)
        database.throw_damaged("it names postings that it does not have");
    }
    directory->pages.push_back(std::move(field->pages));
  }
  return directory;
}

}  // namespace

Write index_record(const Meta& meta) {
  stored::MetaT record;
  record.kind = static_cast<std::uint8_t>(meta.kind);
  record.family = static_cast<std::uint8_t>(meta.family);
  record.split_rule = static_cast<std::uint8_t>(meta.split_rule);
  record.metric = static_cast<std::uint8_t>(meta.metric);
  record.value_type = static_cast<std::uint8_t>(meta.value_type);
  record.id_type = static_cast<std::uint8_t>(meta.id_type);
  record.dimensions = meta.dimensions;
  record.p = meta.p;
  record.seed = meta.seed;
  record.mapping = meta.mapping;
  record.origin = meta.origin;
  record.scale = meta.scale;
  record.padded_dimensions = meta.padded_dimensions;
  record.rotation = meta.rotation;
  record.shingle_unit = static_cast<std::uint8_t>(meta.shingle.unit);
  record.shingle_length = meta.shingle.length;
  record.tables = std::make_unique<stored::TablesT>();
  copy_tables(meta.tables, *record.tables);
  if (meta.tables.planes) record.tables->planes = *meta.tables.planes;
  record.given = std::make_unique<stored::GivenT>();
  copy_given(meta.given, *record.given);
  return {Column::meta, std::string(meta_key), pack(record)};
}

Write tally_record(const Tally& tally) {
  stored::TallyT record;
  copy_counts(tally, record);
  record.has_highest_id = tally.highest_id.has_value();
  record.highest_id = tally.highest_id.value_or(0);
  record.vacancies.assign(tally.vacancies.begin(), tally.vacancies.end());
  record.columns.reserve(tally.columns.size());
  for (const ColumnSize& size : tally.columns)
    record.columns.emplace_back(size.pages, size.bytes, size.largest);
  return {Column::meta, std::string(tally_key), pack(record)};
}

std::array<Write, 2> schema_records(const Schema& schema) {
  stored::SchemaT record;
  for (const Field& field : schema.fields) {
    auto& entry = *record.fields.emplace_back(std::make_unique<stored::FieldT>());
    entry.name = field.name;
    entry.type = static_cast<std::uint8_t>(field.type);
    entry.largest = field.largest;
  }
  const std::string bytes = pack(record);
  return {{{Column::meta, std::string(schema_key), bytes}, {Column::attributes, {}, bytes}}};
}

Write directory_record(const Directory& directory) {
  stored::DirectoryT record;
  for (const std::vector<std::uint32_t>& pages : directory.pages)
    record.fields.emplace_back(std::make_unique<stored::FieldPagesT>())->pages = pages;
  return {Column::meta, std::string(directory_key), pack(record)};
}

Write calibration_record(const Calibration& calibration) {
  stored::CalibrationT table;
  for (const CalibratedEffort& effort : calibration) {
    auto& entry = *table.efforts.emplace_back(std::make_unique<stored::EffortT>());
    entry.k = effort.k;
    entry.recall = effort.recall;
    entry.margin = effort.margin;
    entry.deviations = effort.deviations;
    entry.ratio = effort.ratio;
  }
  return {Column::meta, std::string(calibration_key), pack(table)};
}

Write queries_record(Bytes queries) {
  return {Column::meta, std::string(queries_key), std::string(queries)};
}

std::string spare_settings(Meta meta) {
  meta.origin = meta.tables.centre = {};
  meta.rotation = meta.tables.signs = {};
  meta.tables.numbers = {};
  meta.tables.planes = nullptr;
  return index_record(meta).value;
}

Meta read_meta(const Database& database) {
  Meta meta = unpack_settings(database, meta_key, Column::meta);
  unpack_tally(database, meta);
  meta.schema = unpack_schema(database, schema_key, Column::meta);
  meta.directory = unpack_directory(database, meta);
  if (meta.kind == Kind::lsh && ((is_dense(meta.value_type) && !has_sound_space(meta)) ||
                                 (meta.has_tables() && !has_sound_tables(meta)))) {
    database.throw_damaged("its settings contradict each other");
  }
  return meta;
}

Meta read_spare_settings(const Database& database) {
  return unpack_settings(database, {}, Column::ids);
}

// An index that never had an attribute has none.
std::shared_ptr<const Schema> read_spare_schema(const Database& database) {
  if (!database.get(Column::attributes, {})) return std::make_shared<Schema>();
  return unpack_schema(database, {}, Column::attributes);
}

std::string read_queries(const Database& database) {
  return database.get(Column::meta, queries_key).value_or("");
}

Calibration read_calibration(const Database& database) {
  Calibration calibration;
  const auto table = unpack<stored::CalibrationT>(database, calibration_key);
  for (const auto& entry : table.efforts) {
    calibration.push_back(
        {entry->k, entry->recall, entry->margin, entry->deviations, entry->ratio});
  }
  return calibration;
}

}  // namespace nearstone::storage
