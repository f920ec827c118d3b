#include "queries/sources/recordings.h"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <optional>
#include <utility>

#include "base/text.h"
#include "io/file_identity.h"

namespace longpole {
namespace {

constexpr const char* kWhatToGive =
    "Give a pprof profile, a Go trace, a .nettrace or a watch log; or a Go service's HOST:PORT, or a .NET "
    "process id.";

void refuse_unless_recording(const InputFile& input) {
  const Format format = input.format();
  if (format != Format::trace && format != Format::pprof && format != Format::watch_log)
    input.refuse(kWhatToGive);
}

Recording settle(const SourceOptions& source, std::string_view type, const CaptureContext& context) {
  if (const std::unique_ptr<Target> target = parse_target(source))
    return target->record_profile(type, context);
  if (source.save.empty() && can_be_read_later(source.source)) return {source.source, source.source};

  InputFile input({source.source, source.save}, context);
  refuse_unless_recording(input);
  const auto spool = std::make_shared<Spool>();
  input.copy_to(*spool);
  while (!input.next().empty()) {
  }
  input.keep();
  return {input.name(), input.lasting_file(), spool, input.host()};
}

}  // namespace

UsageError mixed_runtimes(const Runtime& one, const Runtime& other) {
  return {fmt::format("the files mix {} and {}", one.traits().label, other.traits().label),
          fmt::format("Give the recordings of one service at a time, such as FOLDER/*{} or FOLDER/*{}.",
                      one.traits().trace_extension, other.traits().trace_extension)};
}

std::string Recordings::RecordingKind::description() const {
  if (runtime != nullptr) return fmt::format("a {} trace", runtime->traits().label);
  return format == Format::pprof ? "a pprof profile" : "a watch log";
}

std::size_t Recordings::RecordingKind::rank() const {
  const std::span<const Runtime* const> runtimes = all_runtimes();
  return static_cast<std::size_t>(std::ranges::find(runtimes, runtime) - runtimes.begin()) +
         (format == Format::watch_log ? 1 : 0);
}

const RuntimeTraits& Recordings::traits() const {
  return is_trace() ? runtime()->traits() : kUnknownRuntime;
}

Recordings::Recordings(std::span<const SourceOptions> sources, std::string_view type,
                       const CaptureContext& context) {
  std::vector<std::pair<RecordingKind, Recording>> found;
  for (const SourceOptions& source : sources) {
    try {
      const Recording recording = settle(source, type, context);
      Warnings told_when_read;
      const InputFile input(recording, told_when_read);
      refuse_unless_recording(input);
      found.emplace_back(RecordingKind{input.format(), input.runtime()}, recording);
    } catch (const Error& error) {
      if (sources.size() == 1) throw;
      context.warnings.add(Warning::file_skipped, error.what());
    }
  }
  if (found.empty()) throw Error("none of the files is a recording", kWhatToGive);

  kind_ = std::ranges::min(found, {}, [](const auto& each) { return each.first.rank(); }).first;
  for (auto& [kind, recording] : found) {
    if (kind == kind_) {
      all_.push_back(std::move(recording));
    } else if (kind.runtime != nullptr) {
      throw mixed_runtimes(*kind_.runtime, *kind.runtime);
    } else {
      context.warnings.add(Warning::file_skipped, fmt::format("{} is {}, not {}", recording.name,
                                                              kind.description(), description()));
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

void Recordings::for_each(Warnings& warnings, const std::function<void(InputFile&)>& read) const {
  for_each_alone(warnings, [&](const Recordings& one) {
    InputFile input(one.all_.front(), warnings);
    read(input);
  });
}

std::vector<std::string> Recordings::paths() const {
  std::vector<std::string> paths;
  paths.reserve(all_.size());
  for (const Recording& recording : all_) paths.push_back(recording.path());
  return paths;
}

}  // namespace longpole
