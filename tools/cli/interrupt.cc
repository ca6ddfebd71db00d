// Turns the signals that end a process into a request to stop, so that a write can clean up.
#include "interrupt.h"

#include <unistd.h>

#include <atomic>
#include <csignal>

#include "nearstone/error.h"

namespace nearstone::cli {
namespace {

std::atomic<int> received{0};

void note_signal(int number) {
  if (number != SIGALRM) received = number;
  // A signal that lands just before a read begins does not wake it. The alarm does.
  alarm(1);
}

void install(int number) {
  struct sigaction action {};
  action.sa_handler = note_signal;  // Without SA_RESTART, so that a blocked read returns.
  sigaction(number, &action, nullptr);
}

}  // namespace

void defer_interrupts() {
  install(SIGALRM);
  for (const int number : {SIGINT, SIGTERM, SIGHUP}) {
    struct sigaction inherited {};
    sigaction(number, nullptr, &inherited);
    if (inherited.sa_handler != SIG_IGN) install(number);  // As under nohup.
  }
  // These become failed writes, which are cleaned up like any other failure.
  (void)std::signal(SIGPIPE, SIG_IGN);
  (void)std::signal(SIGXFSZ, SIG_IGN);
}

bool interrupted() { return received != 0; }

void stop_if_interrupted() {
  if (interrupted()) throw Error(Errc::cancelled, "interrupted");
}

void deliver_interrupt() {
  if (!interrupted()) return;
  (void)std::signal(received, SIG_DFL);
  (void)std::raise(received);
}

}  // namespace nearstone::cli
