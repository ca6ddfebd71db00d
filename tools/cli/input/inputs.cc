// The rows of all the files that one command reads, in batches.
#include "input/inputs.h"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <filesystem>

#include "words.h"

namespace nearstone::cli {
namespace {

std::filesystem::file_status status_of_input(const std::string& path) {
  if (path == "-") return {};
  std::error_code error;
  const auto status = std::filesystem::status(path, error);
  if (error) Place{path}.fail("cannot open it: " + error.message(), Errc::io);
  return status;
}

[[noreturn]] void refuse_call(const std::string& cause) {
  throw Error(Errc::invalid_argument, cause);
}

}  // namespace

bool has_records(std::span<const std::string> paths, const InputOptions& options) {
  return options.attributes_file || std::ranges::any_of(paths, [&](const std::string& path) {
           const InputFormat* format =
               options.format ? find_format(folded(*options.format)) : format_of_path(path);
           return format != nullptr && format->syntax == Syntax::records;
         });
}

Inputs::Inputs(std::span<const std::string> paths, Schema schema) : schema_(std::move(schema)) {
  const InputOptions& options = schema_.options;
  if (options.id_type) schema_.id_type = options.id_type;
  schema_.stored_attributes = schema_.attributes.size();
  const std::array beside{options.ids_file, options.attributes_file};
  if (std::ranges::count(paths, "-") + std::ranges::count(beside, "-") > 1) {
    refuse_call("standard input ('-') can be read only once");
  }
  for (const std::string& path : paths) {
    const auto status = status_of_input(path);
    if (!is_regular_file(status)) total_bytes_.reset();
    if (total_bytes_) *total_bytes_ += std::filesystem::file_size(path);
    files_.push_back(is_directory(status) ? InputFile{path} : identify_input(path, options.format));
  }
  check_options();
}

void Inputs::check_options() const {
  const InputOptions& options = schema_.options;
  if (options.axes_stated && !schema_.geographic()) {
    refuse_call("--latitude and --longitude need the metric haversine");
  }
  const auto has = [&](Syntax syntax) {
    return std::ranges::any_of(files_, [=](auto& file) {
      return file.format != nullptr && file.format->syntax == syntax;
    });
  };
  const auto is_record_file = [](const InputFile& file) {
    return file.format != nullptr && file.format->syntax == Syntax::records;
  };
  if (schema_.for_updates && !std::ranges::all_of(files_, is_record_file)) {
    refuse_call("update reads tables and JSON Lines with ids; --input-format names the format");
  }
  const bool names_attributes =
      !options.types.empty() || (options.attributes && !options.attributes->empty());
  if (names_attributes && !has(Syntax::records) && !options.attributes_file) {
    refuse_call("--attributes and --types need a table, JSON Lines or --attributes-file");
  }
  const bool names_columns = (options.id_column && !options.attributes_file) ||
                             !options.columns.empty() || options.text_column || options.set_column;
  if (names_columns && !has(Syntax::records)) {
    refuse_call(std::string("options that name columns need a table or JSON Lines; ") +
                (has(Syntax::lines) ? "pass --input-format csv or --input-format jsonl"
                                    : "arrays take ids from --ids"));
  }
  const auto folder = std::ranges::find(files_, nullptr, &InputFile::format);
  if (folder == files_.end()) {
    if (!options.include.empty()) refuse_call("--include needs a folder");
  } else if (options.format &&
             identify_input("-", options.format).format->syntax != Syntax::lines) {
    refuse_call(
        fmt::format("{}: each file of a folder is read as one text; to read them as {}, "
                    "name the files",
                    folder->path, *options.format));
  }
}

const Batch* Inputs::next() {
  batch_.clear();
  if (!attribute_file_ && schema_.options.attributes_file) {
    attribute_file_ = std::make_unique<AttributeFile>(schema_);
  }
  while (reader_ || open_next_file()) {
    limit_rows();
    reader_->read(batch_);
    if (batch_.rows() > 0) {
      batch_.dimensions = schema_.row_length.value_or(0);
      attach_ids();
      if (attribute_file_) attribute_file_->attach(batch_);
      if (schema_.for_updates) batch_.attributes.resize(batch_.rows());
      require_ids_throughout();
      rows_ += batch_.rows();
      return &batch_;
    }
    if (source_) finished_bytes_ += source_->position();
    reader_.reset();
    source_.reset();
  }
  if (IdFile* ids = id_file(); ids != nullptr && ids->next()) {
    ids->place().fail(fmt::format("there are more ids than the {}", counted(rows_, "row")));
  }
  if (attribute_file_) attribute_file_->finish();
  if (rows_ > 0) schema_.require_named_fields();
  batch_ = {.type = batch_.type};  // Frees the buffers.
  return nullptr;
}

Matrix Inputs::no_rows() const {
  if (schema_.type && is_document(*schema_.type)) return Matrix({}, *schema_.type);
  return {nullptr, batch_.type, 0, schema_.row_length.value_or(schema_.dimensions.value_or(0))};
}

Progress Inputs::progress(std::string_view stage) const {
  if (!total_bytes_) return {stage, rows_, 0};
  return {stage, finished_bytes_ + (source_ ? source_->position() : 0), *total_bytes_};
}

bool Inputs::open_next_file() {
  if (next_file_ == files_.size()) return false;
  const InputFile& file = files_[next_file_++];
  schema_.row_length.reset();
  batch_ = {};  // Frees the buffers of another format.
  if (file.format == nullptr) {
    batch_.file = file.path;
    reader_ = open_folder(file.path, id_prefix(file.path), schema_);
    return true;
  }
  source_ = std::make_unique<ByteSource>(file.path, file.may_be_gzipped);
  batch_.file = source_->name();
  reader_ = file.format->open(*source_, schema_);
  return true;
}

// Files of the same name in two folders must not replace each other.
std::string Inputs::id_prefix(const std::string& folder) const {
  if (std::ranges::count(files_, nullptr, &InputFile::format) < 2) return "";
  const std::string prefix = (std::filesystem::path(folder) / "").lexically_normal();
  return prefix == "." ? "" : prefix;
}

IdFile* Inputs::id_file() {
  if (!id_file_ && schema_.options.ids_file) {
    id_file_ = std::make_unique<IdFile>(*schema_.options.ids_file, schema_);
  }
  return id_file_.get();
}

// The readers cannot count the bytes of what is attached later.
void Inputs::limit_rows() {
  batch_.most_rows = schema_.options.ids_file ? batch_bytes / max_id_bytes : batch_rows;
  if (attribute_file_) batch_.most_rows = std::min(batch_.most_rows, attribute_file_->rows_ready());
}

void Inputs::attach_ids() {
  if (IdFile* ids = id_file()) {
    if (!batch_.ids.empty()) Place{batch_.file}.fail("it has ids of its own; leave out --ids");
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
}

// Given ids could silently replace rows that were numbered.
void Inputs::require_ids_throughout() {
  const bool has_ids = !batch_.ids.empty();
  if (has_ids != has_ids_.value_or(has_ids)) {
    Place{batch_.file}.fail(has_ids ? "it has ids, but the files before it have none"
                                    : "it has no ids, but the files before it have");
  }
  has_ids_ = has_ids;
}

}  // namespace nearstone::cli
