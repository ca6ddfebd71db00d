// Puts rows of one size in the order of their numbers, in little memory however many there are.
#include "formats/row_sorter.h"

#include <fcntl.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <cstdlib>
#include <cstring>
#include <system_error>
#include <utility>

#include "formats/draft_file.h"

namespace nearstone::formats {
namespace {

// That of one range, and that of what all ranges hold back to make their writes larger.
constexpr std::size_t sorted_bytes = std::size_t{4} << 20;

}  // namespace

RowSorter::RowSorter(std::uint32_t rows, std::size_t row_bytes, std::filesystem::path folder)
    : record_bytes_(sizeof rows + row_bytes),
      rows_per_range_(1 + sorted_bytes / (record_bytes_ + sizeof(std::string_view))),
      ranges_(1 + rows / rows_per_range_),
      most_held_(rows_per_range_ / ranges_.size() * record_bytes_),
      folder_(std::move(folder)) {}

RowSorter::~RowSorter() {
  if (file_ != nullptr) (void)std::fclose(file_);
}

void RowSorter::add(std::uint32_t number, std::string_view row) {
  const std::size_t range = number / rows_per_range_;
  std::string& held = ranges_.at(range).held;
  held.reserve(most_held_);
  held.append(reinterpret_cast<const char*>(&number), sizeof number).append(row);
  if (held.size() >= most_held_) spill(range);
}

void RowSorter::drain(const Write& write) {
  std::string records;
  std::vector<std::string_view> rows;
  for (std::size_t range = 0; range < ranges_.size(); ++range) {
    records.resize(ranges_[range].spilled_bytes);
    if (!records.empty()) {
      seek(range, 0);
      if (std::fread(records.data(), records.size(), 1, file_) != 1) fail();
    }
    records += std::exchange(ranges_[range].held, {});
    rows.resize(records.size() / record_bytes_);
    for (std::string_view rest = records; !rest.empty(); rest.remove_prefix(record_bytes_)) {
      std::uint32_t number = 0;
      std::memcpy(&number, rest.data(), sizeof number);
      rows.at(number % rows_per_range_) = rest.substr(sizeof number, record_bytes_ - sizeof number);
    }
    for (const std::string_view row : rows) write(row);
  }
}

void RowSorter::spill(std::size_t range) {
  if (file_ == nullptr) {
    std::error_code error;
    if (folder_.empty()) folder_ = std::filesystem::temp_directory_path(error);
    if (error) fail_to_write("a temporary file in TMPDIR", error.value());
    std::string name = folder_ / ".nearstone-XXXXXX";
    const int descriptor = mkostemp(name.data(), O_CLOEXEC);
    if (descriptor < 0) fail();
    unlink(name.c_str());
    file_ = fdopen(descriptor, "w+");
    if (file_ == nullptr) fail();
  }
  auto& [held, spilled_bytes] = ranges_[range];
  seek(range, spilled_bytes);
  if (std::fwrite(held.data(), held.size(), 1, file_) != 1) fail();
  spilled_bytes += held.size();
  held.clear();
  if (most_held_ == 0) held.shrink_to_fit();
}

void RowSorter::seek(std::size_t range, std::size_t offset) {
  const std::size_t start = range * rows_per_range_ * record_bytes_;
  if (fseeko(file_, static_cast<off_t>(start + offset), SEEK_SET) != 0) fail();
}

void RowSorter::fail() const {
  const int cause = errno;
  fail_to_write("a temporary file in " + folder_.string(), cause);
}

}  // namespace nearstone::formats
