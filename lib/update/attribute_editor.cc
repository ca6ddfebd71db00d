#include "lib/update/attribute_editor.h"

#include "lib/attributes/keys.h"

namespace nearstone::update {

using storage::Bytes;
using storage::Column;
using storage::Write;

void AttributeEditor::post(storage::FieldNumber field, attributes::Cell cell, storage::Row row,
                           bool is_added) {
  std::vector<storage::Posting>& list = postings_[{field, number_of(row) / storage::chunk_rows}];
  const std::size_t before = list.size();
  attributes::add_postings(cell, number_of(row), is_added, list);
  edit_->transaction.count((list.size() - before) * sizeof(storage::Posting) / 4);
}

void AttributeEditor::change(storage::Row row, Bytes key, Bytes old_record, Bytes record) {
  if (record == old_record) return;
  edit_->transaction.write({Column::attributes,
                            std::string(storage::BigEndian(number_of(row)).bytes()),
                            attributes::with_owner(record, key),
                            record.empty() ? Write::Kind::erase : Write::Kind::put});
  for (const bool is_added : {false, true}) {
    attributes::for_each_field(is_added ? record : old_record,
                               [&](storage::FieldNumber field, attributes::Cell cell) {
                                 post(field, cell, row, is_added);
                               });
  }
}

bool AttributeEditor::finish(const std::shared_ptr<const storage::Schema>& schema) {
  storage::Transaction& transaction = edit_->transaction;
  storage::Meta& meta = edit_->meta;
  const bool is_wider = std::exchange(meta.schema, schema) != schema;
  if (is_wider) {
    for (Write& record : schema_records(*schema)) transaction.write(std::move(record));
  }

  std::optional<storage::Directory> grown;
  for (auto& [place, changes] : postings_) {
    attributes::settle(changes);
    if (changes.empty()) continue;
    const std::uint32_t number = meta.directory->page_of(place.first, place.second);
    const std::string old = number == storage::nowhere ? std::string(storage::vacant_page)
                                                       : transaction.read(Column::postings, number);
    std::optional<std::string> page = storage::edit_postings(old, changes);
    if (!page) edit_->engine.database().throw_damaged("the attributes and their postings disagree");
    if (number != storage::nowhere) {
      transaction.edit(Column::postings, number, old, std::move(*page));
      continue;
    }
    if (!grown) grown = *meta.directory;
    const std::uint32_t next = meta.size(Column::postings).pages;
    grown->set(place.first, place.second, next);
    transaction.put(Column::postings, next, std::move(*page));
  }
  if (grown) {
    transaction.write(directory_record(*grown));
    meta.directory = std::make_shared<storage::Directory>(std::move(*grown));
  }
  return is_wider || !postings_.empty();
}

}  // namespace nearstone::update
