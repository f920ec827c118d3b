// A command's sources as files that can be read any number of times. A pipe is copied first, and a live
// target recorded.
#pragma once

#include <functional>
#include <memory>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "io/spool.h"
#include "queries/latency/request_finding.h"
#include "queries/sources/input.h"

namespace longpole {

enum class RecordingKind : std::uint8_t { go_trace, nettrace, pprof, watch_log };

// "a Go trace".
std::string_view describe(RecordingKind kind);

struct Recording {
  std::string name;              // For messages.
  std::string lasting_file;      // For a follow-up command; empty if the bytes will be gone.
  std::shared_ptr<Spool> spool;  // Holds the bytes, unless they are read from that file.

  [[nodiscard]] std::string path() const { return spool ? spool->path() : lasting_file; }
};

class Recordings {
 public:
  // `type` is the profile that is wanted, and so says what to ask of a live target. Of files of several
  // kinds, the traces are kept. Throws Error.
  Recordings(std::span<const SourceOptions> sources, std::string_view type, const CaptureContext& context);

  [[nodiscard]] RecordingKind kind() const { return kind_; }
  [[nodiscard]] bool is_trace() const {
    return kind_ == RecordingKind::go_trace || kind_ == RecordingKind::nettrace;
  }
  [[nodiscard]] const std::vector<Recording>& all() const { return all_; }
  [[nodiscard]] std::string name() const;

  // Among several, one that `read` throws an Error for is left out with a warning, unless all are.
  void for_each(Warnings& warnings, const std::function<void(Input&)>& read) const;
  void for_each_alone(Warnings& warnings, const std::function<void(const Recordings&)>& read) const;
  // For the recording whose request this is.
  void read_source_of(RequestId id, const FoundRequests& found,
                      const std::function<void(Input&)>& read) const;
  [[nodiscard]] RequestSource requests(Warnings& warnings) const;

 private:
  Recordings(RecordingKind kind, const Recording& only) : kind_(kind), all_{only} {}

  RecordingKind kind_ = RecordingKind::go_trace;
  std::vector<Recording> all_;
};

}  // namespace longpole
