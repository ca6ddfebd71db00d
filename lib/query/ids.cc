#include "lib/query/ids.h"

#include <ostream>

namespace nearstone {

std::ostream& operator<<(std::ostream& out, const Id& id) { return out << id.to_string(); }

std::string query::key_of(const Id& id) {
  return std::string(id.type() == IdType::string ? id.text()
                                                 : storage::BigEndian(id.number()).bytes());
}

}  // namespace nearstone
