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
#include "queries/sources/input_file.h"

namespace longpole {

// For files of two runtimes, which cannot be pooled.
UsageError mixed_runtimes(const Runtime& one, const Runtime& other);

class Recordings {
 public:
  // `type` is the profile type that is wanted, which decides what to record from a live target. If the files
  // are of several kinds, the traces are kept. Throws Error.
  Recordings(std::span<const SourceOptions> sources, std::string_view type, const CaptureContext& context);
  // A trace that has just been recorded.
  Recordings(const Runtime& runtime, const Recording& trace) : Recordings({Format::trace, &runtime}, trace) {}

  [[nodiscard]] Format format() const { return kind_.format; }
  [[nodiscard]] bool is_trace() const { return kind_.runtime != nullptr; }
  // Null unless they are traces.
  [[nodiscard]] const Runtime* runtime() const { return kind_.runtime; }
  // Returns kUnknownRuntime unless they are traces.
  [[nodiscard]] const RuntimeTraits& traits() const;
  // "a Go trace".
  [[nodiscard]] std::string description() const { return kind_.description(); }
  [[nodiscard]] bool is_like(const Recordings& other) const { return kind_ == other.kind_; }
  [[nodiscard]] const std::vector<Recording>& all() const { return all_; }
  [[nodiscard]] std::string name() const;

  // If `read` throws Error for a recording, it is skipped with a warning. If all fail,
  // the last Error escapes.
  void for_each(Warnings& warnings, const std::function<void(InputFile&)>& read) const;
  void for_each_alone(Warnings& warnings, const std::function<void(const Recordings&)>& read) const;
  [[nodiscard]] std::vector<std::string> paths() const;

 private:
  struct RecordingKind {
    Format format = Format::unknown;
    const Runtime* runtime = nullptr;

    bool operator==(const RecordingKind&) const = default;
    [[nodiscard]] std::string description() const;
    // If files of several kinds are given, the kind with the lowest rank is kept.
    [[nodiscard]] std::size_t rank() const;
  };

  Recordings(RecordingKind kind, const Recording& only) : kind_(kind), all_{only} {}

  RecordingKind kind_;
  std::vector<Recording> all_;
};

}  // namespace longpole
