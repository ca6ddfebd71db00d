// Reads .fvecs and .bvecs: each row is its length, as a little-endian uint32, and then its values.
#include "input/reader.h"

namespace nearstone::cli {
namespace {

class VecsReader : public Reader {
 public:
  VecsReader(ByteSource& source, Schema& schema, ValueType type)
      : source_(source), schema_(schema), type_(type) {}

  void read(Batch& batch) override {
    batch.type = type_;
    std::size_t filled = 0;
    while (batch.rows() < batch.most_rows) {
      const Place place{.file = source_.name(), .row = next_row_};
      std::uint32_t length = 0;
      const std::size_t count = source_.read(&length, sizeof length);
      if (count == 0) break;
      if (count < sizeof length) place.fail("the file is cut off");
      schema_.require_length(length, place);
      const std::size_t row_bytes = length * size_of(type_);
      batch.packed.resize(batch_bytes);
      if (source_.read(&batch.packed[filled], row_bytes) < row_bytes) {
        place.fail("the file is cut off");
      }
      filled += row_bytes;
      batch.positions.push_back(next_row_++);
      if (filled + row_bytes > batch_bytes) break;
    }
  }

 private:
  ByteSource& source_;
  Schema& schema_;
  ValueType type_;
  std::uint64_t next_row_ = 0;
};

}  // namespace

std::unique_ptr<Reader> open_vecs(ByteSource& source, Schema& schema, ValueType type) {
  return std::make_unique<VecsReader>(source, schema, type);
}

}  // namespace nearstone::cli
