// Reads a table or JSON Lines on several threads. The text ahead is cut into slices at line ends,
// and helpers read those. Their rows count only if the leader arrives exactly at a slice's start,
// and a slice that a helper could not read is read again by the leader, which reports any error.
#include <oneapi/tbb/info.h>
#include <oneapi/tbb/task_group.h>

#include <algorithm>
#include <atomic>

#include "input/record_reader.h"

namespace nearstone::cli {
namespace {

constexpr std::size_t slice_bytes = piece_bytes / 2;
constexpr std::size_t most_slices = look_ahead_bytes / slice_bytes;
constexpr std::size_t slice_rows = slice_bytes / 4;
constexpr std::size_t slice_batch_bytes = 6 * slice_bytes;
// The rows, their positions, and what a helper needs to parse the longest slice.
constexpr std::size_t bytes_per_slice = std::size_t{1} << 20;

struct Slice {
  std::string_view text;
  std::uint64_t offset = 0;
  // Those that the batch covers, which are none if the helper failed.
  std::size_t bytes = 0;
  std::uint64_t lines = 0;
  Batch batch{.most_rows = slice_rows, .most_bytes = slice_batch_bytes};
};

void read_slice(RecordReader& helper, Slice& slice) {
  slice.batch.clear();
  slice.batch.resize(0);
  slice.bytes = 0;
  try {
    helper.start_over(slice.text);
    while (!slice.batch.is_full() && helper.read_row(slice.batch)) continue;
  } catch (const std::exception&) {
    return;
  }
  slice.bytes = helper.lines().offset();
  slice.lines = helper.lines().line();
}

class ParallelReader : public Reader {
 public:
  ParallelReader(std::unique_ptr<RecordReader> leader, Schema& schema)
      : leader_(std::move(leader)), room_(schema.room), threads_(schema.threads) {
    if (threads_ == 1) return;
    const auto cores = static_cast<std::size_t>(tbb::info::default_concurrency());
    threads_ = threads_ == 0 ? cores : std::min(threads_, cores);
  }

  ParallelReader(const ParallelReader&) = delete;
  ParallelReader& operator=(const ParallelReader&) = delete;
  ~ParallelReader() override { room_.take_back(loan_); }

  void read(Batch& batch) override {
    batch.has_lines = true;
    batch.numbers.clear();
    batch.packed.clear();
    while (!batch.is_full()) {
      if (adopted_ != nullptr || adopt_slice()) {
        taken_ += batch.take_rows(adopted_->batch, taken_);
        if (taken_ == adopted_->batch.rows()) adopted_ = nullptr;
      } else if (!leader_->read_row(batch)) {
        return;
      }
    }
  }

 private:
  bool adopt_slice() {
    if (threads_ == 1 || !leader_->has_read_vectors()) return false;
    LineReader& lines = leader_->lines();
    if (lines.offset() >= end_of_slices_) read_slices();
    while (next_ < count_ && slices_[next_].offset < lines.offset()) ++next_;
    if (next_ == count_ || slices_[next_].offset > lines.offset()) return false;
    Slice& slice = slices_[next_++];
    if (slice.bytes == 0 || slice.batch.rows() == 0 || !leader_->adopt(slice.batch)) return false;
    for (std::uint64_t& line : slice.batch.positions) line += lines.line();
    lines.skip(slice.bytes, slice.lines);
    adopted_ = &slice;
    taken_ = 0;
    return true;
  }

  void read_slices() {
    if (slices_.empty()) hire_helpers();
    cut_slices();
    std::atomic<std::size_t> next{0};
    const auto work = [&](RecordReader& helper) {
      for (std::size_t i = next++; i < count_; i = next++) read_slice(helper, slices_[i]);
    };
    tbb::task_group others;
    for (std::size_t i = 1; i < std::min(helpers_.size(), count_); ++i) {
      others.run([&, i] { work(*helpers_[i]); });
    }
    leader_->lines().prefetch();
    work(*helpers_.front());
    others.wait();
  }

  void hire_helpers() {
    loan_ = room_.lend(most_slices * bytes_per_slice);
    slices_.resize(std::max<std::size_t>(1, loan_.given / bytes_per_slice));
    helpers_.resize(std::min(threads_, slices_.size()));
    for (auto& helper : helpers_) helper = leader_->make_helper();
  }

  void cut_slices() {
    LineReader& lines = leader_->lines();
    lines.drop_past_lines();
    std::string_view text = lines.look_ahead();
    end_of_slices_ = lines.offset();
    next_ = count_ = 0;
    while (count_ < slices_.size() && !text.empty()) {
      const std::size_t length = slice_length(text);
      // A longer one is left to the leader, whose memory is counted.
      if (length <= piece_bytes) {
        slices_[count_].text = text.substr(0, length);
        slices_[count_++].offset = end_of_slices_;
      }
      text.remove_prefix(length);
      end_of_slices_ += length;
    }
  }

  // `text` ends with a line.
  [[nodiscard]] std::size_t slice_length(std::string_view text) const {
    if (text.size() <= slice_bytes) return text.size();
    std::size_t length = text.rfind('\n', slice_bytes) + 1;
    if (length == 0) length = text.find('\n') + 1;
    bool is_cut_off = leader_->is_cut_off(text.substr(0, length));
    for (std::size_t end = length;
         is_cut_off && end < std::min<std::size_t>(text.size(), piece_bytes);) {
      const std::size_t start = std::exchange(end, text.find('\n', end) + 1);
      is_cut_off = !leader_->is_cut_off(text.substr(start, end - start));
      if (!is_cut_off) length = end;
    }
    return length;
  }

  std::unique_ptr<RecordReader> leader_;
  ReadingRoom& room_;
  ReadingRoom::Loan loan_;
  std::size_t threads_;
  std::vector<std::unique_ptr<RecordReader>> helpers_;
  std::vector<Slice> slices_;
  std::size_t count_ = 0;  // Of the slices in use.
  std::size_t next_ = 0;
  std::uint64_t end_of_slices_ = 0;
  Slice* adopted_ = nullptr;  // While it has rows left.
  std::size_t taken_ = 0;
};

}  // namespace

std::unique_ptr<Reader> open_records(std::unique_ptr<RecordReader> leader, Schema& schema) {
  return std::make_unique<ParallelReader>(std::move(leader), schema);
}

std::unique_ptr<Reader> open_table(ByteSource& source, Schema& schema) {
  return open_records(read_table(source, schema, schema.purpose()), schema);
}

std::unique_ptr<Reader> open_json_lines(ByteSource& source, Schema& schema) {
  return open_records(read_json_lines(source, schema, schema.purpose()), schema);
}

}  // namespace nearstone::cli
