// A private log of whole lines. When it is large it is renamed to NAME.1, and NAME.1 to NAME.2.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>

#include "base/file_descriptor.h"
#include "base/warnings.h"

namespace longpole {

// "NAME.2" for age 2. Age zero is the log itself.
std::string rotated_name(const std::string& log, std::uint64_t age);

class RotatingLog {
 public:
  struct Limits {
    std::uint64_t file_bytes = 64 << 20;
    std::uint64_t older_files = 4;
  };

  // Appends to an existing file. Throws Error, so that a bad path fails before the target is touched.
  RotatingLog(std::string path, Limits limits, Warnings& warnings);

  // A line that cannot be written whole is removed and counted in a warning, and the next is still tried. If
  // the file has been deleted or moved, a new one is started.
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
