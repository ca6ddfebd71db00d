// The range of timestamps. Their text form is implemented beside it.
#pragma once

#include "nearstone/attributes.h"

namespace nearstone::attributes {

constexpr bool is_in_range(Timestamp time) {
  using std::chrono::sys_days;
  using std::chrono::year;
  return time >= sys_days(year(1) / 1 / 1) && time < sys_days(year(10000) / 1 / 1);
}

}  // namespace nearstone::attributes
