#include "storage/spool.h"

#include <algorithm>
#include <utility>

#include "storage/budget.h"

namespace nearstone::storage {
namespace {

constexpr std::size_t write_buffer_bytes = 512 * kib;
// Most writes are of one item, for which asking the kernel for memory would take longest.
constexpr std::size_t first_buffer_bytes = 8 * kib;

}  // namespace

Spool::Spool(std::filesystem::path folder, std::size_t memory)
    : folder_(std::move(folder)), memory_(memory) {}

// Lists the whole frames at the start of `frames`, and returns the bytes that they take.
std::size_t Spool::list_frames(Bytes frames, std::vector<Record>& records) const {
  if (is_even() && count_ > 0) {  // Then no frame has to be read to find the next.
    records.resize(frames.size() / largest_frame_);
    for (std::size_t i = 0; i < records.size(); ++i)
      records[i] = Record(frames.data() + i * largest_frame_);
    return records.size() * largest_frame_;
  }
  records.clear();
  std::size_t offset = 0;
  while (offset + Record::header <= frames.size()) {
    const Record record(frames.data() + offset);
    const std::size_t end = offset + Record::frame_size(record.bytes().size());
    if (end > frames.size()) break;
    records.push_back(record);
    offset = end;
  }
  return offset;
}

void Spool::grow_for(std::size_t bytes) {
  const std::size_t needed = buffered_ + bytes;
  if (spilled() || needed <= buffer_.size() || buffer_.size() >= memory_) return;
  Region grown(needed <= first_buffer_bytes ? std::min(memory_, first_buffer_bytes) : memory_);
  copy_bytes({buffer_.data(), buffered_}, grown.data());
  buffer_ = std::move(grown);
}

void Spool::make_room(std::size_t frame) {
  grow_for(frame);
  if (buffered_ + frame <= buffer_.size()) return;
  if (buffered_ > 0) flush();
  const std::size_t room =
      std::max(frame, spilled() ? std::min(memory_, write_buffer_bytes) : memory_);
  if (room != buffer_.size()) buffer_ = Region(room);
}

std::span<char> Spool::room_for(std::size_t bytes) {
  grow_for(bytes);
  return {buffer_.data() + buffered_, std::min(bytes, buffer_.size() - buffered_)};
}

void Spool::flush() {
  if (!file_) file_ = File::temporary(folder_);
  file_->append({buffer_.data(), buffered_});
  file_bytes_ += buffered_;
  buffered_ = 0;
}

void Spool::spill() {
  if (buffered_ > 0) flush();
  buffer_ = Region();
}

void Spool::read(std::uint64_t offset, char* out, std::size_t size) const {
  for (std::size_t done = 0; done < size;) {
    const std::size_t got = file_->read(offset + done, out + done, size - done);
    if (got == 0) throw_io_error("read", file_->path(), std::make_error_code(std::errc::io_error));
    done += got;
  }
}

std::vector<Record> Spool::load() {
  if (spilled()) {
    spill();
    buffer_ = Region(file_bytes_);
    read(0, buffer_.data(), file_bytes_);
    buffered_ = std::exchange(file_bytes_, 0);
    file_.reset();
  }
  std::vector<Record> records;
  records.reserve(count_);
  list_frames({buffer_.data(), buffered_}, records);
  return records;
}

Spool Spool::sample(std::uint64_t count, Random& random) {
  count = std::min(count, count_);
  Spool drawn(folder_, count * largest_frame_);
  if (is_even()) {
    if (spilled()) spill();
    std::string frame(largest_frame_, 0);
    for (std::uint64_t i = 0; i < count; ++i) {
      const std::uint64_t offset = draw_from_run(i, count, count_, random) * largest_frame_;
      if (spilled()) read(offset, frame.data(), frame.size());
      drawn.append(Record(spilled() ? frame.data() : buffer_.data() + offset).bytes());
    }
    return drawn;
  }
  Reader reader(*this, write_buffer_bytes);
  for (std::uint64_t i = 0, passed = 0; i < count; ++i, ++passed) {
    for (const auto place = draw_from_run(i, count, count_, random); passed < place; ++passed)
      reader.next();
    drawn.append(reader.next()->bytes());
  }
  return drawn;
}

Spool::Reader::Reader(Spool& spool, std::size_t block_bytes)
    : spool_(&spool), block_bytes_(std::max(block_bytes, spool.largest_frame_)) {
  if (spool.spilled()) {
    spool.spill();
    block_ = Region(block_bytes_);
  }
}

std::span<const Record> Spool::Reader::next_block() {
  const std::size_t size = std::min<std::uint64_t>(block_bytes_, spool_->bytes() - offset_);
  if (spool_->spilled()) spool_->read(offset_, block_.data(), size);
  const char* frames = spool_->spilled() ? block_.data() : spool_->buffer_.data() + offset_;
  offset_ += spool_->list_frames({frames, size}, records_);
  return records_;
}

}  // namespace nearstone::storage
