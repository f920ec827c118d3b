#include "runtimes/dotnet/live/profile_capture.h"

#include <fmt/format.h>

#include <memory>

#include "recording/saved_copy.h"
#include "runtimes/dotnet/live/requests/request_sessions.h"
#include "runtimes/dotnet/live/sessions/memory_sessions.h"
#include "runtimes/dotnet/live/sessions/session_set.h"

namespace longpole::dotnet {
namespace {

constexpr double kMostForProfile = 0.1;
constexpr std::uint64_t kMaxProfiledBytes = 512 << 20;
constexpr std::size_t kProfileSortingBytes = 64 << 20;

// The events are only saved.
struct NoPass final : EventPass {
  void begin(const nettrace::TraceHeader& /*header*/) override {}
  [[nodiscard]] bool wants(const nettrace::EventType& /*type*/) const override { return false; }
  void on_event(const nettrace::Event& /*event*/) override {}
};

void sample_for(Nanos duration, SessionSet& sessions, const CaptureContext& context) {
  const Nanos began = sessions.now();
  const auto is_overspent = [&] {
    return static_cast<double>(sessions.merger().usage().burst_cpu) >
           kMostForProfile * static_cast<double>(duration);
  };
  const auto elapsed = [&] { return sessions.now() - began; };
  while (elapsed() < duration && !sessions.is_over() && !is_overspent() &&
         sessions.bytes() <= kMaxProfiledBytes)
    sessions.pump(duration - elapsed());
  if (elapsed() >= duration) return;
  if (sessions.has_hung_up()) {
    context.warnings.add(Warning::target_gone);
  } else if (context.stop.raised()) {
    context.warnings.add(Warning::interrupted);
  } else if (is_overspent()) {
    context.warnings.add(Warning::tracing_backed_off,
                         fmt::format("the profile ends after {}", format_duration(elapsed())));
  } else {
    context.warnings.add(Warning::capture_full);
  }
}

}  // namespace

Recording record_samples(Transport& transport, SampledThing samples, const SourceOptions& source,
                         const CaptureContext& context) {
  SavedCopy copy({source.save}, context.warnings);
  const auto spool = std::make_shared<Spool>();
  NoPass pass;
  const auto save = [&](Bytes bytes) {
    spool->write(bytes);
    copy.write(bytes);
  };
  SessionSet sessions(transport, {pass, kProfileSortingBytes, save}, {}, context);
  const Nanos duration = source.duration.value_or(kDefaultDuration);
  sessions.attach(code_session());
  SessionRequest request = collections_session(sessions.version(), {.allocations = Allocations::on});
  if (samples == SampledThing::threads) {
    // The collector's events are what times the sampler's pauses.
    request = pauses_session(true);
    request.providers.push_back(sampler_session().providers.front());
  }
  // It ends by itself, even if longpole is held up.
  sessions.stop_in(sessions.attach(request), duration + kSecond);
  sample_for(duration, sessions, context);
  sessions.stop_all(sessions.now());
  sessions.take_last_rundown();
  sessions.finish();
  return {sessions.name(), copy.commit(), spool};
}

}  // namespace longpole::dotnet
