// Turns the signals that end a process into a request to stop, so that a write can clean up.
#pragma once

namespace nearstone::cli {

// From now on SIGINT, SIGTERM and SIGHUP only set a flag, and make blocking reads fail.
void defer_interrupts();

[[nodiscard]] bool interrupted();

// Throws Errc::cancelled if a signal has come.
void stop_if_interrupted();

// If a signal has come, ends the process by it, which is how a shell learns to stop its script.
void deliver_interrupt();

}  // namespace nearstone::cli
