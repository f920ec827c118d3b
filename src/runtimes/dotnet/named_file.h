// Reads a .nettrace file or pipe for a pass that needs the names of its methods.
#pragma once

#include <deque>
#include <optional>
#include <span>
#include <string>
#include <utility>
#include <vector>

#include "io/spool.h"
#include "model/trace_extent.h"
#include "recording/input.h"
#include "runtimes/dotnet/symbols/method_scan.h"
#include "runtimes/dotnet/wire/reader.h"

namespace longpole::dotnet {

// Reads to the end, and warns of whatever could not be read. Throws Error if that includes the header.
TraceExtent read_whole(Input& input, nettrace::Reader& reader);

void warn_of_losses(std::uint64_t events, Warnings& warnings);

// A file names its methods at its end, so it is decoded twice: once for those, and once for all answers.
class NamedFile {
 public:
  explicit NamedFile(Input& input);

  // Reads exactly what the first pass did, even if the file has grown or that pass was interrupted.
  void replay(std::span<EventPass* const> passes);

  [[nodiscard]] std::string why_unnamed() const;
  // The map of code at the start of the file. A pass changes its map as it goes, so each call returns a
  // separate one. Call it before replay().
  CodeMap& code_for_pass();
  [[nodiscard]] bool has_whole_rundown() const { return sources_.has_whole_rundown; }
  [[nodiscard]] int major_version() const { return sources_.major_version; }
  [[nodiscard]] bool follows_code() const { return sources_.follows_code; }
  [[nodiscard]] std::uint64_t lost_events() const { return lost_events_; }
  [[nodiscard]] Nanos end() const { return end_; }
  [[nodiscard]] const TraceExtent& extent() const { return extent_; }
  // The times between which events were lost.
  [[nodiscard]] const std::vector<std::pair<Nanos, Nanos>>& gaps() const { return gaps_; }

 private:
  Input& input_;
  std::string path_;
  std::optional<Spool> spool_;
  nettrace::TypeTable types_;
  std::deque<CodeMap> code_{1};
  bool is_first_code_taken_ = false;
  NameSources sources_;
  TraceExtent extent_;
  std::vector<std::pair<Nanos, Nanos>> gaps_;
  std::uint64_t whole_bytes_ = 0;
  std::uint64_t lost_events_ = 0;
  Nanos end_ = 0;
};

}  // namespace longpole::dotnet
