#include "io/atomic_file.h"

#include <fcntl.h>
#include <fmt/format.h>

#include <cerrno>
#include <cstdio>
#include <utility>

#include "base/error.h"
#include "base/hash.h"
#include "base/time.h"
#include "io/file_identity.h"
#include "io/write_all.h"

namespace longpole {
namespace {

namespace fs = std::filesystem;

constexpr mode_t kPrivate = 0600;

}  // namespace

AtomicFile::AtomicFile(fs::path path) : path_(std::move(path)) {
  std::error_code error;
  const fs::file_status status = fs::status(path_, error);
  if (const std::optional<int> ours = own_descriptor_named(path_);
      ours || (fs::exists(status) && !fs::is_regular_file(status))) {
    file_ = FileDescriptor(ours ? ::fcntl(*ours, F_DUPFD_CLOEXEC, 0)
                                : ::open(path_.c_str(), O_WRONLY | O_CLOEXEC));
    if (!file_.is_open()) fail(errno);
    return;
  }
  if (fs::exists(status) && ::access(path_.c_str(), W_OK) != 0) fail(errno);
  destination_ = fs::weakly_canonical(fs::absolute(path_, error), error);
  if (error) fail(error.value());

  // A file without a name leaves nothing behind, however we end. Naming it later needs /proc.
  if (::access("/proc/self/fd", F_OK) == 0) {
    file_ = FileDescriptor(
        ::open(destination_.parent_path().c_str(), O_TMPFILE | O_WRONLY | O_CLOEXEC, kPrivate));
    if (file_.is_open()) return;
  }
  const fs::path name = temporary_name();
  file_ = FileDescriptor(::open(name.c_str(), O_CREAT | O_EXCL | O_WRONLY | O_CLOEXEC, kPrivate));
  if (!file_.is_open()) fail(errno);
  temporary_ = name;
}

AtomicFile::~AtomicFile() {
  if (!temporary_.empty()) ::unlink(temporary_.c_str());
}

void AtomicFile::write(Bytes bytes) {
  const Written written = write_all(file_, bytes);
  size_ += written.bytes;
  if (written.error != 0) fail(written.error);
}

void AtomicFile::shorten_to(std::uint64_t size) {
  if (!is_regular() || size >= size_) return;
  const auto offset = static_cast<off_t>(size);
  if (::ftruncate(file_.get(), offset) != 0 || ::lseek(file_.get(), offset, SEEK_SET) < 0) fail(errno);
  size_ = size;
}

void AtomicFile::sync() {
  if (is_regular() && ::fsync(file_.get()) != 0) fail(errno);
}

fs::path AtomicFile::readable_path() const {
  return temporary_.empty() ? fs::path(fmt::format("/proc/self/fd/{}", file_.get())) : temporary_;
}

void AtomicFile::commit() {
  if (!is_regular()) return;
  sync();
  if (temporary_.empty()) {
    const fs::path name = temporary_name();
    const fs::path handle = readable_path();
    // If there is no file to replace, link straight to the destination, so no temporary name ever appears.
    if (::linkat(AT_FDCWD, handle.c_str(), AT_FDCWD, destination_.c_str(), AT_SYMLINK_FOLLOW) == 0) return;
    if (::linkat(AT_FDCWD, handle.c_str(), AT_FDCWD, name.c_str(), AT_SYMLINK_FOLLOW) != 0) fail(errno);
    temporary_ = name;
  }
  if (std::rename(temporary_.c_str(), destination_.c_str()) != 0) fail(errno);
  temporary_.clear();
}

void AtomicFile::fail(int code) const {
  throw Error(fmt::format("cannot write {}: {}", path_.string(), describe_errno(code)),
              "Name a file in a folder that exists, that you may write to, and that has room.");
}

fs::path AtomicFile::temporary_name() const {
  const std::uint64_t unique = scramble(static_cast<std::uint64_t>(monotonic_now()) + scramble(::getpid()));
  return destination_.parent_path() / fmt::format(".longpole-{:016x}.partial", unique);
}

}  // namespace longpole
