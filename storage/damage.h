// The error for stored bytes that are not as they were written.
#pragma once

#include <filesystem>
#include <optional>
#include <string>
#include <string_view>

#include "nearstone/error.h"

namespace nearstone::storage {

class Damage : public Error {
 public:
  Damage(const std::filesystem::path& index, std::string_view fault)
      : Error(Errc::corrupt, "the index " + index.string() + " is damaged: " + std::string(fault) +
                                 "; verify says more, and compact or a backup can restore it"),
        fault_(std::string(fault)) {}

  [[nodiscard]] const char* fault() const noexcept { return fault_.what(); }

 private:
  std::runtime_error fault_;  // A string that is copied without throwing.
};

// Runs `work`, and returns the fault that stopped it, if any did.
template <class Work>
std::optional<std::string> damage_in(const Work& work) {
  try {
    work();
    return std::nullopt;
  } catch (const Damage& damage) {
    return damage.fault();
  }
}

}  // namespace nearstone::storage
