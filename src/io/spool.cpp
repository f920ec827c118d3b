#include "io/spool.h"

#include <fcntl.h>
#include <fmt/format.h>

#include <cerrno>
#include <cstdlib>

#include "base/error.h"
#include "io/write_all.h"

namespace longpole {
namespace {

std::string temporary_folder() {
  const char* folder = std::getenv("TMPDIR");  // NOLINT(concurrency-mt-unsafe): nothing sets variables.
  return folder == nullptr || *folder == '\0' ? "/tmp" : folder;
}

[[noreturn]] void fail(int code) {
  const char* next_step = "Set TMPDIR to a folder that you may write to.";
  if (code == ENOSPC || code == EDQUOT)
    next_step = "Make room there, or set TMPDIR to a folder that has some.";
  if (code == EFBIG) next_step = "Raise the limit on a file's size, which `ulimit -f` shows.";
  throw Error(fmt::format("cannot write a temporary copy of the recording in {}: {}", temporary_folder(),
                          describe_errno(code)),
              next_step);
}

}  // namespace

Spool::Spool() {
  std::string name = temporary_folder() + "/longpole-XXXXXX";
  file_ = FileDescriptor(::mkostemp(name.data(), O_CLOEXEC));
  if (!file_.is_open()) fail(errno);
  ::unlink(name.c_str());
}

void Spool::write(Bytes bytes) {
  if (const int error = write_all(file_, bytes).error; error != 0) fail(error);
}

std::string Spool::path() const {
  return "/proc/self/fd/" + std::to_string(file_.get());
}

}  // namespace longpole
