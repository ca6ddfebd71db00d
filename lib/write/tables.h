// Writes the hash tables of a classic family.
#pragma once

#include "lib/write/load.h"
#include "lib/write/signer.h"

namespace nearstone::write {

void write_tables(Load& load, storage::Spool& signatures);

}  // namespace nearstone::write
