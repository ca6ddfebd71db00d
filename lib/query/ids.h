// Ids as the keys that storage/keys.h describes.
#pragma once

#include <string>

#include "nearstone/values.h"
#include "storage/keys.h"

namespace nearstone::query {

inline std::string key_of(const Id& id) {
  return std::string(id.type() == IdType::string ? id.text()
                                                 : storage::BigEndian(id.number()).bytes());
}

inline Id id_of(storage::Bytes key, IdType type) {
  if (type == IdType::string) return std::string(key);
  return storage::from_big_endian<std::uint64_t>(key);
}

}  // namespace nearstone::query
