#include "nearstone/values.h"

#include <fmt/core.h>

#include <ostream>

namespace nearstone {

std::ostream& operator<<(std::ostream& out, const Id& id) { return out << id.to_string(); }

Matrix::Matrix(Vector values, std::size_t length)
    : Matrix(values.data, values.type, length == 0 ? 0 : values.dimensions / length, length) {
  if (rows * length != values.dimensions) {
    throw Error(Errc::dimension_mismatch,
                fmt::format("{} values do not make whole rows of {}", values.dimensions, length));
  }
}

}  // namespace nearstone
