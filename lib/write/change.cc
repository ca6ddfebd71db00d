#include "lib/write/change.h"

#include <fmt/format.h>

#include "lib/attributes/encoder.h"
#include "lib/query/ids.h"

namespace nearstone::write {

void throw_absent(const Id& updated) {
  throw Error(Errc::not_found,
              fmt::format("cannot update {:?}: the index has no item with this id; add it first",
                          updated.to_string()));
}

void Fate::take(const Change& change, IdType id_type, WriteSummary& summary) {
  if (change.kind != Change::Kind::update) {
    const bool adds = change.kind == Change::Kind::add;
    if (is_there || adds) ++(!adds ? summary.removed : is_there ? summary.replaced : summary.added);
    is_there = adds;
    attributes = change.attributes;
    return;
  }
  if (!is_there) throw_absent(query::id_of(change.key, id_type));
  try {
    attributes = attributes::updated(attributes, change.attributes);
    attributes::check_size(attributes);
  } catch (const Error& error) {
    throw Error(error.code(),
                fmt::format("cannot update {:?}: {}", query::id_of(change.key, id_type).to_string(),
                            error.cause()));
  }
  ++summary.updated;
}

}  // namespace nearstone::write
