// Exports the items of an index, in any format that `build` reads.
#include "formats/export_file.h"

#include <fmt/core.h>

#include <algorithm>
#include <list>
#include <vector>

#include "formats/draft_file.h"
#include "formats/file_format.h"
#include "formats/item_writer.h"
#include "formats/row_sorter.h"
#include "formats/value_writer.h"

namespace nearstone::formats {
namespace {

namespace fs = std::filesystem;

constexpr std::string_view or_values_only = "or leave them out with values_only (--values-only)";

[[noreturn]] void refuse_call(const std::string& cause) {
  throw Error(Errc::invalid_argument, cause);
}

[[noreturn]] void refuse_changed_index() {
  throw Error(Errc::io, "the index changed while it was exported; export it again");
}

const FileFormat& choose_format(const fs::path& path, const std::optional<std::string>& name) {
  if (const FileFormat* format = name ? find_file_format(*name) : file_format_of(path)) {
    return *format;
  }
  refuse_call(
      fmt::format("{}; give a name that ends in, or a format (--format) that is, one of: {}",
                  name ? fmt::format("the format '{}' cannot be exported", *name)
                       : path.string() + ": its name does not tell its format",
                  file_format_names()));
}

// Readers trim such a line, pass over an empty one, and take an object for JSON Lines.
void append_id_line(std::string& out, const Id& id) {
  const std::string text = id.to_string();
  const auto is_blank = [](char c) { return c == ' ' || c == '\t'; };
  if (text.empty() || is_blank(text.front()) || is_blank(text.back()) || !fits_on_a_line(text) ||
      (text.starts_with('{') && text.find('"') != std::string::npos)) {
    throw Error(Errc::invalid_value,
                fmt::format("the id '{}' would not read back from a line of its own; give the ids "
                            "a file whose name ends in .jsonl",
                            text));
  }
  out.append(text) += '\n';
}

// Where a format cannot hold the ids, they may still be 0, 1, 2, ..., and so the row numbers.
enum class Numbering : std::uint8_t { other, in_order, shuffled };

class Export {
 public:
  // Names only grow, so those that are read after the reader's state are enough for it.
  Export(const Index& index, const FileFormat& format, const ExportOptions& options)
      : index_(index),
        format_(format),
        options_(options),
        reader_(index.export_items(options.where)),
        info_(index.info()),
        total_(options.where.text ? index.count_where(options.where) : info_.count) {
    require_fit(format, info_.type);
    if (format.rows && has_companion()) {
      refuse_call(
          fmt::format("the format {} holds ids and attributes itself, and takes no files "
                      "for them",
                      format.name));
    }
    if (format.rows) return;
    if (!has_companion()) numbering_ = find_numbering();
    if (!options.values_only) refuse_losses();
  }

  Write open(const fs::path& path) {
    DraftFile& file = files_.emplace_back(path, options_.force);
    file.open(asks_for_gzip(path));
    if (std::ranges::count(files_, file.destination(), &DraftFile::destination) > 1) {
      refuse_call(path.string() + " is named twice; give each file its own name");
    }
    return [&file](std::string_view bytes) { file.write(bytes); };
  }

  ExportSummary run(const Write& write) {
    if (format_.rows) {
      const bool all = !options_.values_only;
      tables_.emplace_back(*format_.rows, info_, options_.columns, write,
                           ItemParts{.id = all, .attributes = all});
    } else {
      values_.emplace(format_, info_, total_, options_.round, write);
    }
    if (options_.ids) open_ids(*options_.ids);
    if (options_.attributes_file) open_attributes(*options_.attributes_file);
    if (numbering_ != Numbering::shuffled) {
      add_as_they_come();
    } else if (info_.type == ValueType::text) {
      add_by_id();
    } else {
      add_sorted();
    }
    return finish();
  }

 private:
  [[nodiscard]] bool has_companion() const { return options_.ids || options_.attributes_file; }

  // Ids differ, so it is enough that all are below their count.
  [[nodiscard]] Numbering find_numbering() const {
    if (total_ == 0) return Numbering::in_order;
    if (info_.id_type != IdType::uint64 || !index_.contains(total_ - 1)) return Numbering::other;
    Numbering numbering = Numbering::in_order;
    std::uint64_t row = 0;
    ItemReader reader = index_.export_items(options_.where);
    for (auto items = reader.next(); !items.empty(); items = reader.next()) {
      for (const Item& item : items) {
        if (item.id.number() >= total_) return Numbering::other;
        if (item.id.number() != row) numbering = Numbering::shuffled;
        report("checking ids", row++);
      }
    }
    return numbering;
  }

  void refuse_losses() const {
    const auto has_values = [](const AttributeInfo& a) { return a.type != AttributeType::null; };
    if (!options_.attributes_file && std::ranges::any_of(info_.attributes, has_values)) {
      refuse_call(
          fmt::format("the format {} cannot hold the attributes; name a file for them with "
                      "attributes_file (--attributes-file), {}",
                      format_.name, or_values_only));
    }
    if (!has_companion() && numbering_ == Numbering::other) {
      refuse_call(
          fmt::format("the format {} cannot hold the ids, and they are not the row "
                      "numbers; name a file for them with ids (--ids), {}",
                      format_.name, or_values_only));
    }
  }

  void open_ids(const fs::path& path) {
    const FileFormat* format = file_format_of(path);
    if (path != "-" && (format == nullptr || format->container == Container::lines)) {
      write_id_lines_ = open(path);
    } else if (format != nullptr && format->rows == RowFormat::jsonl) {
      tables_.emplace_back(RowFormat::jsonl, info_, options_.columns, open(path),
                           ItemParts{.value = false, .attributes = false});
    } else {
      refuse_call(path.string() + ": ids are written to a .txt or .jsonl file");
    }
  }

  // With the ids no row is empty, and readers pass over those that are.
  void open_attributes(const fs::path& path) {
    const FileFormat* format = file_format_of(path);
    if (format == nullptr || !format->rows) {
      refuse_call(path.string() + ": attributes are written to a .jsonl, .csv or .tsv file");
    }
    tables_.emplace_back(*format->rows, info_, options_.columns, open(path),
                         ItemParts{.value = false});
  }

  void add_as_they_come() {
    for (auto items = reader_.next(); !items.empty(); items = reader_.next()) {
      for (const Item& item : items) add(item);
    }
  }

  void add_by_id() {
    for (std::uint64_t id = 0; id < total_; ++id) {
      if (const std::optional<Item> item = index_.get(id)) add(*item);
    }
  }

  // Many times as fast as getting each item by its id.
  void add_sorted() {
    const fs::path folder = files_.empty() ? "" : files_.front().destination().parent_path();
    std::optional<RowSorter> sorter;
    std::uint64_t rows = 0;
    for (auto items = reader_.next(); !items.empty(); items = reader_.next()) {
      for (const Item& item : items) {
        report("sorting", rows++);
        if (item.id.number() >= total_) refuse_changed_index();
        const std::string_view row = values_->encode(item);
        if (!sorter) sorter.emplace(total_, row.size(), folder);
        sorter->add(item.id.number(), row);
      }
    }
    if (rows != total_) refuse_changed_index();
    sorter->drain([&](std::string_view row) {
      report("exporting", count_++);
      values_->add(row);
    });
  }

  void add(const Item& item) {
    report("exporting", count_++);
    if (values_) values_->add(values_->encode(item));
    for (ItemWriter& table : tables_) table.add(item);
    if (!write_id_lines_) return;
    id_line_.clear();
    append_id_line(id_line_, item.id);
    write_id_lines_(id_line_);
  }

  void report(std::string_view stage, std::uint64_t done) const {
    constexpr std::uint64_t items_per_report = 64;
    if (done % items_per_report != 0 || !options_.progress) return;
    if (!options_.progress({stage, done, total_})) {
      throw Error(Errc::cancelled, "the export was cancelled");
    }
  }

  ExportSummary finish() {
    // An array's header has promised that many.
    if (values_ && count_ != total_) refuse_changed_index();
    ExportSummary summary{count_};
    if (values_) values_->flush();
    for (ItemWriter& table : tables_) {
      table.flush();
      summary.altered_texts += table.altered_texts();
    }
    for (DraftFile& file : files_) file.finish();
    for (DraftFile& file : files_) file.publish();
    return summary;
  }

  const Index& index_;
  const FileFormat& format_;
  const ExportOptions& options_;
  ItemReader reader_;
  Info info_;
  std::uint64_t total_;
  Numbering numbering_ = Numbering::other;

  std::list<DraftFile> files_;
  std::optional<ValueWriter> values_;
  std::list<ItemWriter> tables_;
  Write write_id_lines_;
  std::string id_line_;
  std::uint64_t count_ = 0;
};

}  // namespace

ExportSummary export_file(const Index& index, const fs::path& path, const ExportOptions& options) {
  Export job(index, choose_format(path, options.format), options);
  return job.run(job.open(path));
}

ExportSummary export_stream(const Index& index, const Write& write, const ExportOptions& options) {
  return Export(index, choose_format({}, options.format.value_or("jsonl")), options).run(write);
}

}  // namespace nearstone::formats
