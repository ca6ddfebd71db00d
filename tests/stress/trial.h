// One run of one test on one space, in a process and a scratch folder of its own.
#pragma once

#include <fmt/core.h>
#include <sys/types.h>

#include <atomic>
#include <filesystem>
#include <functional>
#include <stdexcept>

#include "tests/stress/space.h"

namespace nearstone::stress {

namespace fs = std::filesystem;

// The library did not keep a promise.
struct Fault : std::runtime_error {
  using std::runtime_error::runtime_error;
};

template <class... Values>
void require(bool holds, fmt::format_string<Values...> otherwise, Values&&... values) {
  if (!holds) throw Fault(fmt::format(otherwise, std::forward<Values>(values)...));
}

// Empty if `call` succeeds.
std::optional<Error> error_of(const std::function<void()>& call);
void require_error(Errc code, std::string_view what, const std::function<void()>& call);
void require_sound(const Verdict& verdict, std::uint64_t count);

// How far a writer has come. A state lies between the writes acknowledged and those begun.
struct Position {
  std::atomic<std::uint64_t> begun;
  std::atomic<std::uint64_t> acknowledged;
};

// What the processes of one trial share, in a mapped file. It outlasts any crash of theirs.
struct Board {
  struct Count {
    char name[120];
    std::atomic<std::uint64_t> number;
  };

  // Starts as zeros, and stays mapped until the process ends.
  static Board& in(const fs::path& folder);

  char place[400];  // What the trial was doing last.
  std::atomic_flag is_adding_count;
  Count counts[80];
  Position position;
  std::atomic<std::uint64_t> children;
  std::atomic<std::uint64_t> looks;  // That readers have taken.
  std::atomic<bool> is_over;
};

struct Trial {
  [[nodiscard]] fs::path index() const { return folder / "disk" / "index.ns"; }
  [[nodiscard]] std::size_t scaled(std::size_t short_form, std::size_t long_form) const {
    return is_long ? long_form : short_form;
  }
  [[nodiscard]] std::size_t space_number() const { return &space - spaces().data(); }
  [[nodiscard]] Random random() const { return Random(mix(seed, space_number())); }
  // Adds to a figure of the report. Any thread or child may call it.
  void count(std::string_view name, std::uint64_t number = 1) const;
  [[nodiscard]] std::uint64_t counted(std::string_view name) const;
  // Names the place for the report of a fault, crash or hang.
  void note(std::string_view place) const;
  // Runs a case that others do not depend on: its fault is reported, and the trial goes on.
  void attempt(std::string_view place, const std::function<void()>& run) const;
  void report(std::string_view fault) const;

  std::string test;
  const Space& space;
  std::uint64_t seed;
  bool is_long;
  fs::path folder;
  Board& board;
};

// As fork(), but the child does not outlive this process.
pid_t fork_tied();

// This program, started afresh in a part of the same trial. It ends with this object at the latest.
class Child {
 public:
  Child(const Trial& trial, const std::string& part, std::uint64_t seed);
  Child(const Child&) = delete;
  Child& operator=(const Child&) = delete;
  ~Child();

  // These throw if the child failed by itself.
  void await(const std::function<bool()>& condition);
  void kill();
  void join();

 private:
  int wait(int options);

  pid_t process_;
};

// The tests, each in the file of its name, and the parts that their children play.
void test_histories(const Trial& trial);
void test_kills(const Trial& trial);
void test_power(const Trial& trial);
void test_errors(const Trial& trial);
void test_damage(const Trial& trial);
void test_readers(const Trial& trial);
void test_threads(const Trial& trial);
void play_victim(const Trial& trial);
void play_reader(const Trial& trial);
void race_on_purpose(const Trial& trial);

}  // namespace nearstone::stress
