// Makes of records what the classic families store.
#pragma once

#include <span>

#include "lib/hashing/hasher.h"
#include "storage/packed.h"
#include "storage/spool.h"

namespace nearstone::write {

// A row's record is the size of its hashed set, or 0, and then its signature.
inline const char* signature_in(const char* record) {
  return record + sizeof(storage::DocumentSize);
}

// What one task makes of a run of records.
struct Signed {
  storage::Packer items;  // Of documents; a vector's record is its item.
  storage::Packer signatures;
};

// One thread's scratch.
class Signer {
 public:
  explicit Signer(const storage::Meta& meta)
      : meta_(&meta), maker_(meta.metric, meta.shingle), hasher_(meta) {}

  Signed sign(std::span<const storage::Record> records) {
    const std::size_t words = hashing::signature_words(*meta_);
    Signed all;
    all.signatures.reserve(records.size(), records.size() * (8 * words + 4));
    if (is_document(meta_->value_type)) {
      std::size_t bytes = 0;
      for (const storage::Record record : records) bytes += record.bytes().size();
      all.items.reserve(records.size(), 2 * bytes);
    }
    for (const storage::Record record : records) {
      Vector value = meta_->value_in(record.bytes());
      storage::DocumentSize size = 0;
      if (is_document(value.type)) {
        const storage::Bytes set = maker_.make(value);
        value = {set.data(), value.type, size = set.size()};
        all.items.add({storage::bytes_of(&size, 1), set, meta_->key_in(record.bytes())});
      }
      all.signatures.add(
          {storage::bytes_of(&size, 1), storage::bytes_of(hasher_.sign(value).data(), words)});
      maker_.release();
    }
    return all;
  }

 private:
  const storage::Meta* meta_;
  sets::SetMaker maker_;
  hashing::Hasher hasher_;
};

}  // namespace nearstone::write
