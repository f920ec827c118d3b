#include "runtimes/dotnet/live/requests/request_capture.h"

#include <fmt/format.h>

#include <algorithm>
#include <memory>

#include "base/text.h"
#include "host/listeners.h"
#include "recording/saved_copy.h"
#include "runtimes/dotnet/live/requests/burst_policy.h"
#include "runtimes/dotnet/live/requests/session_spool.h"
#include "runtimes/dotnet/live/requests/tracing_budget.h"
#include "runtimes/dotnet/live/sessions/memory_sessions.h"
#include "runtimes/dotnet/requests/request_tracer.h"
#include "runtimes/dotnet/traits.h"

namespace longpole::dotnet {
namespace {

constexpr double kDefaultMaxOverhead = 0.1;
// The probe counts requests and measures CPU use for this long. The first window is planned from that load.
constexpr Nanos kRateProbe = 150 * kMillisecond;
constexpr Nanos kUpdateInterval = 50 * kMillisecond;
constexpr Nanos kAccountingPeriod = 250 * kMillisecond;
// A window's sessions stop unless they are renewed this often, so that tracing ends if we get stuck.
constexpr Nanos kLease = 2 * kSecond;
// A pool thread that is never idle checks only this often whether its events are enabled.
constexpr Nanos kPoolWarmUp = 30 * kMillisecond;

constexpr Nanos kLongHold = 300 * kMillisecond;
constexpr Nanos kLongQuiet = 700 * kMillisecond;

constexpr std::uint64_t kMaxCaptureBytes = 512 << 20;
constexpr std::size_t kMaxMarkBytes = 64 << 20;
constexpr std::size_t kSteeringSortingBytes = 16 << 20;

class RequestCapture {
 public:
  RequestCapture(Transport& transport, const CaptureAim& aim, bool may_use_perf,
                 const CaptureContext& context)
      : context_(context),
        aim_(aim),
        tracer_(code_, stacks_, needs_, unheeded_,
                {.purpose = RequestTracer::Purpose::time, .handler = aim.handler}),
        sessions_(transport,
                  {.pass = tracer_,
                   .max_held_bytes = kSteeringSortingBytes,
                   .on_mark = [this](const Mark& mark) { spool_.add(mark); }},
                  {[this](SessionId session, Bytes bytes) { spool_.write(session, bytes); },
                   [this](const SessionSet::Ended& ended) { on_ended(ended); }, [this] { threads_.poll(); }},
                  context),
        with_stacks_(!sessions_.can_omit_stacks()),
        flows_(
            sessions_,
            {.with_requests = true, .with_stacks = with_stacks_, .with_names = !with_stacks_ || aim.handler}),
        threads_(transport.process(), sessions_.merger(), may_use_perf),
        bursts_(sessions_, flows_, threads_, needs_, context.warnings) {}

  void run(Nanos duration, double max_overhead) {
    TracingBudget budget({max_overhead, duration, sessions_.transport().cores(), with_stacks_}, probe());
    sessions_.require(code_session());
    sessions_.merger().add({MarkKind::on_demand, ticks_at(sessions_.now())});
    if (aim_.handler) learn_names();
    if (budget.is_busy() || aim_.with_profiles || max_overhead >= 1) bursts_.expect_computation();
    if (aim_.with_profiles) bursts_.expect_blocking();

    began_at_ = sessions_.now();
    while (const auto window = is_over() ? std::nullopt : budget.plan(now())) {
      was_rationed_ |= window->start + window->length < duration;
      while (now() < window->start && !is_over()) sessions_.pump(window->start - now());
      if (!is_over()) trace(window->length, budget);
    }
    // The budget is an average over the whole duration, so the untraced remainder must be waited out too.
    while (now() < duration && !is_over()) sessions_.pump(duration - now());
    detach(budget, std::min(now(), duration));
  }

  void write(const std::function<void(Bytes)>& output) { spool_.merge(output, context_.warnings); }
  [[nodiscard]] std::string name() const { return sessions_.name(); }

 private:
  [[nodiscard]] Nanos now() const { return sessions_.now() - began_at_; }
  [[nodiscard]] nettrace::Ticks ticks_at(Nanos time) { return sessions_.merger().ticks_at(time); }
  [[nodiscard]] bool is_over() const {
    return sessions_.is_over() || failure_ || sessions_.bytes() > kMaxCaptureBytes;
  }

  void on_ended(const SessionSet::Ended& ended) {
    spool_.close(ended.session, ended.totals);
    time_on_ = ended.time_on;
    if (ended.was_rundown) rundown_time_ += ended.totals.busy_time;
  }

  void note_silence() {
    failure_ = sessions_.last_failure().value_or(
        Error(sessions_.transport().owner() + " stopped answering",
              "It may be stopped, or busy with another tool's dump; try again."));
  }

  TracingBudget::Usage usage() {
    return {sessions_.now(), sessions_.transport().cpu_time(), sessions_.merger().usage()};
  }

  static TracingBudget::Usage between(const TracingBudget::Usage& before, const TracingBudget::Usage& after) {
    return {after.elapsed - before.elapsed, std::max<Nanos>(after.cpu - before.cpu, 0),
            after.tracing.since(before.tracing)};
  }

  TracingBudget::Usage probe() {
    const SessionId session = sessions_.attach(request_counting_session(with_stacks_), kRateProbe);
    TracingBudget::Usage before = usage();
    before.tracing = {};
    if (!sessions_.await_end(session)) note_silence();
    if (failure_) throw Error(*failure_);
    spool_.drop(session);
    const TracingBudget::Usage seen = between(before, usage());
    if (seen.tracing.requests == 0 && !aim_.handler && !sessions_.transport().has_exited())
      refuse_unless_server();
    // The session's stop takes a while, in which no request is counted.
    const double cores_used =
        static_cast<double>(seen.cpu) / static_cast<double>(std::max<Nanos>(seen.elapsed, 1));
    return {time_on_, static_cast<Nanos>(cores_used * static_cast<double>(time_on_)), seen.tracing};
  }

  // Either sign is enough: a single-file program maps no library by name, and a server on a Unix socket has
  // no port.
  void refuse_unless_server() {
    const Process& process = sessions_.transport().process();
    if (contains(process.read("maps"), "Microsoft.AspNetCore") || !listening_ports(process).empty()) return;
    throw Error(
        fmt::format("{} serves no HTTP: it has not loaded ASP.NET Core, and listens on no port", name()),
        fmt::format("For a queue worker, name the async method that does a job: longpole latency {0} "
                    "--handler METHOD\n"
                    "To see which of its code allocates and sets off pauses: longpole memory {0}",
                    process.pid));
  }

  // A handler's runs can be told from other methods' only once the methods have names.
  void learn_names() {
    sessions_.start_rundown();
    while (sessions_.is_stalling() && !is_over()) sessions_.pump();
  }

  void trace(Nanos length, TracingBudget& budget) {
    const Nanos asked = sessions_.now();
    TracingBudget::Usage accounted = usage();
    flows_.start();
    flows_.stop_in(kLease + kAnswerTimeout);
    if (!sessions_.await_begin(flows_.flows()) && !sessions_.is_over()) note_silence();
    const Nanos opened = sessions_.now();
    const Nanos closes = opened + length;
    // The first requests meet code that has yet to be compiled, and are not counted.
    const Nanos counts_from =
        opened + (windows_ == 0 && length >= kSecond ? SessionSet::kSettlingTime : kPoolWarmUp);
    needs_.ignore_before(counts_from);
    bool has_sampled_quiet = false;
    for (Nanos time = opened; time < closes && !is_over() && flows_.is_on(); time = sessions_.now()) {
      flows_.stop_in(std::min(kLease, closes - time));
      if (time >= counts_from && !std::exchange(has_settled_, true)) context_.on_settled();

      // A request that never ends has no path to show that samples are needed.
      if (tracer_.has_held_thread(kLongHold) || (!aim_.handler && tracer_.since_last_stop() > kLongQuiet &&
                                                 !std::exchange(has_sampled_quiet, true)))
        bursts_.note_blocking();
      if (aim_.is_throttled()) bursts_.expect_computation();
      bursts_.steer(budget.requests_per_second(),
                    budget.affords_bursts() && spool_.mark_bytes() <= kMaxMarkBytes);
      sessions_.pump(std::min(kUpdateInterval, closes - time));
      if (time - accounted.elapsed < kAccountingPeriod) continue;
      const TracingBudget::Usage so_far = usage();
      budget.on_traced(between(std::exchange(accounted, so_far), so_far));
      if (!budget.must_stop(now())) continue;
      was_rationed_ = true;
      break;
    }

    TracingBudget::Usage at_close = usage();
    end_window();
    at_close.tracing = sessions_.merger().usage();
    budget.on_traced(between(accounted, at_close));

    const SessionMerger::Totals& totals = spool_.totals_of(flows_.flows());
    if (!totals.header) return;
    // A session stops a little late, and one provider at a time. Other events that go on after the last
    // request's are no sign that requests were still seen.
    const nettrace::Ticks until = std::max(
        {ticks_at(counts_from), ticks_at(std::min(closes, at_close.elapsed)), totals.last_request_stop});
    spool_.add({MarkKind::window, ticks_at(asked), interval_payload(ticks_at(counts_from), until)});
    ++windows_;
  }

  // Ctrl+C must not wait long for a process that does not answer.
  void end_window() {
    flows_.stop_in(0);
    bursts_.on_window_end();
    const Nanos deadline = sessions_.now() + SessionSet::kStopTimeout;
    while (!flows_.has_ended() && sessions_.now() < deadline) sessions_.pump();
    if (!flows_.has_ended()) note_silence();
  }

  void detach(const TracingBudget& budget, Nanos elapsed) {
    sessions_.stop_all(sessions_.now());
    if (failure_ && windows_ == 0) throw Error(*failure_);
    sessions_.take_last_rundown();

    Warnings& warnings = context_.warnings;
    if (sessions_.has_hung_up()) warnings.add(Warning::target_gone, "after " + format_duration(elapsed));
    if (failure_ && !sessions_.has_hung_up()) warnings.add(Warning::session_refused, failure_->what());
    if (sessions_.bytes() > kMaxCaptureBytes)
      warnings.add(Warning::capture_full, "after " + format_duration(elapsed));
    if (context_.stop.raised()) warnings.add(Warning::interrupted);

    TracingCost cost = budget.cost(elapsed, rundown_time_);
    cost.is_unbroken = windows_ == 1 && !was_rationed_;
    spool_.add({MarkKind::cost, ticks_at(began_at_ + cost.duration), cost_mark_payload(cost)});
  }

  const CaptureContext& context_;
  const CaptureAim& aim_;
  SessionSpool spool_;

  // The live events are walked only to decide what to sample.
  CodeMap code_;
  StackTable stacks_;
  SamplingNeeds needs_;
  Warnings unheeded_;
  RequestTracer tracer_;

  SessionSet sessions_;
  bool with_stacks_;
  FlowTracing flows_;
  ThreadWatch threads_;
  BurstPolicy bursts_;

  Nanos began_at_ = 0;
  Nanos time_on_ = 0;  // How long the session that ended last was on.
  Nanos rundown_time_ = 0;
  int windows_ = 0;
  bool has_settled_ = false;
  bool was_rationed_ = false;  // The budget kept a window from lasting to the end.
  std::optional<Error> failure_;
};

}  // namespace

Recording record_requests(Transport& transport, const CaptureAim& aim, const SourceOptions& source,
                          const CaptureContext& context) {
  SavedCopy copy({source.save, source.cache_series, kTraits.trace_extension}, context.warnings);
  const auto merged = std::make_shared<Spool>();
  RequestCapture capture(transport, aim, source.host.mode == HostMode::automatic, context);
  capture.run(source.duration.value_or(kDefaultDuration), source.max_overhead.value_or(kDefaultMaxOverhead));
  capture.write([&](Bytes bytes) {
    merged->write(bytes);
    copy.write(bytes);
  });
  return {capture.name(), copy.commit(), merged};
}

}  // namespace longpole::dotnet
