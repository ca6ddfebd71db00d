// Changes the attributes of rows, and their postings with them.
#pragma once

#include <map>
#include <vector>

#include "lib/attributes/reading.h"
#include "lib/update/edit.h"
#include "storage/posting_pages.h"

namespace nearstone::update {

class AttributeEditor {
 public:
  explicit AttributeEditor(Edit& edit)
      : edit_(&edit), reader_(edit.engine.database(), *edit.engine.meta().schema) {}

  // As it was before the edit. Valid until the next call.
  storage::Bytes record_of(storage::Row row) { return reader_.at(row); }
  // An empty record stands for none.
  void change(storage::Row row, storage::Bytes key, storage::Bytes old_record,
              storage::Bytes record);
  // Returns whether anything has changed.
  bool finish(const std::shared_ptr<const storage::Schema>& schema);

 private:
  void post(storage::FieldNumber field, attributes::Cell cell, storage::Row row, bool is_added);

  Edit* edit_;
  attributes::RecordReader reader_;
  // By field and chunk.
  std::map<std::pair<storage::FieldNumber, std::uint32_t>, std::vector<storage::Posting>> postings_;
};

}  // namespace nearstone::update
