#include "tests/stress/trial.h"

#include <fcntl.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

#include <csignal>
#include <thread>

namespace nearstone::stress {
namespace {

constexpr unsigned seconds_until_hung = 300;
constexpr std::uint64_t most_faults = 5;

void store(std::string_view text, std::span<char> place) {
  place[text.copy(place.data(), place.size() - 1)] = '\0';
}

std::atomic<std::uint64_t>& count_on(Board& board, std::string_view name) {
  while (board.is_adding_count.test_and_set()) std::this_thread::yield();
  Board::Count* count = board.counts;
  while (count->name[0] != '\0' && count->name != name) ++count;
  store(name, count->name);
  board.is_adding_count.clear();
  require(count + 1 < std::end(board.counts), "the board has no room for more counts");
  return count->number;
}

}  // namespace

std::optional<Error> error_of(const std::function<void()>& call) {
  try {
    call();
    return std::nullopt;
  } catch (const Error& error) {
    return error;
  }
}

void require_error(Errc code, std::string_view what, const std::function<void()>& call) {
  const auto error = error_of(call);
  require(error && error->code() == code, "{} gave {}", what, error ? error->what() : "no error");
}

void require_sound(const Verdict& verdict, std::uint64_t count) {
  require(verdict.is_sound(), "verify says: {}", verdict.is_sound() ? "" : verdict.damage.front());
  require(verdict.count == count, "verify counts {} items, not {}", verdict.count, count);
}

Board& Board::in(const fs::path& folder) {
  const int file = open((folder / "board").c_str(), O_RDWR | O_CREAT | O_CLOEXEC, 0600);
  require(file >= 0 && ftruncate(file, sizeof(Board)) == 0, "cannot write in {}", folder.string());
  void* memory = mmap(nullptr, sizeof(Board), PROT_READ | PROT_WRITE, MAP_SHARED, file, 0);
  close(file);
  require(memory != MAP_FAILED, "cannot map a file in {}", folder.string());
  return *static_cast<Board*>(memory);
}

void Trial::count(std::string_view name, std::uint64_t number) const {
  count_on(board, name) += number;
}

std::uint64_t Trial::counted(std::string_view name) const { return count_on(board, name); }

void Trial::note(std::string_view place) const {
  store(place, board.place);
  alarm(seconds_until_hung);
}

void Trial::attempt(std::string_view place, const std::function<void()>& run) const {
  note(place);
  try {
    run();
  } catch (const std::exception& fault) {
    if (counted("faults") + 1 >= most_faults) throw;
    report(fault.what());
  }
}

void Trial::report(std::string_view fault) const {
  count("faults");
  fmt::print(stderr, "FAULT in nearstone_stress {} --space {} --seed {}{}\n  at {}:\n  {}\n", test,
             space.name, seed, is_long ? " --long" : "", board.place, fault);
}

pid_t fork_tied() {
  const pid_t process = fork();
  require(process >= 0, "cannot start a process");
  if (process == 0) prctl(PR_SET_PDEATHSIG, SIGKILL);
  return process;
}

Child::Child(const Trial& trial, const std::string& part, std::uint64_t seed) {
  const std::string seed_text = std::to_string(seed);
  process_ = fork_tied();
  if (process_ > 0) return;
  execl("/proc/self/exe", "nearstone_stress", part.c_str(), "--space", trial.space.name.c_str(),
        "--seed", seed_text.c_str(), "--child-in", trial.folder.c_str(),
        trial.is_long ? "--long" : nullptr, nullptr);
  _exit(127);
}

Child::~Child() {
  if (process_ == 0) return;
  ::kill(process_, SIGKILL);
  wait(0);
}

int Child::wait(int options) {
  int status = 0;
  if (waitpid(process_, &status, options) == process_) process_ = 0;
  return status;
}

void Child::await(const std::function<bool()>& condition) {
  while (!condition()) {
    const int status = wait(WNOHANG);
    require(process_ != 0, "a child ended early, with the wait status {}", status);
    std::this_thread::sleep_for(std::chrono::microseconds(200));
  }
}

void Child::kill() {
  ::kill(process_, SIGKILL);
  const int status = wait(0);
  require(WIFSIGNALED(status) && WTERMSIG(status) == SIGKILL,
          "a child ended before it was killed, with the wait status {}", status);
}

void Child::join() {
  const int status = wait(0);
  require(status == 0, "a child ended with the wait status {}", status);
}

}  // namespace nearstone::stress
