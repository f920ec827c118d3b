#include "io/rotating_log.h"

#include <fcntl.h>
#include <fmt/format.h>
#include <sys/file.h>
#include <sys/stat.h>

#include <cerrno>
#include <cstdio>
#include <filesystem>
#include <utility>

#include "base/error.h"
#include "io/file_identity.h"
#include "io/write_all.h"

namespace longpole {

std::string rotated_name(const std::string& log, std::uint64_t age) {
  return age == 0 ? log : fmt::format("{}.{}", log, age);
}

RotatingLog::RotatingLog(std::string path, Limits limits, Warnings& warnings)
    : path_(std::move(path)), limits_(limits), warnings_(warnings) {
  const int code = open();
  if (code == EWOULDBLOCK) {
    throw Error(fmt::format("another longpole is writing to {}", path_), "Give each watch a log of its own.");
  }
  if (code != 0) {
    throw Error(fmt::format("cannot write to {}: {}", path_, describe_errno(code)),
                "Give --log a file in a folder that exists and that you may write to.");
  }
  // Rotation renames, which must move the file and not a link to it.
  std::error_code error;
  const std::filesystem::path resolved = std::filesystem::canonical(path_, error);
  if (is_regular_ && !error) path_ = resolved;
}

int RotatingLog::open() {
  const std::optional<int> ours = own_descriptor_named(path_);
  FileDescriptor file(ours ? ::fcntl(*ours, F_DUPFD_CLOEXEC, 0)
                           : ::open(path_.c_str(), O_RDWR | O_CREAT | O_APPEND | O_CLOEXEC, 0600));
  struct stat status {};
  if (!file.is_open() || ::fstat(file.get(), &status) != 0) return errno;
  is_regular_ = !ours && S_ISREG(status.st_mode);
  if (is_regular_ && ::flock(file.get(), LOCK_EX | LOCK_NB) != 0 && errno == EWOULDBLOCK) return errno;
  size_ = is_regular_ ? status.st_size : 0;
  char last = '\n';
  ends_mid_line_ = size_ > 0 && ::pread(file.get(), &last, 1, status.st_size - 1) == 1 && last != '\n';
  file_ = std::move(file);
  return 0;
}

int RotatingLog::reopen_if_gone() {
  struct stat ours {};
  struct stat named {};
  if (::fstat(file_.get(), &ours) != 0) return errno;
  if (::stat(path_.c_str(), &named) == 0 && named.st_dev == ours.st_dev && named.st_ino == ours.st_ino) {
    size_ = ours.st_size;  // Another tool may have emptied it.
    return 0;
  }
  const int code = open();
  if (code == 0) warnings_.add(Warning::log_replaced, path_);
  return code;
}

int RotatingLog::rotate() {
  const auto numbered = [this](std::uint64_t age) { return rotated_name(path_, age); };
  // Renames only as far as the first unused number, so that retrying a half-done rotation drops nothing.
  std::uint64_t free_number = 0;
  while (free_number < limits_.older_files && ::access(numbered(free_number).c_str(), F_OK) == 0)
    ++free_number;
  if (::access(numbered(free_number).c_str(), F_OK) == 0)
    warnings_.add(Warning::log_trimmed, numbered(free_number));
  for (; free_number > 0; --free_number) {
    if (std::rename(numbered(free_number - 1).c_str(), numbered(free_number).c_str()) != 0) return errno;
  }
  return open();
}

int RotatingLog::append(std::string_view text) {
  if (const Written written = write_all(file_, as_bytes(text)); written.error != 0) {
    const auto partial = static_cast<off_t>(written.bytes);
    if (partial > 0 && ::ftruncate(file_.get(), ::lseek(file_.get(), 0, SEEK_END) - partial) != 0) {
      ends_mid_line_ = true;
    }
    return written.error;
  }
  size_ += text.size();
  ends_mid_line_ = false;
  return 0;
}

void RotatingLog::write(std::string_view line) {
  int code = is_regular_ ? reopen_if_gone() : 0;
  if (code == 0 && is_regular_ && size_ > 0 && size_ + line.size() > limits_.file_bytes) code = rotate();
  if (code == 0 && ends_mid_line_) code = append("\n");
  if (code == 0) code = append(line);
  if (code != 0) warnings_.add(Warning::log_failed, fmt::format("{}: {}", path_, describe_errno(code)));
}

}  // namespace longpole
