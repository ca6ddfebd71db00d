// Judges what a column holds from its first cells.
#pragma once

#include <string>
#include <string_view>

#include "mapping/roles.h"

namespace nearstone::cli {

using mapping::Content;

// With either decimal mark.
bool is_number(std::string_view cell);

// A column of a table, or a field of JSON Lines.
class Column {
 public:
  std::string name;
  bool has_own_name = true;  // Or else it is named after its position.

  void see(std::string_view cell);

  // What most cells are. Numbers that are badly written or missing count as numbers, so that they
  // are reported as errors and do not make the column drop out of the vector.
  [[nodiscard]] Content content() const;
  [[nodiscard]] IdType id_type() const;
  [[nodiscard]] bool is_unseen() const { return cells_ == 0; }
  [[nodiscard]] bool all_integers() const { return integers_ == cells_; }
  // Whether the cells go 0, 1, 2, ... or 1, 2, 3, ...
  [[nodiscard]] bool counts_rows() const { return cells_ >= 3 && in_sequence_ == cells_; }
  // Whether some cells are digits that no uint64 prints as, like 007.
  [[nodiscard]] bool has_codes() const { return has_codes_; }

  // How many more numbers have a decimal comma than a point. 1,234 and 1.234 settle nothing.
  [[nodiscard]] int comma_lead() const { return comma_lead_; }

  // Valid for as long as the name is.
  [[nodiscard]] mapping::ColumnFacts facts() const {
    return {name, has_own_name, content(), all_integers(), counts_rows(), has_codes()};
  }

 private:
  void see_digits(std::string_view digits);

  int cells_ = 0;  // Those that are not empty.
  int numbers_ = 0;
  int integers_ = 0;
  int near_numbers_ = 0;
  int lists_ = 0;
  int words_ = 0;
  int truths_ = 0;  // Among the words.
  int in_sequence_ = 0;
  int comma_lead_ = 0;
  bool counts_from_one_ = false;
  bool has_codes_ = false;
};

}  // namespace nearstone::cli
