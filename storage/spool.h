// A sequence of records that stays in memory while it fits, and else goes to a temporary file.
#pragma once

#include <algorithm>
#include <cstdint>
#include <cstring>
#include <filesystem>
#include <optional>
#include <span>
#include <vector>

#include "storage/file.h"
#include "storage/keys.h"
#include "storage/random.h"
#include "storage/region.h"

namespace nearstone::storage {

// Points at a frame: a 4-byte length, that many bytes, and padding to a multiple of 4.
class Record {
 public:
  Record() = default;
  explicit Record(const char* frame) : frame_(frame) {}

  static constexpr std::size_t header = sizeof(std::uint32_t);
  static constexpr std::size_t frame_size(std::size_t bytes) { return header + round_up(bytes, 4); }

  [[nodiscard]] const char* data() const { return frame_ + header; }
  [[nodiscard]] Bytes bytes() const {
    std::uint32_t size = 0;
    std::memcpy(&size, frame_, header);
    return {data(), size};
  }

 private:
  const char* frame_ = nullptr;
};

class Spool {
 public:
  // Uses at most `memory`, or what its largest record takes.
  Spool(std::filesystem::path folder, std::size_t memory);

  // Appends one record made of two pieces.
  void append(Bytes head, Bytes tail = {}) {
    copy_bytes(tail, copy_bytes(head, extend(head.size() + tail.size())));
  }
  // Appends one record of this size, for the caller to fill.
  char* extend(std::size_t bytes) {
    const std::size_t frame = Record::frame_size(bytes);
    if (buffered_ + frame > buffer_.size()) make_room(frame);
    char* out = buffer_.data() + buffered_;
    const auto size = static_cast<std::uint32_t>(bytes);
    std::memcpy(out, &size, Record::header);
    buffered_ += frame;
    largest_frame_ = std::max(largest_frame_, frame);
    ++count_;
    return out + Record::header;
  }
  // The memory, not yet written, into which this many more bytes of frames would go.
  std::span<char> room_for(std::size_t bytes);
  // Forgets records that were never spilled, and keeps their memory, since fresh memory is slow.
  void clear() { count_ = buffered_ = largest_frame_ = 0; }
  void set_memory(std::size_t memory) { memory_ = memory; }
  // Frees its memory by moving to the file.
  void spill();

  [[nodiscard]] std::uint64_t count() const { return count_; }
  [[nodiscard]] std::uint64_t bytes() const { return file_bytes_ + buffered_; }
  [[nodiscard]] std::size_t largest() const { return largest_frame_; }
  [[nodiscard]] bool spilled() const { return file_.has_value(); }

  // Brings all records into memory. They are valid until the spool changes.
  std::vector<Record> load();

  // Copies that many records, or all, into memory.
  Spool sample(std::uint64_t count, Random& random);

  // Reads the records in order. The spool must not change meanwhile.
  class Reader {
   public:
    Reader(Spool& spool, std::size_t block_bytes);
    // Valid until the next call; empty at the end.
    std::span<const Record> next_block();
    // One record at a time, for callers that do not use next_block().
    std::optional<Record> next() {
      if (unread_.empty()) unread_ = next_block();
      if (unread_.empty()) return std::nullopt;
      const Record record = unread_.front();
      unread_ = unread_.subspan(1);
      return record;
    }

   private:
    const Spool* spool_;
    std::size_t block_bytes_;
    std::uint64_t offset_ = 0;
    Region block_;
    std::vector<Record> records_;
    std::span<const Record> unread_;
  };

 private:
  // Whether all frames have one size, so that their places are known.
  [[nodiscard]] bool is_even() const { return bytes() == count_ * largest_frame_; }
  std::size_t list_frames(Bytes frames, std::vector<Record>& records) const;
  void grow_for(std::size_t bytes);
  void make_room(std::size_t frame);
  void flush();
  void read(std::uint64_t offset, char* out, std::size_t size) const;

  std::filesystem::path folder_;
  std::size_t memory_;
  Region buffer_;
  std::size_t buffered_ = 0;
  std::optional<File> file_;
  std::uint64_t file_bytes_ = 0;
  std::uint64_t count_ = 0;
  std::size_t largest_frame_ = 0;
};

}  // namespace nearstone::storage
