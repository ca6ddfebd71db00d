// One command's options, as they are declared to CLI11.
#pragma once

#include <fmt/core.h>

#include <CLI/App.hpp>
#include <functional>
#include <string>
#include <string_view>
#include <vector>

#include "nearstone/error.h"
#include "request.h"

namespace nearstone::cli {

// CLI11 takes an argument in brackets for a list, but "[CLS]" is an id. While it is parsed, such an
// argument ends in a NUL, which no real one can contain.
inline void shield(std::string& argument) {
  if (argument.starts_with('[') && argument.ends_with(']')) argument += '\0';
}

inline std::string unshielded(const std::string& argument) {
  return argument.substr(0, argument.find('\0'));
}

inline std::string to_text(std::string_view text) { return std::string(text); }

// Values are read by our own functions: CLI11's take 010 for octal and round reals twice.
class Command {
 public:
  Command(CLI::App& app, Request& request, void (*run)(const Request&), const std::string& name,
          const std::string& purpose, const std::string& examples,
          const std::string& folder_name = "INDEX")
      : app_(*app.add_subcommand(name, purpose)) {
    app_.footer("Examples:\n" + examples);
    app_.callback([&request, run] { request.command = run; });
    option(folder_name, "", request.index, to_text, "The index's folder")->required();
  }

  void heading(std::string text) { heading_ = std::move(text); }

  [[nodiscard]] bool has(const std::string& name) const {
    return app_.get_option_no_throw(name) != nullptr;
  }

  template <class Target, class Read>
  CLI::Option* option(const std::string& name, const std::string& value_name, Target& target,
                      Read read, const std::string& help) {
    return add(
        name, value_name, [&target, read](auto text) { target = read(text); }, help);
  }

  CLI::Option* list(const std::string& name, std::vector<std::string>& target,
                    const std::string& help) {
    const auto take = [&target](std::string_view text) { target.emplace_back(text); };
    return add(name, "", take, help)->expected(1, -1)->allow_extra_args();
  }

  CLI::Option* flag(const std::string& name, bool& target, const std::string& help) {
    return app_.add_flag(name, target, help)->group(heading_);
  }

  CLI::Option* add(const std::string& name, const std::string& value_name,
                   const std::function<void(std::string_view)>& take, const std::string& help) {
    const auto take_all = [name, take](const std::vector<std::string>& values) {
      try {
        for (const std::string& value : values) take(unshielded(value));
      } catch (const Error& error) {
        throw Error(Errc::invalid_argument, fmt::format("{}: {}", name, error.what()));
      }
      return true;
    };
    return app_.add_option(name, CLI::callback_t(take_all), help)
        ->type_name(value_name)
        ->group(heading_);
  }

 private:
  CLI::App& app_;
  std::string heading_ = "Options";
};

}  // namespace nearstone::cli
