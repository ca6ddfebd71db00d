// Streams input files into a builder or a batch, and says what was taken for what.
#pragma once

#include <cstdint>
#include <functional>
#include <span>

#include "input/inputs.h"
#include "output/progress_bar.h"
#include "request.h"

namespace nearstone::cli {

class Loading {
 public:
  using TakeRows = std::function<void(const Batch& rows)>;

  Loading(const Request& request, Inputs& inputs)
      : request_(request), inputs_(inputs), bar_(!request.quiet) {}

  // For the builder or the batch. Refers to this object.
  [[nodiscard]] ProgressCallback progress();
  // Said as soon as the first rows are read, so that a long load can be stopped if it is wrong.
  // `numbering` stands for the ids of rows that have none.
  void tell_roles(const Matrix& first, std::string_view numbering);
  // The same for rows that have no values.
  void tell_attributes();
  // Hands over `first`, which may be null, and all the batches after it. Returns their rows.
  std::uint64_t feed(const Batch* first, const TakeRows& take);
  // Ends the bar, and says what only the whole input shows.
  void tell_remarks();

 private:
  const Request& request_;
  Inputs& inputs_;
  ProgressBar bar_;
  bool reading_ = true;  // Then only the files know how much is left.
  std::uint64_t empty_documents_ = 0;
  std::vector<AttributeInfo> told_attributes_;
};

}  // namespace nearstone::cli
