#include "tests/fuzz/specimens.h"

#include "storage/folder.h"
#include "tests/stress/model.h"

namespace nearstone::fuzz {
namespace {

Specimen specimen_of(const stress::Space& space) {
  stress::Random random(1);
  stress::Changes changes;
  for (std::uint64_t key = 1; key <= 400; ++key)
    changes.push_back(
        stress::Change::addition(space.id(key), space.point(key % 2, random), random));
  const std::string folder = space.name + ".ns";
  stress::build(space, std::span(changes).subspan(10), folder);
  changes.resize(20);
  changes.push_back({space.id(400)});
  {
    Index index = Index::open(folder, {.writable = true, .sync = false});
    stress::commit(space, changes, index);
  }
  storage::Database database(storage::current_generation(folder),
                             {.access = storage::Access::write});
  return {database, storage::read_meta(database)};
}

}  // namespace

std::vector<Specimen>& specimens() {
  static std::vector<Specimen> all = [] {
    std::vector<Specimen> made;
    for (const stress::Space& space : stress::spaces()) {
      if (!space.is_wide()) made.push_back(specimen_of(space));
    }
    return made;
  }();
  return all;
}

}  // namespace nearstone::fuzz
