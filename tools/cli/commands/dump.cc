// nearstone dump: prints the stored structure as text.
#include <ostream>
#include <streambuf>

#include "commands/commands.h"
#include "commands/common.h"
#include "formats/escape.h"
#include "output/streams.h"

namespace nearstone::cli {
namespace {

// Passes whole lines on to standard output, made printable, since they contain ids.
class PrintableLines : public std::streambuf {
 public:
  void finish() { write_output(ready_ + formats::printable(line_)); }

 protected:
  int_type overflow(int_type character) override {
    if (character != '\n') {
      line_ += traits_type::to_char_type(character);
      return character;
    }
    ready_.append(formats::printable(line_)) += '\n';
    line_.clear();
    if (ready_.size() >= formats::write_bytes) {
      write_output(ready_);
      ready_.clear();
    }
    return character;
  }

 private:
  std::string line_;
  std::string ready_;
};

}  // namespace

void run_dump(const Request& request) {
  const Index index = open_index(request);
  PrintableLines lines;
  std::ostream out(&lines);
  out.exceptions(std::ios::badbit);  // Lets the Error of a failed write through.
  const bool sound = index.dump(out);
  lines.finish();
  if (!sound) Place{request.index}.fail("the index is damaged; the dump says where", Errc::corrupt);
  report_stats(request, index.stats());
}

}  // namespace nearstone::cli
