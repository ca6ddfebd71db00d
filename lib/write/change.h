// One change of a batch, and what the changes of one id come to.
#pragma once

#include <string>

#include "nearstone/write_batch.h"
#include "storage/spool.h"

namespace nearstone::write {

struct Change {
  enum class Kind : std::uint8_t { add, update, remove };

  Kind kind;
  storage::Bytes key;
  storage::Bytes attributes{};  // Their record.
  // Of an add: as the "items" column holds it, but a document is still as given.
  storage::Record record{};
};

[[noreturn]] void throw_absent(const Id& updated);

struct Fate {
  // Makes the next change, and counts it. Throws if that updates an item that is not there.
  void take(const Change& change, IdType id_type, WriteSummary& summary);

  bool is_there = false;
  std::string attributes;
};

}  // namespace nearstone::write
