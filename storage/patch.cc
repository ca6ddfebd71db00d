#include "storage/patch.h"

#include <algorithm>
#include <bit>
#include <utility>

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

// False if the patch is malformed, or not for a page of this size.
template <class Visitor>
bool for_each_splice(Bytes patch, std::size_t size, Visitor visit) {
  if (take_number(patch) != size) return false;
  for (std::size_t done = 0; !patch.empty();) {
    const std::size_t offset = done + take_number(patch);
    const std::size_t dropped = take_number(patch);
    const std::size_t put = take_number(patch);
    if ((done = offset + dropped) > size || put > patch.size()) return false;
    visit(offset, dropped, patch.substr(0, put));
    patch.remove_prefix(put);
  }
  return true;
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

std::string make_patch(std::size_t old_size, std::span<const Splice> splices) {
  std::string patch;
  put_number(old_size, patch);
  std::size_t done = 0;
  for (const auto& [offset, dropped, put] : splices) {
    for (const std::size_t number : {offset - done, dropped, put.size()}) put_number(number, patch);
    patch += put;
    done = offset + dropped;
  }
  return patch;
}

bool apply_patch(Bytes old_page, Bytes patch, std::string& new_page) {
  new_page.clear();
  new_page.reserve(old_page.size() + patch.size());
  std::size_t done = 0;
  const bool is_sound = for_each_splice(patch, old_page.size(),
                                        [&](std::size_t offset, std::size_t dropped, Bytes put) {
                                          new_page += old_page.substr(done, offset - done);
                                          new_page += put;
                                          done = offset + dropped;
                                        });
  new_page += old_page.substr(done);
  return is_sound;
}

bool apply_in_place(char* page, std::size_t& size, Bytes patch,
                    const std::function<bool(std::size_t)>& fits) {
  std::size_t new_size = size;
  bool moves_more = false;
  const bool is_sound =
      for_each_splice(patch, size, [&](std::size_t /*offset*/, std::size_t dropped, Bytes put) {
        moves_more |= new_size != size;
        new_size += put.size() - dropped;
      });
  if (!is_sound || moves_more || !fits(new_size)) return false;
  const std::size_t old_size = std::exchange(size, new_size);
  return for_each_splice(patch, old_size, [&](std::size_t offset, std::size_t dropped, Bytes put) {
    if (dropped != put.size())
      std::memmove(page + offset + put.size(), page + offset + dropped,
                   old_size - offset - dropped);
    copy_bytes(put, page + offset);
  });
}

}  // namespace nearstone::storage
