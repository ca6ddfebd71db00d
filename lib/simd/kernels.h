// The inner loops, each compiled for several instruction sets and chosen at run time.
//
// `padded` is a number of dimensions that is a multiple of 32. No pointer needs any alignment.
#pragma once

#include <array>
#include <bit>
#include <cstddef>
#include <cstdint>

#include "lib/simd/tree.h"
#include "nearstone/values.h"
#include "storage/pages.h"

namespace nearstone::simd {

struct Products {
  double with_query;
  double with_itself;
};

// Kernels that read values of one stored type.
struct ValueKernels {
  double (*squared_length)(const void* value, std::size_t dimensions);
  double (*squared_distance)(const double* query, const void* value, std::size_t dimensions);
  Products (*products)(const double* query, const void* value, std::size_t dimensions);
  // The sums of |value - query| and of the greater of the two.
  Products (*gaps)(const double* query, const void* value, std::size_t dimensions);
  double (*largest_gap)(const double* query, const void* value, std::size_t dimensions);
  // The sum of (|value - query| / unit)^p, where no gap is above `unit`.
  double (*powers)(const double* query, const void* value, std::size_t dimensions, double unit,
                   double p);
  // point = (value * factor - origin) * scale, cut to coordinate_limit. Returns its squared length.
  float (*to_point)(const void* value, std::size_t dimensions, double factor, const double* origin,
                    double scale, float* point);
};

// A vector u, rounded to signed bytes: u is about step * bytes. Each half of the bytes is padded
// with zeros to a multiple of 64, which the caller provides and the kernels leave alone.
struct Rounded {
  float squared_length;
  float step;
  std::int32_t sum;  // Of the bytes.
};
constexpr std::size_t rounded_bytes(std::size_t padded) { return storage::round_up(padded, 128); }
constexpr std::size_t table_bytes(std::size_t padded) { return 4 * padded; }

// What encoding a residual r yields beside its codes.
struct Encoded {
  float squared_length;
  float with_sketch;  // <sketch, r>
  float with_code;    // <code, r>
};

// An entry's estimate is base + offset - gain * step * <sketch, bytes>. Its range reaches from
// gain * below under that to gain * above over it, and it passes if that begins within `threshold`.
struct SketchScan {
  const std::uint8_t* tables;
  float base;
  float step;
  float below;
  float above;
  float threshold;
  storage::Bytes ahead;  // A page to bring into the processor's cache meanwhile.
};

// Where to write the entries that pass, in no particular order. Each has room for a page's worth.
struct Passed {
  std::uint16_t* entries;
  float* lowest;
  float* highest;
};

// Columns lie in panels of this many: dimension by dimension, and within that column by column.
inline constexpr std::size_t panel_width = 32;
// Rows are multiplied this many at a time, and their buffers must have room for a whole group.
inline constexpr std::size_t row_group = 6;
// Keys lie in blocks of this many, each with its minimum.
inline constexpr std::uint32_t key_block = 64;

// Puts a finite key's place within its block into its lowest bits, so that a minimum tells it.
inline float tag_key(float key, std::uint32_t place) {
  return std::bit_cast<float>((std::bit_cast<std::uint32_t>(key) & -key_block) | place % key_block);
}

struct Least {
  float key;
  std::uint32_t place;
};

// Up to so many numbers, sorting in quadratic time is fastest.
inline constexpr std::size_t short_sort = 256;

struct Ranked {
  float value;
  std::size_t below;  // How many are less,
  std::size_t ties;   // and how many equal.
};

struct BitCounts {
  std::size_t different;
  std::size_t either;
};

// The number of minima that min_hashes() finds in one pass.
inline constexpr std::size_t minima_group = 128;

struct Kernels {
  const char* name;
  std::array<ValueKernels, 5> by_type;

  // One round for each `padded` signs.
  void (*rotate)(float* point, std::size_t padded, const std::int8_t* signs, std::size_t rounds);
  float (*dot)(const float* a, const float* b, std::size_t padded);
  void (*accumulate)(float* sum, const float* point, std::size_t padded);

  // Writes padded / 8 bytes of sketch and padded / 2 of code.
  Encoded (*encode)(const float* point, const float* centre, std::size_t padded,
                    std::uint8_t* sketch, std::uint8_t* code);
  Rounded (*round_difference)(const float* point, const float* centre, std::size_t padded,
                              std::int8_t* bytes);
  // Sums of the unsigned 4-bit codes times the bytes. `sums` has room for a multiple of 4.
  void (*multiply_codes)(const std::uint8_t* codes, const std::int8_t* bytes, std::size_t count,
                         std::size_t padded, std::int32_t* sums);
  void (*multiply_scattered_codes)(const std::uint8_t* const* codes,
                                   const std::int8_t* const* bytes, std::size_t count,
                                   std::size_t padded, std::int32_t* sums);

  // The tables keep the top four bits of each byte.
  void (*make_tables)(const std::int8_t* bytes, std::size_t padded, std::uint8_t* tables);
  std::size_t (*scan_sketches)(const storage::BucketPage& bucket, const SketchScan& scan,
                               const Passed& passed);

  // scores[row][column] = biases[column] - <row, column>. `columns` is a multiple of 16.
  void (*score_rows)(const float* rows, std::size_t row_count, std::size_t padded,
                     const float* panels, const float* biases, std::size_t columns, float* scores);

  // `sorted` has `few` values. Makes its first k the least of those and of a page's worth of others
  // at most, and returns the k-th.
  float (*keep_least)(float* sorted, std::size_t k, const float* values, std::size_t count);

  // In these, `count` is a multiple of 16 and no value is NaN.
  std::size_t (*find_least)(const float* values, std::size_t count);
  std::size_t (*find_at_most)(const float* values, std::size_t count, float limit,
                              std::int32_t* places);
  float (*least)(const float* values, std::size_t count);
  // Makes the least tagged key infinite, updates its block's minimum, and returns it and its place.
  Least (*take_least)(float* keys, float* minima, std::size_t count);

  // In these, each scratch has room for `count` values.
  Ranked (*value_at_rank)(const float* values, std::size_t count, std::size_t rank, float* scratch);
  // Moves to the front of `order` the `rank` elements with the least keys. Each side keeps its
  // order.
  void (*cut_at_rank)(const float* keys, std::uint32_t* order, std::size_t count, std::size_t rank,
                      Ranked cut, std::uint32_t* scratch);
  // Of distinct numbers, with room for `short_sort` and no more than that.
  void (*sort_short)(std::uint32_t* numbers, std::size_t count);

  BitCounts (*count_bits)(const void* a, const void* b, std::size_t bytes);
  // Sets the bit of each mark that is not 0. `count` is a multiple of 64.
  void (*add_marks)(const std::uint8_t* marks, std::size_t count, std::uint64_t* bits);
  // For each sketch that differs from the query in at most `limit` bits, writes that number << 16
  // | its place. Returns how many. `words` is at most storage::max_sketch_words, and `found` has
  // room for `count` rounded up to a multiple of 16.
  std::size_t (*near_sketches)(const std::uint64_t* sketches, std::size_t count, std::size_t words,
                               const std::uint64_t* query, std::uint32_t limit,
                               std::uint32_t* found);
  // Of two ascending arrays of distinct 64-bit numbers.
  std::size_t (*count_common)(const void* a, std::size_t a_count, const void* b,
                              std::size_t b_count);
  // For each multiplier of a group, its least product with the low half of a 64-bit token, modulo
  // 2^32. The greatest number, if there is no token.
  void (*min_hashes)(const void* tokens, std::size_t count, const std::uint32_t* multipliers,
                     std::uint32_t* minima);

  const TreeKernels* (*tree)(Gauge gauge, std::size_t dimensions);

  [[nodiscard]] const ValueKernels& of(ValueType type) const {
    return by_type[static_cast<std::size_t>(type) - 1];
  }
};

// Those of the best instruction set that this processor has.
const Kernels& kernels();

}  // namespace nearstone::simd
