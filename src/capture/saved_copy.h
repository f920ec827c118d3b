// The copy of a capture that --save asks for, or that the cache keeps. Losing it never costs the answer.
#pragma once

#include <cstdint>
#include <limits>
#include <optional>
#include <string>
#include <string_view>

#include "base/bytes.h"
#include "base/error.h"
#include "base/warnings.h"
#include "sources/atomic_file.h"

namespace longpole {

class SavedCopy {
 public:
  static constexpr std::uint64_t kAllBytes = std::numeric_limits<std::uint64_t>::max();

  explicit SavedCopy(Warnings& warnings) : warnings_(warnings) {}

  // Throws Error, so that a bad path fails before the target is touched.
  void save_as(const std::string& path) { file_.emplace(path); }
  void keep_in_cache(std::string_view extension);

  void write(Bytes bytes);
  // Returns the file that can be read again, or nothing. Without this call, nothing is kept.
  std::string commit(std::uint64_t size = kAllBytes);

 private:
  void give_up(std::string_view why);

  Warnings& warnings_;
  std::optional<AtomicFile> file_;
  bool is_cached_ = false;
};

}  // namespace longpole
