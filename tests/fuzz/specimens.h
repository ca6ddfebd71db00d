// Small indexes of each kind and family, whose stored bytes serve as seeds.
#pragma once

#include "storage/meta.h"

namespace nearstone::fuzz {

struct Specimen {
  storage::Database database;  // Open for writing.
  storage::Meta meta;
};

// Each was built and then changed, in a folder within the current one.
std::vector<Specimen>& specimens();

}  // namespace nearstone::fuzz
