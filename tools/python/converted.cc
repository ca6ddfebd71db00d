// Rows that the library cannot read where Python keeps them: texts, sets, and bits to be packed.
#include "converted.h"

#include <nanobind/stl/string_view.h>

#include <algorithm>
#include <cstdint>
#include <span>

#include "documents.h"
#include "nearstone/options.h"

namespace nearstone::python {
namespace {

using namespace nb::literals;

void pack_words(std::span<const std::uint64_t> words, std::byte* packed) {
  for (const std::uint64_t word : words) {
    for (int shift = 56; shift >= 0; shift -= 8) *packed++ = static_cast<std::byte>(word >> shift);
  }
}

void pack_bools(std::span<const std::uint8_t> bools, std::byte* packed) {
  for (std::size_t first = 0; first < bools.size(); first += 8) {
    const std::size_t count = std::min<std::size_t>(8, bools.size() - first);
    unsigned byte = 0;
    for (const std::uint8_t bit : bools.subspan(first, count)) byte = byte << 1 | (bit ? 1 : 0);
    *packed++ = static_cast<std::byte>(byte << (8 - count));
  }
}

Converted packed(nb::handle array) {
  if (const auto bits = view_bits(array)) return Converted(*bits);
  throw nb::type_error("expected a row-major array of bool or uint64");
}

}  // namespace

Converted::Converted(const BitArray& array)
    : type_(ValueType::bits),
      rows_(array.rows),
      dimensions_(array.columns * (array.words ? 64 : 1)),
      packed_(rows_ * size_of(type_, dimensions_)) {
  if (array.words) {
    pack_words({static_cast<const std::uint64_t*>(array.data), rows_ * array.columns},
               packed_.data());
    return;
  }
  for (std::size_t row = 0; row < rows_; ++row) {
    pack_bools({static_cast<const std::uint8_t*>(array.data) + row * dimensions_, dimensions_},
               packed_.data() + row * size_of(type_, dimensions_));
  }
}

bool Converted::add(nb::handle value) {
  if (rows_ >= piece_rows || document_bytes_ + packed_.size() >= piece_bytes) return false;
  if (type_ == ValueType::bits) return add_hex(value);
  if (type_ == ValueType::text) {
    keep(text_bytes(value));
  } else if (!is_mapping(value)) {
    keep(set_bytes(value));
  } else if (type_ == ValueType::weights || rows_ == 0) {
    keep(weights_bytes(value));
    type_ = ValueType::weights;
  } else {
    return false;
  }
  return true;
}

bool Converted::add_hex(nb::handle value) {
  const auto text = PyUnicode_Check(value.ptr()) ? utf8_of(value) : std::nullopt;
  const std::size_t before = packed_.size();
  const std::optional<std::size_t> bits = parse_bits(text ? text->view : "", packed_);
  if (!bits) {
    throw Error(Errc::invalid_value,
                shown(value) + " is not a string of hex digits, and this index holds bits");
  }
  if (rows_ > 0 && *bits != dimensions_) {
    packed_.resize(before);
    return false;
  }
  dimensions_ = *bits;
  ++rows_;
  return true;
}

void Converted::keep(Bytes document) {
  owners_.push_back(std::move(document.owner));
  documents_.push_back(document.view);
  document_bytes_ += document.view.size();
  ++rows_;
}

void Converted::extend(const Converted& other) {
  if (other.dimensions_ != dimensions_) {
    throw Error(Errc::dimension_mismatch, rows_,
                "it has " + std::to_string(other.dimensions_) + " bits, but earlier rows have " +
                    std::to_string(dimensions_));
  }
  if (other.type_ == ValueType::weights) type_ = other.type_;
  rows_ += other.rows_;
  packed_.insert(packed_.end(), other.packed_.begin(), other.packed_.end());
  document_bytes_ += other.document_bytes_;
  documents_.insert(documents_.end(), other.documents_.begin(), other.documents_.end());
  owners_.insert(owners_.end(), other.owners_.begin(), other.owners_.end());
}

Matrix Converted::rows() const {
  if (type_ == ValueType::bits) return {packed_.data(), type_, rows_, dimensions_};
  return Matrix(documents_, type_);
}

Matrix rows_of(nb::handle piece) {
  if (const auto view = view_in_place(piece)) return view->rows;
  return nb::cast<const Converted&>(piece).rows();
}

void bind_converted(nb::module_& module) {
  nb::class_<Converted>(module, "Converted")
      .def(nb::new_([](std::string_view type) { return Converted(parse<ValueType>(type)); }))
      .def_static("packed", &packed)
      .def("add", &Converted::add, "value"_a.none())
      .def("extend", &Converted::extend)
      .def("__len__", &Converted::size);
}

}  // namespace nearstone::python
