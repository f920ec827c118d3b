#include "sources/spool.h"

#include <fcntl.h>

#include <cerrno>
#include <cstdlib>
#include <filesystem>

#include "base/error.h"

namespace longpole {
namespace {

[[noreturn]] void fail(int code) {
  throw Error("cannot keep a temporary copy of the input, which must be read twice: " + describe_errno(code),
              "Give a file instead of a pipe, or set TMPDIR to a folder with room.");
}

}  // namespace

Spool::Spool() {
  std::error_code error;
  std::string name = std::filesystem::temp_directory_path(error) / "longpole-XXXXXX";
  if (error) fail(error.value());
  file_ = FileDescriptor(::mkostemp(name.data(), O_CLOEXEC));
  if (!file_.is_open()) fail(errno);
  ::unlink(name.c_str());
}

void Spool::write(Bytes bytes) {
  while (!bytes.empty()) {
    const ssize_t written = ::write(file_.get(), bytes.data(), bytes.size());
    if (written < 0 && errno != EINTR) fail(errno);
    if (written > 0) bytes = bytes.subspan(written);
  }
}

std::string Spool::path() const {
  return "/proc/self/fd/" + std::to_string(file_.get());
}

}  // namespace longpole
