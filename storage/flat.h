// Moves arrays into and out of FlatBuffers, for the files that own a page format.
#pragma once

#include <flatbuffers/flatbuffers.h>

#include <span>
#include <string>

#include "storage/packed.h"

namespace nearstone::storage {

using flatbuffers::FlatBufferBuilder;

template <class T>
auto put(FlatBufferBuilder& builder, std::span<const T> values) {
  return builder.CreateVector(values.data(), values.size());
}

// The bytes, and where each string ends unless all have one length.
inline auto put(FlatBufferBuilder& builder, const Packed& packed) {
  const Bytes all = packed.all();
  const auto ends = packed.ends == nullptr ? 0 : builder.CreateVector(packed.ends, packed.count);
  return std::pair(
      builder.CreateVector(reinterpret_cast<const std::uint8_t*>(all.data()), all.size()), ends);
}

inline auto put(FlatBufferBuilder& builder, Rows rows, std::size_t count) {
  return rows.listed == nullptr ? 0 : builder.CreateVector(rows.listed, count);
}

// Whether there are `count` of them, all below `end`.
inline bool are_sound(Rows rows, std::span<const std::uint32_t> listed, std::size_t count,
                      std::uint64_t end) {
  if (rows.listed == nullptr) return rows.first + count <= end;
  return listed.size() == count &&
         std::ranges::all_of(listed, [&](std::uint32_t row) { return row < end; });
}

// Unlike view(), it reads nothing from the array, which saves a cache miss.
template <class T>
const T* start_of(const flatbuffers::Vector<T>* values) {
  return values == nullptr ? nullptr : values->data();
}

template <class T>
std::span<const T> view(const flatbuffers::Vector<T>* values) {
  if (values == nullptr) return {};
  return {values->data(), values->size()};
}

// The verifier checks the alignment of an array's length, not that of its elements.
template <class... T>
bool are_aligned(const flatbuffers::Vector<T>*... arrays) {
  return ((arrays == nullptr || arrays->size() == 0 ||
           reinterpret_cast<std::uintptr_t>(arrays->Data()) % 8 == 0) &&
          ...);
}

inline Bytes view_bytes(const flatbuffers::Vector<std::uint8_t>* values) {
  return bytes_of(view(values).data(), view(values).size());
}

template <class Table>
std::string finish(FlatBufferBuilder& builder, flatbuffers::Offset<Table> root) {
  builder.Finish(root);
  return std::string(bytes_of(builder.GetBufferPointer(), builder.GetSize()));
}

template <class Table>
bool verifies(Bytes page) {
  flatbuffers::Verifier verifier(reinterpret_cast<const std::uint8_t*>(page.data()), page.size());
  return verifier.VerifyBuffer<Table>(nullptr);
}

}  // namespace nearstone::storage
