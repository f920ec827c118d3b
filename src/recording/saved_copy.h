// The copy of a capture that --save asks for, or that the cache keeps. If writing it fails, the command warns
// and still gives its answer.
#pragma once

#include <cstdint>
#include <functional>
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

// Changes a stream on its way into a copy.
class CopyFilter {
 public:
  CopyFilter() = default;
  CopyFilter(const CopyFilter&) = delete;
  CopyFilter& operator=(const CopyFilter&) = delete;
  virtual ~CopyFilter() = default;

  virtual void feed(Bytes chunk) = 0;
  virtual void finish() = 0;
};

// Makes a filter that writes to the given output. A null filter leaves the stream as it is.
using MakeCopyFilter = std::function<std::unique_ptr<CopyFilter>(std::function<void(Bytes)>)>;

// With neither a path nor a series, no copy is made.
struct CopyDestination {
  std::string path;
  std::string_view cache_series;  // Without a path, the copy is kept in the cache, in this series.
  std::string_view extension;     // Of a copy in the cache.
};

class SavedCopy {
 public:
  static constexpr std::uint64_t kAllBytes = std::numeric_limits<std::uint64_t>::max();

  // Throws Error, so that a bad path fails before the target is touched.
  SavedCopy(const CopyDestination& destination, Warnings& warnings);
  SavedCopy(const SavedCopy&) = delete;
  SavedCopy& operator=(const SavedCopy&) = delete;

  // Call it before the first write.
  void filter_with(const MakeCopyFilter& make_filter);

  void write(Bytes bytes);
  // Keeps the copy, which is otherwise discarded. Returns its path, or empty if it cannot be read again.
  std::string commit(std::uint64_t size = kAllBytes);

 private:
  void write_to_file(Bytes bytes);
  void give_up(std::string_view why);

  Warnings& warnings_;
  std::optional<AtomicFile> file_;
  std::unique_ptr<CopyFilter> filter_;
  bool is_cached_ = false;
};

}  // namespace longpole
