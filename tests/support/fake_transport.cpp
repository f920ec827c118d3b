#include "support/fake_transport.h"

#include <algorithm>
#include <array>
#include <cstring>
#include <utility>

#include "base/id.h"
#include "base/utf16.h"
#include "runtimes/dotnet/wire/request_events.h"
#include "runtimes/dotnet/wire/runtime_events.h"

namespace longpole::dotnet {
namespace {

constexpr Nanos kFakeRundown = 100 * kMillisecond;

const EventProvider* provider_in(const SessionRequest& request, std::string_view name) {
  const auto found = std::ranges::find(request.providers, name, &EventProvider::name);
  return found == request.providers.end() ? nullptr : &*found;
}

std::string name_of(const SessionRequest& request) {
  if (request.with_rundown) return "rundown";
  if (provider_in(request, kSampleProvider) != nullptr) return "sampler";
  if (const EventProvider* tasks = provider_in(request, kTaskProvider)) {
    if (tasks->level == kVerbose) return "flows";
    return request.providers.size() == 1 ? "ids" : "stacks";
  }
  if (provider_in(request, kHostingProvider) != nullptr)
    return request.providers.size() == 1 ? "count" : "light";
  const std::uint64_t keywords = request.providers.front().keywords;
  if ((keywords & kJitKeyword) != 0) return "code";
  if ((keywords & kContentionKeyword) != 0) return "pauses";
  if ((keywords & kGcKeyword) != 0) return "collections";
  return keywords == 0 ? "reset" : "allocations";
}

ByteWriter with_texts(ByteWriter out, std::initializer_list<std::string_view> texts) {
  for (const std::string_view text : texts) write_utf16(out, text);
  return out;
}

}  // namespace

SessionId FakeTransport::start(SessionRequest request, Nanos lifetime) {
  Session& session = sessions_.emplace_back();
  session.name = started.emplace_back(name_of(request));
  session.id = id_at<SessionId>(started.size());
  session.request = std::move(request);
  session.began = now_;
  if (lifetime != kForever) session.stop_at = now_ + lifetime;
  is_stalled_ = is_stalled_ || session.name == "rundown";
  if (session.name == service.refused || service.sends_nothing) return session.id;
  session.writer.emplace(nettrace::TraceHeader{.start_ticks = now_}, [&session](Bytes bytes) {
    session.unsent.insert(session.unsent.end(), bytes.begin(), bytes.end());
  });
  return session.id;
}

void FakeTransport::stop_in(SessionId session, Nanos remaining) {
  const auto found = std::ranges::find(sessions_, session, &Session::id);
  if (found != sessions_.end() && found->stop_at > now_) found->stop_at = now_ + remaining;
}

void FakeTransport::give_up_in(SessionId session, Nanos remaining) {
  const auto found = std::ranges::find(sessions_, session, &Session::id);
  if (found != sessions_.end()) found->give_up_at = std::min(found->give_up_at, now_ + remaining);
}

Nanos FakeTransport::time_on(const std::string& name) const {
  Nanos total = 0;
  for (const auto& [each, time] : times_on_) total += each == name ? time : 0;
  return total;
}

void FakeTransport::raise(std::string_view provider, std::uint32_t id, const ByteWriter& payload,
                          std::uint64_t keyword, std::uint32_t level) {
  constexpr std::array<Address, 1> kStack{0x1000};
  nettrace::Guid activity{};
  std::memcpy(activity.data(), &requests_, sizeof requests_);
  const bool is_managed = provider != kRuntimeProvider;
  const Nanos lateness = provider == kHostingProvider ? 0 : service.other_events_outlast_requests;
  for (Session& session : sessions_) {
    const EventProvider* wanted = provider_in(session.request, provider);
    if (!session.writer || wanted == nullptr || (wanted->keywords & keyword) != keyword ||
        wanted->level < level || event_time_ < session.began || event_time_ - lateness > session.stop_at)
      continue;
    const bool has_stack = is_managed && session.request.with_stacks;
    session.writer->write({types_.intern({std::string(provider), id}),
                           event_time_,
                           ThreadId{is_managed ? 1U : 2U},
                           activity,
                           {},
                           std::span(kStack).first(has_stack ? 1 : 0),
                           payload.bytes()});
    if (is_managed) event_time_ += service.event_cost;
  }
}

void FakeTransport::serve_one(Nanos awaiting, Nanos on_thread) {
  using U32 = std::uint32_t;
  const auto of_task = [](U32 task) { return ByteWriter().fixed<std::uint64_t>(0).fixed<U32>(task); };
  const ByteWriter timer = ByteWriter().fixed<std::uint64_t>(1).fixed<U32>(1);
  raise(kPoolProvider, 31, ByteWriter().fixed<std::uint64_t>(0), 2, kVerbose);
  raise(kHostingProvider, 3, with_texts({}, {"GET", "/"}));
  const U32 first = tasks_ + 1;
  for (int await = 0; await < service.awaits; ++await) {
    const U32 awaited = ++tasks_;
    raise(kTaskProvider, 14, with_texts(ByteWriter().fixed<U32>(awaited + 1), {"Async: <Serve>d__1"}), 8);
    raise(kTaskProvider, 10, of_task(awaited).fixed<U32>(2).fixed<U32>(awaited + 1), 2);
  }
  event_time_ += awaiting;
  raise(kPoolProvider, 31, ByteWriter().fixed<std::uint64_t>(0), 2, kVerbose);
  raise(kPoolProvider, 151, timer, 0x10);
  for (U32 task = first; task <= tasks_; ++task) raise(kTaskProvider, 11, of_task(task), 2, kVerbose);
  event_time_ += on_thread;
  raise(kHostingProvider, 4, {});
  ++tasks_;
}

void FakeTransport::hang() {
  service.time_between_requests = kForever;
  ++requests_;
  event_time_ = std::max(event_time_, now_);
  raise(kPoolProvider, 31, ByteWriter().fixed<std::uint64_t>(0), 2, kVerbose);
  raise(kHostingProvider, 3, with_texts({}, {"GET", "/"}));
}

// Requests take turns, so each session's events are in order.
void FakeTransport::serve_until(Nanos end) {
  while (service.time_between_requests != kForever) {
    const bool is_slow = (requests_ + 1) % 25 == 0;
    const Nanos awaiting =
        kMillisecond + (is_slow ? service.slow_await : 0) + (is_stalled_ ? service.stall_in_rundown : 0);
    const Nanos on_thread = is_slow ? service.slow_thread : 0;
    if (next_request_ + awaiting + on_thread > end) return;
    is_stalled_ = false;
    ++requests_;
    event_time_ = next_request_;
    serve_one(awaiting, on_thread);
    next_request_ = std::max(next_request_ + service.time_between_requests, event_time_);
  }
}

void FakeTransport::sample_until(Nanos end) {
  const auto sampler = std::ranges::find(sessions_, "sampler", &Session::name);
  for (; sampled_until_ + kMillisecond <= end; sampled_until_ += kMillisecond) {
    if (sampler == sessions_.end() || sampled_until_ > sampler->stop_at) continue;
    event_time_ = sampled_until_;
    raise(kRuntimeProvider, 9, ByteWriter().fixed<std::uint32_t>(0), kGcKeyword);
    raise(kRuntimeProvider, 8, {}, kGcKeyword);
    event_time_ += service.sampler_pause;
    raise(kRuntimeProvider, 3, {}, kGcKeyword);
  }
}

std::optional<SessionEnding> FakeTransport::ending_of(Session& session) {
  if (session.name == service.refused) return SessionEnding::not_started;
  if (has_exited()) return SessionEnding::hung_up;
  const Nanos stopping_takes =
      session.request.with_rundown ? kFakeRundown : service.other_events_outlast_requests;
  if (!service.ignores_stops && now_ - stopping_takes >= session.stop_at) {
    if (session.writer && session.request.with_rundown)
      session.writer->write({types_.intern({std::string(kRundownProvider), 146}), now_});
    if (session.writer) session.writer->finish();
    return SessionEnding::stopped;
  }
  return now_ >= session.give_up_at ? std::optional(SessionEnding::unanswered) : std::nullopt;
}

std::vector<SessionUpdate> FakeTransport::take(Nanos timeout) {
  now_ += std::clamp(timeout, kMillisecond, 50 * kMillisecond);
  serve_until(now_);
  sample_until(now_);
  std::vector<SessionUpdate> updates;
  for (auto session = sessions_.begin(); session != sessions_.end();) {
    if (session->writer) session->writer->flush();
    const std::optional<SessionEnding> ending = ending_of(*session);
    SessionUpdate update{session->id, std::exchange(session->unsent, {}), ending,
                         std::min(now_, session->stop_at) - session->began};
    if (ending == SessionEnding::not_started) update.error = Error("the fake refused", "Ask for less.");
    if (ending) {
      ended.push_back(session->name);
      times_on_.emplace_back(session->name, update.time_on);
    }
    if (ending || !update.bytes.empty()) updates.push_back(std::move(update));
    session = ending ? sessions_.erase(session) : std::next(session);
  }
  return updates;
}

}  // namespace longpole::dotnet
