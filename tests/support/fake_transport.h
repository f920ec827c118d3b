// A .NET web service that exists only as the sessions that it answers, on a clock that moves only when it is
// waited on.
#pragma once

#include <functional>
#include <list>
#include <optional>
#include <string>
#include <vector>

#include "runtimes/dotnet/live/sessions/transport.h"
#include "runtimes/dotnet/wire/metadata.h"
#include "runtimes/dotnet/wire/writer.h"

namespace longpole::dotnet {

class FakeTransport final : public Transport {
 public:
  // Sessions go by what they turn on: code, collections, allocations, rundown, reset, count, ids, light,
  // pauses, flows, stacks and sampler.
  struct Service {
    std::string version = "10.0.0";
    bool can_omit_stacks = true;
    Nanos time_between_requests = 10 * kMillisecond;
    int awaits = 10;
    Nanos event_cost = 400;
    // One request in 25 takes this much longer, in an await or on its thread.
    Nanos slow_await = 0;
    Nanos slow_thread = 0;
    Nanos sampler_pause = 20 * kMicrosecond;  // In each millisecond.
    Nanos stall_in_rundown = 0;               // A request that meets a rundown takes this much longer.
    std::string refused;
    bool sends_nothing = false;
    bool ignores_stops = false;
    Nanos other_events_outlast_requests = 0;  // As a session stops.
    Nanos exits_at = kForever;
  };

  explicit FakeTransport(Service served) : service(std::move(served)) {}

  [[nodiscard]] Nanos now() const override { return now_; }
  std::string ask_version(const std::function<bool()>& /*gives_up*/) override { return service.version; }
  bool can_omit_stacks(int /*major_version*/, const std::function<bool()>& /*gives_up*/) override {
    return service.can_omit_stacks;
  }
  SessionId start(SessionRequest request, Nanos lifetime) override;
  void stop_in(SessionId session, Nanos remaining) override;
  void give_up_in(SessionId session, Nanos remaining) override;
  std::vector<SessionUpdate> take(Nanos timeout) override;
  [[nodiscard]] const Process& process() const override { return process_; }
  [[nodiscard]] std::string owner() const override { return "the fake"; }
  [[nodiscard]] bool has_exited() const override { return now_ >= service.exits_at; }
  [[nodiscard]] Nanos cpu_time() const override { return now_ / 4; }
  [[nodiscard]] double cores() const override { return 2; }

  // A last request starts, and never leaves its thread.
  void hang();

  [[nodiscard]] std::size_t open_sessions() const { return sessions_.size(); }
  [[nodiscard]] Nanos time_on(const std::string& name) const;

  Service service;
  std::vector<std::string> started;
  std::vector<std::string> ended;

 private:
  struct Session {
    SessionId id{};
    std::string name;
    SessionRequest request;
    Nanos began = 0;
    Nanos stop_at = kForever;
    Nanos give_up_at = kForever;
    std::vector<std::uint8_t> unsent;
    std::optional<nettrace::Writer> writer;
  };

  void serve_until(Nanos end);
  void serve_one(Nanos awaiting, Nanos on_thread);
  void sample_until(Nanos end);
  void raise(std::string_view provider, std::uint32_t id, const ByteWriter& payload,
             std::uint64_t keyword = 0, std::uint32_t level = 0);
  std::optional<SessionEnding> ending_of(Session& session);

  Process process_;
  nettrace::TypeTable types_;
  std::list<Session> sessions_;
  std::vector<std::pair<std::string, Nanos>> times_on_;
  Nanos now_ = 0;
  Nanos event_time_ = 0;
  Nanos next_request_ = 0;
  Nanos sampled_until_ = 0;
  std::uint32_t requests_ = 0;
  std::uint32_t tasks_ = 0;
  bool is_stalled_ = false;
};

}  // namespace longpole::dotnet
