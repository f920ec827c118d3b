#include "io/file_source.h"

#include <fcntl.h>
#include <fmt/format.h>
#include <poll.h>

#include <cerrno>
#include <vector>

#include "base/error.h"
#include "base/file_descriptor.h"

namespace longpole {
namespace {

// Small enough to still be in the processor's cache when it is decoded.
constexpr std::size_t kChunkSize = std::size_t{128} * 1024;
constexpr int kPollMilliseconds = 50;

[[noreturn]] void fail_to_read(const std::string& path, int code) {
  const char* next_step = "Check the file and its disk.";
  if (code == ENOENT)
    next_step =
        "Check the path. A running service is given as HOST:PORT, as a URL, or by its process id or name.";
  if (code == EACCES) next_step = "Run as a user who may read it.";
  if (code == EISDIR) next_step = "Name one of the files in it.";
  throw Error(fmt::format("cannot read {}: {}", path, describe_errno(code)), next_step);
}

class FileSource : public ByteSource {
 public:
  FileSource(const std::string& path, const StopFlag& stop)
      : path_(path),
        file_(path == "-" ? ::dup(STDIN_FILENO) : ::open(path.c_str(), O_RDONLY | O_CLOEXEC | O_NONBLOCK)),
        stop_(stop) {
    if (!file_.is_open()) fail_to_read(path, errno);
    if (path == "-" && ::isatty(file_.get()) != 0) {
      throw UsageError("standard input is a terminal", "Pipe a trace in, or name a file.");
    }
  }

  Bytes next() override {
    while (!stop_.raised()) {
      pollfd readable{file_.get(), POLLIN, 0};
      if (::poll(&readable, 1, kPollMilliseconds) <= 0) continue;
      const ssize_t size = ::read(file_.get(), chunk_.data(), chunk_.size());
      if (size >= 0) return Bytes(chunk_).first(size);
      if (errno != EINTR && errno != EAGAIN) fail_to_read(path_, errno);
    }
    early_end_ = {Warning::interrupted, ""};
    return {};
  }

  [[nodiscard]] std::optional<EarlyEnd> early_end() const override { return early_end_; }

 private:
  std::string path_;
  FileDescriptor file_;
  const StopFlag& stop_;
  std::optional<EarlyEnd> early_end_;
  std::vector<std::uint8_t> chunk_ = std::vector<std::uint8_t>(kChunkSize);
};

}  // namespace

std::unique_ptr<ByteSource> open_file(const std::string& path, const StopFlag& stop) {
  return std::make_unique<FileSource>(path, stop);
}

}  // namespace longpole
