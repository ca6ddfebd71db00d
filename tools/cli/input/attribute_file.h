// Reads the attributes that accompany, row by row, files that hold only values.
#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>

#include "input/reader.h"

namespace nearstone::cli {

class AttributeFile {
 public:
  // Opens the file that the schema's options name.
  explicit AttributeFile(Schema& schema);

  // The most rows that the next batch may have, so that its attributes fit the memory. At least 1.
  std::size_t rows_ready();
  // If the file has ids, they are given to a batch that has none, and must equal those of any
  // other.
  void attach(Batch& batch);
  // Fails if rows are left.
  void finish();

 private:
  bool is_table_;
  ByteSource source_;
  std::unique_ptr<Reader> reader_;
  Batch rows_;
  std::size_t next_ = 0;  // In rows_.
  std::uint64_t attached_ = 0;
};

}  // namespace nearstone::cli
