// Takes batches from any object with Arrow's `__arrow_c_stream__` or `__arrow_c_array__`.
#include "arrow_stream.h"

#include <cstring>
#include <memory>
#include <optional>
#include <string>
#include <utility>

#include "arrow_cells.h"
#include "gil.h"
#include "nearstone/error.h"

namespace nearstone::python {
namespace {

// Producers may wait for threads of their own that need the GIL, so they are called without it.
template <class Struct>
struct Owned : Struct {
  Owned() : Struct{} {}
  Owned(const Owned&) = delete;
  Owned& operator=(const Owned&) = delete;
  ~Owned() {
    if (!this->release) return;
    const nb::error_scope pending;  // The producer may run Python code.
    without_gil([&] { this->release(this); });
  }

  // Marking the capsule's struct as released leaves it nothing to free.
  void take(nb::handle capsule, const char* kind) {
    auto* source = static_cast<Struct*>(PyCapsule_GetPointer(capsule.ptr(), kind));
    if (source == nullptr) throw nb::python_error();
    if (!source->release) {
      throw Error(Errc::invalid_argument, "the Arrow data has been read already; open it again");
    }
    static_cast<Struct&>(*this) = *source;
    source->release = nullptr;
  }
};

struct RecordBatch {
  std::shared_ptr<Owned<ArrowSchema>> schema;
  Owned<ArrowArray> array;
  std::optional<ArrowColumn> whole;
};

ArrowCells cells_of(const std::shared_ptr<RecordBatch>& batch) {
  const ArrowColumn& whole = batch->whole.emplace(*batch->schema, batch->array);
  return {{batch, &whole}, 0, whole.size()};
}

// An iterator of ArrowCells.
class ArrowStream {
 public:
  explicit ArrowStream(nb::handle source) {
    if (nb::hasattr(source, "__arrow_c_stream__")) {
      stream_.take(source.attr("__arrow_c_stream__")(), "arrow_array_stream");
      call(stream_.get_schema, *schema_);
      return;
    }
    const nb::object capsules = source.attr("__arrow_c_array__")();
    schema_->take(nb::object(capsules[0]), "arrow_schema");
    only_batch_ = new_batch();
    only_batch_->array.take(nb::object(capsules[1]), "arrow_array");
  }

  ArrowCells next() {
    if (only_batch_) return cells_of(std::exchange(only_batch_, nullptr));
    const std::shared_ptr<RecordBatch> batch = new_batch();
    if (stream_.release) call(stream_.get_next, batch->array);
    if (!batch->array.release) throw nb::stop_iteration();
    return cells_of(batch);
  }

 private:
  [[nodiscard]] std::shared_ptr<RecordBatch> new_batch() const {
    auto batch = std::make_shared<RecordBatch>();
    batch->schema = schema_;
    return batch;
  }

  template <class Struct>
  void call(int (*get)(ArrowArrayStream*, Struct*), Owned<Struct>& out) {
    const int code = without_gil([&] { return get(&stream_, &out); });
    if (code == 0) return;
    const char* cause = stream_.get_last_error(&stream_);
    throw Error(Errc::io, std::string("the Arrow stream failed: ") +
                              (cause != nullptr ? cause : std::strerror(code)));
  }

  Owned<ArrowArrayStream> stream_;
  std::shared_ptr<Owned<ArrowSchema>> schema_ = std::make_shared<Owned<ArrowSchema>>();
  std::shared_ptr<RecordBatch> only_batch_;
};

// The columns of a batch of a table.
nb::list columns_of(const ArrowCells& records) {
  const ArrowColumn& whole = *records.column;
  if (whole.kind() != ArrowColumn::Kind::record || whole.has_nulls(records.first, records.count)) {
    throw Error(Errc::invalid_argument,
                "the Arrow data is no table; put its values into a named column of one");
  }
  nb::list columns;
  for (const ArrowColumn& column : whole.children()) {
    columns.append(
        ArrowCells{{records.column, &column}, whole.offset() + records.first, records.count});
  }
  return columns;
}

}  // namespace

void bind_arrow_stream(nb::module_& module) {
  bind_arrow_cells(module);
  module.def("columns_of", &columns_of);
  nb::class_<ArrowStream>(module, "ArrowStream")
      .def(nb::init<nb::handle>())
      .def("__iter__", [](nb::handle self) { return self; })
      .def("__next__", &ArrowStream::next);
}

}  // namespace nearstone::python
