// The one call that the readers of all formats answer.
#pragma once

#include <memory>
#include <string>

#include "input/batch.h"
#include "input/byte_source.h"
#include "input/schema.h"

namespace nearstone::cli {

class Reader {
 public:
  virtual ~Reader() = default;
  // Fills a batch that has no rows or ids. Leaves it without rows at the end of the file.
  virtual void read(Batch& batch) = 0;
};

// Each keeps the references to the source and the schema.
std::unique_ptr<Reader> open_npy(ByteSource& source, Schema& schema);
std::unique_ptr<Reader> open_bin(ByteSource& source, Schema& schema, ValueType type);
std::unique_ptr<Reader> open_vecs(ByteSource& source, Schema& schema, ValueType type);
std::unique_ptr<Reader> open_table(ByteSource& source, Schema& schema);
std::unique_ptr<Reader> open_json_lines(ByteSource& source, Schema& schema);
std::unique_ptr<Reader> open_lines(ByteSource& source, Schema& schema);
// An id is `id_prefix` and a file's path within the folder.
std::unique_ptr<Reader> open_folder(const std::string& path, std::string id_prefix, Schema& schema);

}  // namespace nearstone::cli
