// Streams input files into a builder or a batch, and says what was taken for what.
#include "commands/loading.h"

#include <fmt/core.h>

#include <algorithm>

#include "commands/common.h"
#include "interrupt.h"
#include "words.h"

namespace nearstone::cli {
namespace {

std::string describe_ids(const Schema& schema, const Mapping& mapping, std::string_view numbering) {
  const std::optional<std::string>& file = schema.options.ids_file;
  if (schema.has_path_ids) return "the files' paths";
  if (!schema.id_type || (!mapping.id && !file)) return std::string(numbering);
  return fmt::format("{} ({})", mapping.id ? "column " + *mapping.id : *file,
                     name_of(*schema.id_type));
}

std::string describe_value(const Schema& schema, const Mapping& mapping, const Matrix& first) {
  const std::string origin = mapping.values.empty() ? "" : " from " + listed(mapping.values);
  if (schema.type == ValueType::text) {
    if (origin.empty()) return schema.has_path_ids ? "Text: each file" : "Text: each line";
    return "Text:" + origin;
  }
  if (is_document(first.type)) {
    return (first.type == ValueType::set ? "Set: tokens" : "Weights: tokens") + origin;
  }
  if (schema.geographic()) {
    const bool by_column = mapping.values.size() == 2;
    return "Vector: " + (by_column ? describe_values(mapping, "") : "latitude, then longitude");
  }
  const std::string_view unit = first.type == ValueType::bits ? "bit" : "value";
  return fmt::format("Vector: {}{}", counted(first.dimensions, unit), origin);
}

std::uint64_t count_empty(const Batch& batch) {
  const std::string_view blanks = batch.type == ValueType::text ? " \t\r\n" : "";
  return std::ranges::count_if(batch.documents, [&](std::string_view document) {
    return document.find_first_not_of(blanks) == std::string_view::npos;
  });
}

}  // namespace

ProgressCallback Loading::progress() {
  return [this](const Progress& library) {
    bar_.show(reading_ ? inputs_.progress("reading") : library);
    return !interrupted();
  };
}

void Loading::tell_roles(const Matrix& first, std::string_view numbering) {
  const Schema& schema = inputs_.schema();
  const Mapping mapping = schema.first_columns.value_or(Mapping{});
  tell(request_, "Ids: " + describe_ids(schema, mapping, numbering));
  tell(request_, describe_value(schema, mapping, first));
  tell_attributes();
}

// Later rows may bring more names, or the first value of one.
void Loading::tell_attributes() {
  constexpr std::size_t most = 40;
  const std::vector<AttributeInfo>& taken = inputs_.schema().attributes_taken;
  if (taken == told_attributes_) return;
  tell(request_, fmt::format("Attributes{}: {}", told_attributes_.empty() ? "" : " in the end",
                             describe_attributes(taken, most)));
  told_attributes_ = taken;
}

std::uint64_t Loading::feed(const Batch* first, const TakeRows& take) {
  std::uint64_t rows = 0;
  for (const Batch* batch = first; batch != nullptr; batch = inputs_.next()) {
    bar_.show(inputs_.progress("reading"));
    batch->with_places([&] { take(*batch); }, rows);
    rows += batch->rows();
    empty_documents_ += count_empty(*batch);
  }
  reading_ = false;
  stop_if_interrupted();
  return rows;
}

void Loading::tell_remarks() {
  bar_.erase();
  tell_attributes();
  const Schema& schema = inputs_.schema();
  for (const std::string& remark : schema.remarks) tell(request_, remark);
  if (!schema.unused_fields.empty()) tell(request_, "Not stored: " + listed(schema.unused_fields));
  if (empty_documents_ > 0) {
    tell(request_,
         fmt::format("Empty: {}; all empty items are equal", counted(empty_documents_, "row")));
  }
}

}  // namespace nearstone::cli
