#include "storage/patch.h"

#include <algorithm>
#include <bit>
#include <utility>

#include "storage/hash.h"

namespace nearstone::storage {
namespace {

// So many equal bytes end an edit.
constexpr std::ptrdiff_t anchor = 12;
// Padding may move an array against the direction in which its page grows.
constexpr std::ptrdiff_t slack = 16;

void put_number(std::size_t number, std::string& out) {
  for (; number >= 128; number >>= 7) out += static_cast<char>(number | 128);
  out += static_cast<char>(number);
}

// Too large for any page if it is malformed.
std::size_t take_number(Bytes& bytes) {
  std::size_t number = 0;
  for (int shift = 0; shift < 35 && !bytes.empty(); shift += 7) {
    const auto byte = static_cast<std::uint8_t>(bytes[0]);
    bytes.remove_prefix(1);
    number |= std::size_t{byte & 127U} << shift;
    if (byte < 128) return number;
  }
  return SIZE_MAX / 4;
}

// Most runs are short, and a few are most of the page.
std::size_t common_start(Bytes a, Bytes b) {
  constexpr std::size_t word = sizeof(std::uint64_t);
  constexpr std::size_t block = 256;
  const std::size_t most = std::min(a.size(), b.size());
  std::size_t size = 0;
  for (; size + word <= most; size += word) {
    while (size % block == block / 2 && size + block + word <= most &&
           std::memcmp(&a[size], &b[size], block) == 0)
      size += block;
    const auto difference = load<std::uint64_t>(&a[size]) ^ load<std::uint64_t>(&b[size]);
    if (difference != 0) return size + std::countr_zero(difference) / 8;
  }
  while (size < most && a[size] == b[size]) ++size;
  return size;
}

struct Edit {
  std::size_t dropped;
  std::size_t put;
};

// The two differ at their start. Arrays only move by as much as the page has yet to grow or shrink,
// which keeps the search for where they agree again short.
Edit find_edit(Bytes from, Bytes to, std::ptrdiff_t most) {
  const std::ptrdiff_t growth = std::ssize(to) - std::ssize(from);
  const auto agree = [&](std::ptrdiff_t dropped, std::ptrdiff_t put) {
    return dropped >= 0 && dropped + anchor <= std::ssize(from) &&
           std::memcmp(&from[dropped], &to[put], anchor) == 0;
  };
  for (std::ptrdiff_t put = 0; put <= most && put + anchor <= std::ssize(to);
       put += put < 8 ? std::max<std::ptrdiff_t>(put, 1) : 8 + put / 8) {
    std::ptrdiff_t dropped = agree(put, put) ? put : put - growth;
    if (!agree(dropped, put)) {
      // A short edit is found sooner than a move is ruled out.
      if (put < 8) continue;
      const auto first = std::max<std::ptrdiff_t>(put - std::max(growth, 0L) - slack, 0);
      const auto end = std::min(put - std::min(growth, 0L) + slack + anchor, std::ssize(from));
      const void* found =
          first < end ? memmem(&from[first], end - first, &to[put], anchor) : nullptr;
      if (found == nullptr) continue;
      dropped = static_cast<const char*>(found) - from.data();
    }
    for (; dropped > 0 && put > 0 && from[dropped - 1] == to[put - 1]; --put) --dropped;
    return {static_cast<std::size_t>(dropped), static_cast<std::size_t>(put)};
  }
  return {from.size(), to.size()};
}

}  // namespace

std::optional<std::string> make_patch(Bytes old_page, Bytes new_page) {
  const std::ptrdiff_t most = std::ssize(new_page) / 3;
  std::string patch;
  put_number(old_page.size(), patch);
  put_number(hash_of(new_page) & UINT32_MAX, patch);
  while (true) {
    const std::size_t kept = common_start(old_page, new_page);
    old_page.remove_prefix(kept);
    new_page.remove_prefix(kept);
    if (old_page.empty() && new_page.empty()) return patch;
    const auto [dropped, put] = find_edit(old_page, new_page, most - std::ssize(patch));
    for (const std::size_t number : {kept, dropped, put}) put_number(number, patch);
    if (std::cmp_greater(patch.size() + put, most)) return std::nullopt;
    patch += new_page.substr(0, put);
    old_page.remove_prefix(dropped);
    new_page.remove_prefix(put);
  }
}

bool apply_patch(Bytes old_page, Bytes patch, std::string& new_page) {
  if (take_number(patch) != old_page.size() || take_number(patch) > UINT32_MAX) return false;
  new_page.clear();
  new_page.reserve(old_page.size() + patch.size());
  while (!patch.empty()) {
    const std::size_t kept = take_number(patch);
    const std::size_t dropped = take_number(patch);
    const std::size_t put = take_number(patch);
    if (kept + dropped > old_page.size() || put > patch.size()) return false;
    new_page += old_page.substr(0, kept);
    new_page += patch.substr(0, put);
    old_page.remove_prefix(kept + dropped);
    patch.remove_prefix(put);
  }
  new_page += old_page;
  return true;
}

bool is_result_of(Bytes patch, Bytes page) {
  take_number(patch);
  return take_number(patch) == (hash_of(page) & UINT32_MAX);
}

}  // namespace nearstone::storage
