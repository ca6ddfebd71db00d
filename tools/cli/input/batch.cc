// Rows on their way from a file to the library.
#include "input/batch.h"

#include <fmt/core.h>

#include <algorithm>
#include <iterator>

namespace nearstone::cli {

void refuse_long_document(const Place& place) {
  place.fail(fmt::format("this is longer than {} MiB, the limit for a text or a set",
                         max_document_bytes >> 20));
}

Matrix Batch::matrix() const {
  if (is_document(type)) return Matrix(documents, type);
  if (type == ValueType::float64) return {numbers.data(), type, rows(), dimensions};
  return {packed.data(), type, rows(), dimensions};
}

void Batch::clear() {
  text.clear();
  documents.clear();
  ids.clear();
  attributes.clear();
  side_bytes = 0;
  files.clear();
  positions.clear();
}

std::span<std::byte> Batch::resize(std::size_t row_count) {
  positions.resize(row_count);
  if (type == ValueType::float64) {
    numbers.resize(row_count * dimensions);
    return std::as_writable_bytes(std::span(numbers));
  }
  packed.resize(row_count * size_of(type, dimensions));
  return packed;
}

void Batch::append_text(std::string_view piece) {
  // Only the part in use is resident.
  text.reserve(batch_bytes + max_document_bytes);
  text.insert(text.end(), piece.begin(), piece.end());
}

void Batch::add_document(std::string_view document, const Place& place) {
  if (document.size() > max_document_bytes) refuse_long_document(place);
  append_text(document);
  documents.emplace_back(text.data() + text.size() - document.size(), document.size());
}

void Batch::add_id(Id id) {
  constexpr std::size_t string_overhead = 80;  // Its two allocations.
  side_bytes += sizeof id + (id.type() == IdType::string ? id.text().size() + string_overhead : 0);
  ids.push_back(std::move(id));
}

void Batch::add_attributes(Attributes row) {
  constexpr std::size_t overhead = 16;
  side_bytes += sizeof row + overhead + row.bytes().size();
  attributes.push_back(std::move(row));
}

std::size_t Batch::take_rows(Batch& other, std::size_t first) {
  const std::size_t count = std::min(other.rows() - first, most_rows - rows());
  const auto take = [&](auto& to, auto& from) {
    const std::size_t width = from.size() / other.rows();
    const auto start = std::make_move_iterator(from.data() + first * width);
    to.insert(to.end(), start, start + count * width);
  };
  take(numbers, other.numbers);
  take(packed, other.packed);
  take(ids, other.ids);
  if (!other.attributes.empty()) {
    attributes.resize(rows());
    take(attributes, other.attributes);
  }
  take(positions, other.positions);
  if (!attributes.empty()) attributes.resize(rows());
  side_bytes += other.side_bytes / other.rows() * count;
  type = other.type;
  return count;
}

Place Batch::place(std::size_t row) const {
  if (!files.empty()) return {.file = files[row]};
  if (has_lines) return {.file = file, .line = positions[row]};
  return {.file = file, .row = positions[row]};
}

}  // namespace nearstone::cli
