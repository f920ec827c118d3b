#include "runtimes/dotnet/live/profile_capture.h"

#include <fmt/format.h>

#include <algorithm>

#include "runtimes/dotnet/dotnet_runtime.h"
#include "runtimes/dotnet/live/sessions/event_sessions.h"
#include "runtimes/dotnet/live/sessions/memory_sessions.h"
#include "runtimes/dotnet/wire/request_events.h"
#include "runtimes/dotnet/wire/runtime_events.h"

namespace longpole::dotnet {
namespace {

constexpr Nanos kProfileUpdateInterval = 50 * kMillisecond;
constexpr Nanos kProfileRundownTimeout = 30 * kSecond;
constexpr std::uint64_t kMaxProfiledBytes = 512 << 20;

SessionRequest profile_session(SampledThing samples, std::string_view runtime_version) {
  SessionRequest request = code_session();
  request.with_rundown = true;
  request.buffer_megabytes = rundown_session().buffer_megabytes;
  if (samples == SampledThing::threads) {
    request.providers.front().keywords |= kContentionKeyword;
    request.providers.push_back({std::string(kSampleProvider), 0, kInformational});
  } else {
    request.providers.front().keywords |=
        collections_session(runtime_version, {.allocations = Allocations::on}).providers.front().keywords;
  }
  return request;
}

// Returns the session's last update.
SessionUpdate read_session(EventSessions& sessions, const CaptureContext& context,
                           const std::function<void(Bytes)>& output) {
  std::uint64_t bytes = 0;
  for (bool is_stopping = false;;) {
    for (SessionUpdate& update : sessions.take(kProfileUpdateInterval)) {
      output(update.bytes);
      context.on_progress(bytes += update.bytes.size());
      if (update.ending) return std::move(update);
    }
    if (is_stopping || (!context.stop.raised() && bytes <= kMaxProfiledBytes)) continue;
    is_stopping = true;
    context.warnings.add(context.stop.raised() ? Warning::interrupted : Warning::capture_full);
    sessions.stop_all(kProfileRundownTimeout);
  }
}

}  // namespace

Recording record_samples(ProcessId pid, SampledThing samples, const SourceOptions& source,
                         const CaptureContext& context) {
  SavedCopy copy({source.save}, context.warnings);
  copy.filter_with([](const std::function<void(Bytes)>& output) { return runtime().secret_filter(output); });
  const auto spool = std::make_shared<Spool>();
  const DiagnosticsSocket socket(pid);
  const std::string version = ask_runtime_version(socket, [&] { return context.stop.raised(); });

  EventSessions sessions(socket);
  sessions.start(profile_session(samples, version), source.duration.value_or(kDefaultDuration));
  const SessionUpdate last = read_session(sessions, context, [&](Bytes bytes) {
    spool->write(bytes);
    copy.write(bytes);
  });
  if (last.error) throw Error(*last.error);
  if (last.ending == SessionEnding::hung_up) context.warnings.add(Warning::target_gone);
  if (last.ending == SessionEnding::unanswered) context.warnings.add(Warning::stop_unanswered);
  if (last.ending == SessionEnding::stopped) {
    EventSessions reset(socket);
    reset.start(reset_session(), 0);
    read_session(reset, {kNeverStop, context.warnings}, [](Bytes /*ignored*/) {});
  }
  return {fmt::format("process {} ({}, .NET {})", pid, socket.process().name, version), copy.commit(), spool};
}

}  // namespace longpole::dotnet
