// Turns the runs of attributes that _attributes.py prepares into the library's rows.
#include "attribute_rows.h"

#include <vector>

#include "arrays.h"
#include "arrow_cells.h"
#include "attribute_values.h"
#include "converted.h"
#include "errors.h"
#include "retyped.h"

namespace nearstone::python {
namespace {

// Arrow's cells, an array that view_cells() takes, or a list.
class Column {
 public:
  Column(nb::handle field, nb::handle cells)
      : field_(&nb::cast<const Field&>(field)), cells_(cells), array_(view_cells(cells)) {
    if (nb::isinstance<ArrowCells>(cells)) arrow_ = &nb::cast<const ArrowCells&>(cells);
  }

  void add_to(Attributes& attributes, std::size_t row) const {
    try {
      attributes.add(field_->name, retyped(value(row), field_->type, field_->is_stated));
    } catch (const Error& error) {
      throw in_attribute(error, field_->name);
    }
  }

 private:
  [[nodiscard]] Value value(std::size_t row) const {
    if (arrow_ != nullptr) return arrow_->value(row);
    if (!array_) return to_value(nb::object(cells_[row]));
    switch (array_->type) {
      case AttributeType::boolean: return element<std::uint8_t>(row) != 0;
      case AttributeType::real: return real_or_null(element<double>(row));
      case AttributeType::integer: return element<std::int64_t>(row);
      default: {
        const auto time = element<Timestamp>(row);
        return time == Timestamp::min() ? Value() : Value(time);  // That is NumPy's NaT.
      }
    }
  }

  template <class Element>
  [[nodiscard]] Element element(std::size_t row) const {
    return static_cast<const Element*>(array_->data)[row];
  }

  const Field* field_;
  nb::handle cells_;
  std::optional<CellArray> array_;
  const ArrowCells* arrow_ = nullptr;
};

class RunReader {
 public:
  RunReader(std::uint64_t first_row, const TakeAttributes& take)
      : first_row_(first_row), take_(take) {}

  void read_dicts(nb::handle dicts) {
    for (const nb::handle dict : dicts) add([&] { return to_attributes(dict); });
  }

  void read_columns(std::size_t count, nb::handle pairs) {
    std::vector<Column> columns;
    for (const nb::handle pair : pairs) columns.emplace_back(pair[0], pair[1]);
    Attributes scratch;
    for (std::size_t row = 0; row < count; ++row) {
      add([&] {
        scratch.clear();
        for (const Column& column : columns) column.add_to(scratch, row);
        return scratch;
      });
    }
  }

  void flush() {
    if (!rows_.empty()) take_(taken_, rows_);
    taken_ += rows_.size();
    rows_.clear();
    bytes_ = 0;
  }

 private:
  template <class Convert>
  void add(const Convert& convert) {
    if (bytes_ >= piece_bytes) flush();
    try {
      bytes_ += rows_.emplace_back(convert()).bytes().size();
    } catch (const Error& error) {
      throw at_row(error, first_row_ + taken_ + rows_.size());
    }
  }

  std::uint64_t first_row_;
  const TakeAttributes& take_;
  std::vector<Attributes> rows_;
  std::size_t taken_ = 0;
  std::size_t bytes_ = 0;
};

}  // namespace

void read_runs(nb::handle runs, std::uint64_t first_row, const TakeAttributes& take) {
  RunReader reader(first_row, take);
  for (const nb::handle run : runs) {
    if (PyList_Check(run.ptr())) {
      reader.read_dicts(run);
    } else {
      reader.read_columns(nb::cast<std::size_t>(run[0]), run[1]);
    }
  }
  reader.flush();
}

}  // namespace nearstone::python
