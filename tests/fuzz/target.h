// What is fuzzed: a parser, with the promises that it must keep for any bytes.
#pragma once

#include <source_location>
#include <span>
#include <string>
#include <string_view>
#include <vector>

namespace nearstone::fuzz {

using Bytes = std::string_view;
using Seeds = std::vector<std::string>;

struct Target {
  std::string_view name;
  Seeds (*seeds)();
  // An exception that leaves it is a finding.
  void (*run)(Bytes input);
};

extern const Target arrays;
extern const Target filters;
extern const Target meta;
extern const Target pages;
extern const Target patches;
extern const Target records;
extern const Target timestamps;

void require(bool holds, std::source_location place = std::source_location::current());

// 0 if there is none.
unsigned char take_byte(Bytes& input);

// A copy that ends where its allocation does, so that the sanitizer sees a read past it.
class Fenced {
 public:
  explicit Fenced(Bytes bytes) : bytes_(bytes.begin(), bytes.end()) {}
  [[nodiscard]] Bytes bytes() const { return {bytes_.data(), bytes_.size()}; }

 private:
  std::vector<char> bytes_;
};

// Reads each as its type, so that the sanitizers check its place and its alignment.
template <class T>
void touch(const T* values, std::size_t count) {
  for (std::size_t i = 0; i < count; ++i) {
    [[maybe_unused]] const volatile T value = values[i];
  }
}

template <class Range>
void touch(const Range& values) {
  touch(values.data(), values.size());
}

}  // namespace nearstone::fuzz
