// The nearstone command: runs a request and turns its outcome into an exit status.
#include <exception>
#include <optional>
#include <string>

#include "commands/mistakes.h"
#include "interrupt.h"
#include "nearstone/error.h"
#include "output/streams.h"
#include "request.h"

namespace {

constexpr int failure = 1;
constexpr int wrong_call = 2;

int report(const std::string& message, int status) {
  using nearstone::cli::interrupted;
  nearstone::cli::write_message("nearstone: " + (interrupted() ? "interrupted" : message));
  nearstone::cli::deliver_interrupt();
  return status;
}

}  // namespace

int main(int argc, char** argv) {
  using nearstone::Errc;
  std::optional<nearstone::cli::Request> request;
  try {
    request = nearstone::cli::parse_request({argv + 1, argv + argc});
    if (request) request->command(*request);
    return 0;
  } catch (const nearstone::Error& error) {
    if (error.code() != Errc::invalid_argument) return report(error.what(), failure);
    return report(request ? explain_mistake(*request, error.what()) : error.what(), wrong_call);
  } catch (const std::bad_alloc&) {
    return report("out of memory; pass a smaller --memory", failure);
  } catch (const std::exception& error) {
    return report(error.what(), failure);
  }
}
