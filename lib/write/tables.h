// Writes the hash tables of a classic family.
#pragma once

#include "lib/write/load.h"

namespace nearstone::write {

// A row's record is the size of its hashed set, or 0, and then its signature.
inline const char* signature_in(const char* record) {
  return record + sizeof(storage::DocumentSize);
}

void write_tables(Load& load, storage::Spool& signatures);

}  // namespace nearstone::write
