#include "queries/sources/recordings.h"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <optional>
#include <utility>

#include "base/text.h"
#include "io/file_identity.h"
#include "queries/sources/live_recording.h"

namespace longpole {
namespace {

constexpr const char* kWhatToGive =
    "Give a pprof profile, a Go trace, a .nettrace or a watch log; or a Go service's HOST:PORT, or a .NET "
    "process id.";

// What is being read has been recorded, and a Ctrl+C that ended the recording still wants its answer.
constinit const StopFlag never_stopped;

RecordingKind recording_kind_of(const Input& input) {
  switch (input.format()) {
    case Format::go_trace: return RecordingKind::go_trace;
    case Format::nettrace: return RecordingKind::nettrace;
    case Format::pprof: return RecordingKind::pprof;
    case Format::watch_log: return RecordingKind::watch_log;
    default: input.refuse(kWhatToGive);
  }
}

void read_recording(const Recording& recording, Warnings& warnings, const std::function<void(Input&)>& read) {
  Input input({recording.path()}, {never_stopped, warnings});
  input.rename(recording.name);
  read(input);
}

Recording settle(const SourceOptions& source, std::string_view type, const CaptureContext& context) {
  if (is_live(source)) return record_live(source, type, context);
  if (source.save.empty() && can_be_read_later(source.source)) return {source.source, source.source};

  Input input(source, context);
  recording_kind_of(input);
  const auto spool = std::make_shared<Spool>();
  input.copy_to(*spool);
  while (!input.next().empty()) {
  }
  input.keep();
  return {input.name(), can_be_read_later(input.file()) ? input.file() : "", spool};
}

}  // namespace

std::string_view describe(RecordingKind kind) {
  constexpr std::array kWords{"a Go trace", "a .NET trace", "a pprof profile", "a watch log"};
  return kWords.at(index_of(kind));
}

Recordings::Recordings(std::span<const SourceOptions> sources, std::string_view type,
                       const CaptureContext& context) {
  std::vector<std::pair<RecordingKind, Recording>> found;
  for (const SourceOptions& source : sources) {
    try {
      const Recording recording = settle(source, type, context);
      Warnings repeated;
      read_recording(recording, repeated,
                     [&](Input& input) { found.emplace_back(recording_kind_of(input), recording); });
    } catch (const Error& error) {
      if (sources.size() == 1) throw;
      context.warnings.add(Warning::file_skipped, error.what());
    }
  }
  if (found.empty()) throw Error("none of the files is a recording", kWhatToGive);

  kind_ = std::ranges::min(found, {}, [](const auto& each) { return each.first; }).first;
  for (auto& [kind, recording] : found) {
    if (kind == kind_) {
      all_.push_back(std::move(recording));
    } else if (kind == RecordingKind::nettrace) {
      throw UsageError(
          "the files mix Go and .NET",
          "Give the recordings of one service at a time, such as FOLDER/*.trace or FOLDER/*.nettrace.");
    } else {
      context.warnings.add(Warning::file_skipped,
                           fmt::format("{} is {}, not {}", recording.name, describe(kind), describe(kind_)));
    }
  }
}

std::string Recordings::name() const {
  return all_.size() == 1 ? all_.front().name : counted(all_.size(), "file");
}

void Recordings::for_each_alone(Warnings& warnings,
                                const std::function<void(const Recordings&)>& read) const {
  std::vector<std::string> failures;
  for (const Recording& recording : all_) {
    try {
      read(Recordings(kind_, recording));
    } catch (const UsageError&) {
      throw;
    } catch (const Error& error) {
      failures.emplace_back(error.what());
      if (failures.size() == all_.size()) throw;
    }
  }
  for (const std::string& failure : failures) warnings.add(Warning::file_skipped, failure);
}

void Recordings::for_each(Warnings& warnings, const std::function<void(Input&)>& read) const {
  for_each_alone(warnings, [&](const Recordings& one) { read_recording(one.all_.front(), warnings, read); });
}

void Recordings::read_source_of(RequestId id, const FoundRequests& found,
                                const std::function<void(Input&)>& read) const {
  Warnings repeated;
  const auto pooled = found.pooled_files.find(id.recording);
  read_recording(
      pooled == found.pooled_files.end() ? all_.front() : Recording{pooled->second, pooled->second}, repeated,
      read);
}

RequestSource Recordings::requests(Warnings& warnings) const {
  return [this, &warnings](const go::TracerOptions& options, StackTable& stacks, RequestSink& sink) {
    FoundRequests found;
    if (all_.size() == 1) {
      for_each(warnings, [&](Input& input) { found = requests_in(input)(options, stacks, sink); });
      return found;
    }
    std::vector<std::string> paths;
    paths.reserve(all_.size());
    for (const Recording& recording : all_) paths.push_back(recording.path());
    return requests_in(paths, {never_stopped, warnings})(options, stacks, sink);
  };
}

}  // namespace longpole
