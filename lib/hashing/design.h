// Draws the hash functions of a classic family, and fits its tables to the data.
#pragma once

#include <span>

#include "storage/meta.h"
#include "storage/spool.h"

namespace nearstone::hashing {

// What the functions take in memory, with their copies while they are read or written.
std::size_t function_memory(Family family, std::size_t dimensions, std::size_t tables);

// Fills in the functions of `meta.tables`, whose count, hashes and bin width are 0 unless the user
// gave them. Vectors come with a sample of stored items, and their space has been trained. Until
// fit_tables(), signatures are as long as any choice of its could need.
void draw_functions(storage::Meta& meta, std::span<const storage::Record> sample);

inline constexpr std::size_t signature_sample_size = 8192;

// Settles the shape of the tables, from a sample of signatures and what the user gave.
void fit_tables(storage::Meta& meta, const storage::Tables& given,
                std::span<const char* const> sample);

}  // namespace nearstone::hashing
