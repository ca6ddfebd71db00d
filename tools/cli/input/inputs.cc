// The rows of all the files that one command reads, in batches.
#include "input/inputs.h"

#include <fmt/core.h>

#include <algorithm>
#include <filesystem>

#include "words.h"

namespace nearstone::cli {
namespace {

// Empty for a pipe.
std::optional<std::uint64_t> size_of_input(const std::string& path) {
  if (path == "-") return {};
  std::error_code error;
  const auto status = std::filesystem::status(path, error);
  if (error) Place{path}.fail("cannot open it: " + error.message(), Errc::io);
  if (is_directory(status)) Place{path}.fail("this is a folder; name the files in it");
  if (!is_regular_file(status)) return {};
  return std::filesystem::file_size(path);
}

}  // namespace

Inputs::Inputs(std::span<const std::string> paths, Schema schema) : schema_(std::move(schema)) {
  const InputOptions& options = schema_.options;
  schema_.id_type = options.id_type;
  if (std::ranges::count(paths, "-") + (options.ids_file == "-" ? 1 : 0) > 1) {
    throw Error(Errc::invalid_argument, "standard input ('-') can be read only once");
  }
  for (const std::string& path : paths) {
    const auto size = size_of_input(path);
    total_bytes_ = size && total_bytes_ ? std::optional(*total_bytes_ + *size) : std::nullopt;
    files_.push_back(identify_input(path, options.format));
  }
  if (options.axes_stated && !schema_.geographic) {
    throw Error(Errc::invalid_argument, "--latitude and --longitude need the metric haversine");
  }
  const bool names_columns = options.id_column || !options.columns.empty();
  if (names_columns &&
      std::ranges::none_of(files_, [](auto& file) { return file.format->is_text; })) {
    throw Error(Errc::invalid_argument,
                "options that name columns need a table or JSON Lines; arrays take ids from --ids");
  }
}

const Batch* Inputs::next() {
  batch_.ids.clear();
  batch_.positions.clear();
  while (reader_ || open_next_file()) {
    reader_->read(batch_);
    if (batch_.rows() > 0) {
      batch_.dimensions = schema_.dimensions.value_or(0);
      attach_ids();
      rows_ += batch_.rows();
      return &batch_;
    }
    finished_bytes_ += source_->position();
    reader_.reset();
    source_.reset();
  }
  if (IdFile* ids = id_file(); ids != nullptr && ids->next()) {
    ids->place().fail(fmt::format("there are more ids than the {}", counted(rows_, "row")));
  }
  batch_ = {.type = batch_.type};  // Frees the buffers.
  return nullptr;
}

Progress Inputs::progress(std::string_view stage) const {
  if (!total_bytes_) return {stage, rows_, 0};
  return {stage, finished_bytes_ + (source_ ? source_->position() : 0), *total_bytes_};
}

bool Inputs::open_next_file() {
  if (next_file_ == files_.size()) return false;
  const InputFile& file = files_[next_file_++];
  source_ = std::make_unique<ByteSource>(file.path, file.may_be_gzipped);
  batch_ = {};  // Frees the buffers of another format.
  // The readers cannot count the bytes of ids that are attached later.
  if (schema_.options.ids_file) batch_.most_rows = batch_bytes / max_id_bytes;
  batch_.file = source_->name();
  reader_ = file.format->open(*source_, schema_);
  return true;
}

IdFile* Inputs::id_file() {
  if (!id_file_ && schema_.options.ids_file) {
    id_file_ = std::make_unique<IdFile>(*schema_.options.ids_file, schema_);
  }
  return id_file_.get();
}

void Inputs::attach_ids() {
  if (IdFile* ids = id_file()) {
    if (!batch_.ids.empty()) source_->place().fail("it has ids of its own; leave out --ids");
    while (batch_.ids.size() < batch_.rows()) {
      std::optional<Id> id = ids->next();
      if (!id) {
        batch_.place(batch_.ids.size())
            .fail(fmt::format("there is no id for this row: {} has only {}", ids->place().file,
                              counted(rows_ + batch_.ids.size(), "id")));
      }
      batch_.ids.push_back(std::move(*id));
    }
  }
  // Given ids could silently replace rows that were numbered.
  const bool has_ids = !batch_.ids.empty();
  if (has_ids != has_ids_.value_or(has_ids)) {
    source_->place().fail(has_ids ? "it has ids, but the files before it have none"
                                  : "it has no ids, but the files before it have");
  }
  has_ids_ = has_ids;
}

}  // namespace nearstone::cli
