// Reads parts of another process's program or library.
#pragma once

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <cstring>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "base/file_descriptor.h"

namespace longpole {

class BinaryFile {
 public:
  explicit BinaryFile(const std::string& path) {
    // A process can put anything at a path under its root, and opening a device or a pipe has effects.
    struct stat status {};
    if (::stat(path.c_str(), &status) == 0 && S_ISREG(status.st_mode)) {
      file_ = FileDescriptor(::open(path.c_str(), O_RDONLY | O_CLOEXEC | O_NONBLOCK));
    }
  }

  [[nodiscard]] std::string read(std::uint64_t offset, std::size_t size) const {
    std::string bytes(size, '\0');
    bytes.resize(std::max<ssize_t>(::pread(file_.get(), bytes.data(), size, static_cast<off_t>(offset)), 0));
    return bytes;
  }

  // Empty if the file is larger than `limit`.
  [[nodiscard]] std::vector<std::uint8_t> read_whole(std::size_t limit) const {
    const off_t size = ::lseek(file_.get(), 0, SEEK_END);
    std::vector<std::uint8_t> bytes(size < 0 || static_cast<std::size_t>(size) > limit ? 0 : size);
    bytes.resize(std::max<ssize_t>(::pread(file_.get(), bytes.data(), bytes.size(), 0), 0));
    return bytes;
  }

  template <class Record>
  [[nodiscard]] Record read_record(std::uint64_t offset) const {
    const std::string bytes = read(offset, sizeof(Record));
    return ByteCursor(as_bytes(bytes)).fixed<Record>();
  }

  // The bytes that follow `mark` in the first `limit` bytes from `offset`.
  [[nodiscard]] std::optional<std::string> after(std::string_view mark, std::uint64_t offset,
                                                 std::uint64_t limit) const {
    constexpr std::size_t kStep = 64 << 10;
    for (std::uint64_t done = 0; done < limit; done += kStep) {
      const std::string bytes = read(offset + done, kStep + mark.size());
      if (const std::size_t at = bytes.find(mark); at != std::string::npos) {
        return read(offset + done + at + mark.size(), 128);
      }
      if (bytes.size() < kStep) break;
    }
    return std::nullopt;
  }

 private:
  FileDescriptor file_;
};

}  // namespace longpole
