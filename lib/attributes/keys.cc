#include "lib/attributes/keys.h"

#include <cmath>
#include <tuple>

#include "storage/hash.h"
#include "storage/order.h"

namespace nearstone::attributes {
namespace {

using storage::Posting;
using storage::PostingKey;

// Unlike storage::ordered_bits, it makes one key of both zeros, and a short one of a round number.
PostingKey key_of(double number, std::uint64_t rest = 0) {
  constexpr std::uint64_t zero = std::uint64_t{1} << 63;
  const auto magnitude = std::bit_cast<std::uint64_t>(std::abs(number));
  return {number < 0 ? zero - magnitude : zero + magnitude, rest << 48};
}

PostingKey key_of(std::int64_t number) {
  auto below = static_cast<double>(number);
  if (below >= 0x1p63 || static_cast<std::int64_t>(below) > number)
    below = std::nextafter(below, -INFINITY);
  return key_of(below, number - static_cast<std::int64_t>(below));
}

// Not of a string or a list.
PostingKey short_key_of(Cell cell) {
  if (cell.type() == AttributeType::boolean) return {(cell.as<char>() != 0 ? 2ULL : 1ULL) << 56};
  return cell.type() == AttributeType::real ? key_of(cell.as<double>())
                                            : key_of(cell.as<std::int64_t>());
}

}  // namespace

std::string full_key_of(Cell cell) {
  std::string key;
  if (cell.type() == AttributeType::string) {
    key = cell.payload();
    for (char& byte : key) byte = static_cast<char>(byte + 1);
    return key;
  }
  const PostingKey words = short_key_of(cell);
  key.append(storage::BigEndian(words[0]).bytes())
      .append(storage::BigEndian(words[1]).bytes(), 0, 2);
  key.resize(key.find_last_not_of('\0') + 1);
  return key;
}

PostingKey cut_key(Bytes full_key) {
  PostingKey key = storage::to_posting_key(full_key.substr(0, max_whole_key));
  if (full_key.size() > max_whole_key) key.back() = (storage::hash_of(full_key) | 1) << 32;
  return key;
}

void add_postings(Cell cell, std::uint32_t row, bool is_added, std::vector<Posting>& out) {
  const auto first = std::ssize(out);
  const auto add = [&](const PostingKey& key) {
    out.push_back({key, static_cast<std::uint16_t>(row % storage::chunk_rows), is_added});
  };
  if (cell.type() < AttributeType::string) return add(short_key_of(cell));
  cell.for_each_scalar([&](Cell text) { add(cut_key(full_key_of(text))); });
  if (cell.type() != AttributeType::list) return;
  add(cut_key(any_list));
  std::ranges::sort(out.begin() + first, out.end(), {}, &Posting::key);
  out.erase(std::ranges::unique(out.begin() + first, out.end(), {}, &Posting::key).begin(),
            out.end());
}

void settle(std::vector<Posting>& postings) {
  const auto is_before = [&](std::size_t a, std::size_t b) {
    return std::tie(postings[a].key, postings[a].row) < std::tie(postings[b].key, postings[b].row);
  };
  std::vector<std::uint64_t> order(postings.size());
  storage::find_order(
      std::span(order), [&](std::size_t i) { return postings[i].key[0]; },
      [](std::span<std::uint64_t> all) {
        if (all.size() > 256) return storage::sort_many(all);
        std::ranges::sort(all);
      },
      is_before);

  std::vector<Posting> settled;
  settled.reserve(postings.size());
  for (const std::size_t i : order) {
    const Posting& one = postings[i];
    const bool undoes = !settled.empty() && settled.back().is_added != one.is_added &&
                        settled.back().row == one.row && settled.back().key == one.key;
    undoes ? settled.pop_back() : settled.push_back(one);
  }
  postings = std::move(settled);
}

}  // namespace nearstone::attributes
