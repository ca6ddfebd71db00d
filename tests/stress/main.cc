// Runs the stress tests of docs/reliability.md, each on each space, and adds up their counts.

#include <getopt.h>
#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <chrono>
#include <cstring>
#include <map>

#include "tests/stress/trial.h"

namespace nearstone::stress {
namespace {

constexpr std::string_view usage =
    R"(usage: nearstone_stress NAME... [--long] [--seed N] [--space SPACE] [--jobs N]
NAME is histories, kills, power, errors, damage, readers or threads.
)";

struct Test {
  std::string_view name;
  void (*run)(const Trial&);
  std::size_t long_spaces = 1;  // So many of spaces() for the long form.
};

struct Request {
  std::vector<Test> tests;
  bool is_long = false;
  std::uint64_t seed = 1;
  std::size_t jobs = 1;
  const Space* space = nullptr;
  fs::path child_in;  // The folder of the trial that started this process.
};

template <class Range>
const auto& named(const Range& all, std::string_view name) {
  for (const auto& one : all) {
    if (one.name == name) return one;
  }
  throw std::invalid_argument(fmt::format("there is no \"{}\"", name));
}

std::uint64_t number_in(const std::string& text) {
  if (text.empty() || text.size() > 19 || text.find_first_not_of("0123456789") != std::string::npos)
    throw std::invalid_argument(fmt::format("\"{}\" is no whole number of up to 19 digits", text));
  return std::stoull(text);
}

Request parse_request(int count, char** words) {
  const std::size_t narrow = spaces().size() - 1;
  const std::array tests{Test{"histories", test_histories, spaces().size()},
                         Test{"kills", test_kills, narrow},
                         Test{"power", test_power, narrow},
                         Test{"errors", test_errors, family_count},
                         Test{"damage", test_damage, narrow},
                         Test{"readers", test_readers, narrow},
                         Test{"threads", test_threads, family_count},
                         Test{"race", race_on_purpose},
                         Test{"victim", play_victim},
                         Test{"reader", play_reader}};
  const std::array<option, 6> options{{{"long", no_argument, nullptr, 'l'},
                                       {"seed", required_argument, nullptr, 's'},
                                       {"jobs", required_argument, nullptr, 'j'},
                                       {"space", required_argument, nullptr, 'p'},
                                       {"child-in", required_argument, nullptr, 'c'}}};
  Request request;
  for (int letter = 0; (letter = getopt_long(count, words, "", options.data(), nullptr)) != -1;) {
    switch (letter) {
      case 'l': request.is_long = true; break;
      case 's': request.seed = number_in(optarg); break;
      case 'j': request.jobs = std::max<std::size_t>(number_in(optarg), 1); break;
      case 'p': request.space = &named(spaces(), optarg); break;
      case 'c': request.child_in = optarg; break;
      default: throw std::invalid_argument("an option is wrong");
    }
  }
  for (int i = optind; i < count; ++i) request.tests.push_back(named(tests, words[i]));
  if (request.tests.empty()) throw std::invalid_argument("name a test");
  return request;
}

// In memory where there is room: no test relies on a real disk.
fs::path make_scratch_folder() {
  std::error_code absent;
  const bool has_room = fs::space("/dev/shm", absent).available >> 30 >= 2 && !absent;
  std::string name =
      (has_room ? "/dev/shm" : fs::temp_directory_path()) / "nearstone-stress-XXXXXX";
  require(mkdtemp(name.data()) != nullptr, "cannot make the folder {}", name);
  return fs::canonical(name);
}

int run_here(const Test& test, const Trial& trial) {
  try {
    test.run(trial);
  } catch (const std::exception& fault) {
    trial.report(fault.what());
  }
  return trial.counted("faults") == 0 ? 0 : 1;
}

// This process never opens an index, so it can fork. Each trial's crash is then one more fault.
class Runner {
 public:
  Runner(const Test& test, const Request& request) : test_(test), request_(request) {}

  bool run() {
    const auto start = std::chrono::steady_clock::now();
    const std::span chosen =
        request_.space != nullptr
            ? std::span(request_.space, 1)
            : std::span(spaces()).first(request_.is_long ? test_.long_spaces : family_count);
    // The last is the slowest.
    for (std::size_t left = chosen.size(); left > 0; --left) {
      if (running_.size() == request_.jobs) finish_one();
      begin(chosen[left - 1]);
    }
    while (!running_.empty()) finish_one();
    const std::chrono::duration<double> time = std::chrono::steady_clock::now() - start;
    fmt::print("{}: seed {}, {} indexes, {:.0f} s\n", test_.name, request_.seed, chosen.size(),
               time.count());
    for (const auto& [name, number] : totals_) fmt::print("{:>12}  {}\n", number, name);
    return totals_["faults"] == 0;
  }

 private:
  void begin(const Space& space) {
    const fs::path folder = make_scratch_folder();
    const Trial trial{std::string(test_.name), space,  request_.seed,
                      request_.is_long,        folder, Board::in(folder)};
    fs::create_directory(trial.index().parent_path());
    std::fflush(stdout);
    const pid_t process = fork_tied();
    if (process == 0) {
      trial.note("the start");
      std::exit(run_here(test_, trial));
    }
    running_.emplace(process, trial);
  }

  void finish_one() {
    int status = 0;
    const Trial trial = running_.extract(wait(&status)).mapped();
    if (WIFSIGNALED(status)) {
      trial.report(WTERMSIG(status) == SIGALRM ? "it hung" : strsignal(WTERMSIG(status)));
    } else if (status != 0 && trial.counted("faults") == 0) {
      trial.report(fmt::format("it ended with the status {}", WEXITSTATUS(status)));
    }
    for (const Board::Count& count : trial.board.counts) {
      if (count.name[0] != '\0') totals_[count.name] += count.number;
    }
    if (status == 0) {
      fs::remove_all(trial.folder);
    } else {
      fmt::print(stderr, "  The files are kept in {}\n", trial.folder.string());
    }
  }

  const Test& test_;
  const Request& request_;
  std::map<pid_t, Trial> running_;
  std::map<std::string, std::uint64_t> totals_;
};

int run(const Request& request) {
  if (!request.child_in.empty()) {
    const Test& part = request.tests.front();
    return run_here(part, {std::string(part.name), *request.space, request.seed, request.is_long,
                           request.child_in, Board::in(request.child_in)});
  }
  bool passed = true;
  for (const Test& test : request.tests) passed = Runner(test, request).run() && passed;
  return passed ? 0 : 1;
}

}  // namespace
}  // namespace nearstone::stress

int main(int count, char** words) {
  using namespace nearstone::stress;
  try {
    return run(parse_request(count, words));
  } catch (const std::exception& error) {
    fmt::print(stderr, "nearstone_stress: {}\n{}", error.what(), usage);
    return 2;
  }
}
