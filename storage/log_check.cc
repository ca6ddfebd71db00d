// A log consists of blocks of 32 KiB, and RocksDB notices a wrong length in any but the last. A
// record has a masked CRC-32C in 4 bytes and a length in 2, and then what the CRC covers: a byte
// for its type, and so many of data.
#include "storage/log_check.h"

#include <rocksdb/file_checksum.h>

#include "storage/file.h"

namespace nearstone::storage {
namespace {

namespace fs = std::filesystem;

constexpr std::size_t block_bytes = 32768;
constexpr std::size_t header_bytes = 7;

bool is_whole_with(Bytes record, std::size_t length) {
  if (header_bytes + length > record.size()) return false;
  const auto crc = rocksdb::GetFileChecksumGenCrc32cFactory()->CreateFileChecksumGenerator({});
  crc->Update(&record[header_bytes - 1], length + 1);
  crc->Finalize();
  return std::rotr(from_big_endian<std::uint32_t>(crc->GetChecksum()), 15) + 0xa282ead8U ==
         load<std::uint32_t>(record.data());
}

bool has_damaged_length(Bytes block) {
  while (block.size() >= header_bytes) {
    const std::size_t length = load<std::uint16_t>(block.data(), 2);
    if (header_bytes + length > block.size()) {
      for (std::size_t byte = 0; byte < 256; ++byte) {
        if (is_whole_with(block, (length & 0xff00) | byte) ||
            is_whole_with(block, (length & 0xff) | byte << 8))
          return true;
      }
      break;
    }
    block.remove_prefix(header_bytes + length);
  }
  return false;
}

}  // namespace

bool has_damaged_log_length(const fs::path& generation) {
  std::error_code ignored;
  for (fs::directory_iterator entry(generation, ignored); entry != end(entry);
       entry.increment(ignored)) {
    if (entry->path().extension() != ".log") continue;
    const std::uint64_t size = entry->file_size(ignored);
    if (ignored || size % block_bytes == 0) continue;
    const auto block = read_if_there(entry->path(), size / block_bytes * block_bytes);
    if (block && has_damaged_length(Bytes(*block).substr(0, size % block_bytes))) return true;
  }
  return false;
}

}  // namespace nearstone::storage
