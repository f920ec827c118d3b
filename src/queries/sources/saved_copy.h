// The copy of a capture that --save asks for, or that the cache keeps. Losing it never costs the answer.
#pragma once

#include <cstdint>
#include <limits>
#include <memory>
#include <optional>
#include <string>
#include <string_view>

#include "base/bytes.h"
#include "base/error.h"
#include "base/warnings.h"
#include "io/atomic_file.h"

namespace longpole {

namespace nettrace {
class ArgumentEraser;
}

class SavedCopy {
 public:
  static constexpr std::uint64_t kAllBytes = std::numeric_limits<std::uint64_t>::max();

  explicit SavedCopy(Warnings& warnings);
  SavedCopy(const SavedCopy&) = delete;
  SavedCopy& operator=(const SavedCopy&) = delete;
  ~SavedCopy();

  // Throws Error, so that a bad path fails before the target is touched.
  void save_as(const std::string& path) { file_.emplace(path); }
  void keep_in_cache(std::string_view series, std::string_view extension);
  // For a nettrace stream as the runtime wrote it. One that we write ourselves has no arguments left.
  void erase_arguments();

  void write(Bytes bytes);
  // Returns the file that can be read again, or nothing. Without this call, nothing is kept.
  std::string commit(std::uint64_t size = kAllBytes);

 private:
  void write_to_file(Bytes bytes);
  void give_up(std::string_view why);

  Warnings& warnings_;
  std::optional<AtomicFile> file_;
  std::unique_ptr<nettrace::ArgumentEraser> eraser_;
  bool is_cached_ = false;
};

}  // namespace longpole
