#include "cli/terminal/output_file.h"

#include <fmt/format.h>
#include <unistd.h>

#include "base/error.h"
#include "base/size.h"
#include "base/text.h"
#include "cli/terminal/console.h"

namespace longpole {

OutputFile::OutputFile(const std::string& path, bool is_binary) {
  if (path.empty() || path == "-") {
    if (is_binary && ::isatty(STDOUT_FILENO) != 0)
      throw UsageError("this format is not for a terminal", "Name a file with -o FILE.");
    return;
  }
  file_.emplace(path);
}

void OutputFile::write(Bytes bytes) {
  file_ ? file_->write(bytes) : print(as_text(bytes));
}

void OutputFile::commit(const std::string& how_to_open) {
  if (!file_) return;
  file_->commit();
  print_note(fmt::format("Wrote {} ({}). {}", printable(file_->path().string()), format_bytes(file_->size()),
                         how_to_open));
}

}  // namespace longpole
