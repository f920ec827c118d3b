// A private file of whole lines, that moves aside when it is large: to NAME.1, and that to NAME.2.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>

#include "base/file_descriptor.h"
#include "base/warnings.h"

namespace longpole {

// At age zero, the log itself.
std::string rotated_name(const std::string& log, std::uint64_t age);

class RotatingLog {
 public:
  struct Limits {
    std::uint64_t file_bytes = 64 << 20;
    std::uint64_t older_files = 4;
  };

  // Adds to what is there. Throws Error, so that a bad path fails before the target is touched.
  RotatingLog(std::string path, Limits limits, Warnings& warnings);

  // A line that cannot be written whole is taken back and counted, and the next is tried all the same. If the
  // file has been deleted or moved, a new one is started.
  void write(std::string_view line);

 private:
  // Each returns zero, or the errno.
  int open();
  int reopen_if_gone();
  int rotate();
  int append(std::string_view text);

  std::string path_;
  Limits limits_;
  Warnings& warnings_;
  FileDescriptor file_;
  std::uint64_t size_ = 0;
  bool is_regular_ = false;
  bool ends_mid_line_ = false;
};

}  // namespace longpole
