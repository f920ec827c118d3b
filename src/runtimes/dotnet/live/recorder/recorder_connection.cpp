#include "runtimes/dotnet/live/recorder/recorder_connection.h"

#include <fmt/format.h>

#include <algorithm>

#include "runtimes/dotnet/live/allocation_sampler.h"
#include "runtimes/dotnet/live/recorder/event_cutter.h"
#include "runtimes/dotnet/live/recorder/first_sightings.h"
#include "runtimes/dotnet/live/recorder/level_budget.h"
#include "runtimes/dotnet/live/requests/flow_tracing.h"
#include "runtimes/dotnet/live/requests/sampling_needs.h"
#include "runtimes/dotnet/live/requests/thread_watch.h"
#include "runtimes/dotnet/live/sessions/memory_sessions.h"

namespace longpole::dotnet {
namespace {

constexpr std::size_t kMaxUnsortedBytes = std::size_t{10} << 20;
constexpr Nanos kSilenceBeforeCheck = Stall::kShortest;
// A process that closes its sessions takes a moment more to be gone.
constexpr Nanos kLongestExit = 2 * kSecond;

constexpr double kRequestsForASnapshot = 30;
constexpr Nanos kLongestBurstForASnapshot = 300 * kMillisecond;
// For this long after requests lost time on a blocked thread, a raised level includes the runtime's sampler.
constexpr Nanos kBlockingStaysLikely = 600 * kSecond;

// The sessions for code, collections and requests last. Those that explain requests come and go with the
// level, which then leaves no gap in the requests.
class DotnetConnection final : public Connection {
 public:
  DotnetConnection(std::unique_ptr<Transport> transport, const ConnectionContext& context)
      : context_(context),
        transport_(std::move(transport)),
        needs_(context.latency),
        cutter_(context, context.latency == nullptr ? nullptr : &needs_),
        sessions_(
            *transport_,
            {cutter_, kMaxUnsortedBytes, {}, [this](std::size_t frames) { allocations_.on_sample(frames); }},
            {.on_ended = [this](const SessionSet::Ended& ended) { on_ended(ended); },
             .before_release = [this] { threads_.poll(); },
             .wants_stall_marks = true},
            {context.stop, context.warnings}),
        with_stacks_(!sessions_.can_omit_stacks()),
        flows_(sessions_,
               {.with_stacks = with_stacks_, .with_names = !with_stacks_ || context.requests.handler}),
        threads_(transport_->process(), sessions_.merger(), context.may_use_perf) {
    sessions_.rundowns().skip_early_ones();
    needs_.set_cpu_sampled_from(0);
    // One at a time, since each makes the service compile and set up something. A rundown holds up the
    // compiler, so it comes before the events whose code the service has yet to compile.
    sessions_.require(code_session());
    sessions_.merger().add({MarkKind::on_demand, sessions_.merger().ticks_at(now())});
    sessions_.require(collections_session("", {Allocations::off}));
    start_rundown();
    while (sessions_.is_in_rundown() && !sessions_.is_over()) sessions_.pump();
    sessions_.await_end(sessions_.require(request_ids_session(), 0));
    sessions_.require(light_request_session(with_stacks_));
    budget_.begin(now());
  }

  std::optional<ConnectionEnd> pump() override {
    if (!sessions_.is_over()) {
      if (is_attached_) allocations_.steer({.heap_bytes = cutter_.heap_bytes()});
      if (cutter_.methods().has_unknown_code() && allocations_.allows_rundown() &&
          sessions_.affords_rundown())
        start_rundown();
      const Nanos reached = sessions_.pump(CpuSurges::kPeriod);
      if (!sessions_.has_hung_up()) follow(reached);
      return std::nullopt;
    }
    const bool was_hung_up_on = sessions_.has_hung_up();
    const Nanos heard_until = was_hung_up_on ? cutter_.covered() : now();
    closed_at_ = sessions_.hung_up_at().value_or(now());
    if (!was_hung_up_on) cutter_.time_requests_until(heard_until);
    threads_.stop_sampling();
    allocations_.retire();
    sessions_.stop_all(heard_until);
    cutter_.finish();
    if (!was_hung_up_on) return ConnectionEnd{ConnectionEnd::Kind::hung_up, ""};
    return has_exited() ? ConnectionEnd{ConnectionEnd::Kind::exited, "the process exited"}
                        : ConnectionEnd{ConnectionEnd::Kind::hung_up, "the process closed a session"};
  }

  [[nodiscard]] bool is_attached() const override { return is_attached_; }
  [[nodiscard]] std::optional<bool> is_same_process() const override { return std::nullopt; }
  std::uint64_t take_lost_events() override { return cutter_.take_lost_events(); }
  std::optional<Stall> take_stall() override { return std::exchange(stall_, std::nullopt); }
  [[nodiscard]] Nanos now() const override {
    return closed_at_.value_or(sessions_.hung_up_at().value_or(sessions_.now()));
  }

  // A few requests' stacks settle clashes of names, and give the lines of awaits.
  bool prepare_snapshot(Nanos time) override {
    if (stacks_taken_at_ < time && cutter_.level() != Level::light) {
      stacks_taken_at_ = now() + flows_.take_stacks(kRequestsForASnapshot, budget_.requests_per_second(),
                                                    kLongestBurstForASnapshot);
    }
    time = std::max(time, with_stacks_ ? 0 : stacks_taken_at_);
    if (cutter_.covered() < time) return false;
    if (cutter_.methods().has_unknown_code() && rundown_began_ < time) start_rundown();
    return !sessions_.is_in_rundown() && cutter_.covered() >= names_known_at_;
  }

  RingSnapshot snapshot_ring(Nanos focus) override { return cutter_.snapshot_ring(focus); }

  Level affordable_level(bool is_raised) override {
    is_automatic_ = true;
    // A handler's runs are not seen at all at the light level.
    const bool affords_waits =
        (!with_stacks_ || context_.requests.handler) && budget_.affords(Level::waits, level_);
    const bool needs_more = !affords_waits || now() < blocking_likely_until_;
    if (is_raised && needs_more && budget_.affords(Level::full, level_)) return Level::full;
    return affords_waits ? Level::waits : Level::light;
  }

  Level set_level(Level level) override {
    if (is_automatic_ && with_stacks_ && !std::exchange(has_told_of_stacks_, true))
      context_.warnings.add(Warning::stacks_stay_on,
                            "snapshots only time requests until a slow one has raised the detail; " +
                                how_to_omit_stacks(major_version(sessions_.version())));
    if (level != level_ && sessions_.may_start_extras() && !sessions_.is_in_rundown()) change_level(level);
    if (!is_automatic_ || budget_.knows_rate()) wanted_level_ = level;
    return cutter_.level();
  }

 private:
  void start_rundown() {
    if (sessions_.is_in_rundown()) return;
    cutter_.methods().begin_rundown();
    rundown_began_ = now();
    sessions_.start_rundown();
  }

  void on_ended(const SessionSet::Ended& ended) {
    allocations_.on_ended(ended);
    if (!ended.was_rundown) return;
    cutter_.methods().end_rundown();
    names_known_at_ = sessions_.now();
  }

  void change_level(Level level) {
    if (level == Level::light) {
      if (is_automatic_ && !budget_.affords(level_, level_)) {
        context_.warnings.add(
            Warning::tracing_backed_off,
            "snapshots only time requests for now; --detail full explains them at any cost");
      }
      drop_to_light();
      return;
    }
    if (level_ == Level::light) {
      // Two sets at once would deliver every event twice.
      if (!flows_.has_ended()) return;
      sessions_.expect_stall();
      flows_.start();
    }
    if (level == Level::full && flows_.is_sampler_on()) return;  // The last one has yet to stop.
    if (level == Level::full) flows_.start_sampler(kForever);
    if (level == Level::waits) flows_.stop_sampler();
    level_ = level;
    level_counts_from_.reset();
  }

  void drop_to_light() {
    level_ = Level::light;
    cutter_.set_level(level_);
    flows_.stop_in(0);
    threads_.stop_sampling();

    needs_reset_ = true;
  }

  void follow(Nanos reached) {
    cutter_.advance_to(reached);
    if (level_ != Level::light && (!flows_.is_on() || (level_ == Level::full && !flows_.is_sampler_on())))
      drop_to_light();
    if (needs_reset_ && flows_.has_ended() && std::exchange(needs_reset_, false) &&
        sessions_.may_start_extras())
      sessions_.start(reset_session(), SessionSet::Content::nothing, 0);
    settle_level();
    budget_.update(now(), sessions_.merger().usage(), level_);

    const bool samples_on_sight = level_ == Level::waits;
    sightings_.steer(samples_on_sight,
                     samples_on_sight && cutter_.has_held_thread(FirstSightings::kLongHold));
    // Whatever time on a thread the kernel's samples did not show, only the runtime's sampler can.
    if (needs_.take_found().has_blocking) blocking_likely_until_ = now() + kBlockingStaysLikely;

    // Requests count only once the attach has stopped holding them up, and the first level is in force.
    const bool is_level_in_force = cutter_.level() == wanted_level_ || !sessions_.may_start_extras();
    is_attached_ = is_attached_ || (!sessions_.is_stalling() && is_level_in_force);
    check_for_freeze();
    const bool is_paused = cutter_.suspended_for() >= Stall::kShortest;
    if (!std::exchange(was_paused_, is_paused) && is_paused) stall_ = {cutter_.suspended_for()};
  }

  // Events reach the ring some time after they happen, so the new level counts only once they have caught up.
  void settle_level() {
    if (cutter_.level() == level_) return;
    if (!level_counts_from_) {
      sessions_.expect_stall();
      if (flows_.has_begun() && (level_ != Level::full || flows_.has_sampler_begun()))
        level_counts_from_ = now();
    }
    if (level_counts_from_ && cutter_.covered() >= *level_counts_from_) cutter_.set_level(level_);
  }

  // An idle process sends no events, just like a stopped one, so only /proc can tell them apart.
  void check_for_freeze() {
    if (std::exchange(bytes_seen_, sessions_.bytes()) != sessions_.bytes()) {
      next_freeze_check_ = now() + kSilenceBeforeCheck;
      was_stopped_ = false;
    }
    if (now() < next_freeze_check_ || transport_->process().pid == ProcessId::none) return;
    next_freeze_check_ = now() + kSilenceBeforeCheck;
    const std::optional<Process> process = find_process(transport_->process().pid);
    const bool is_stopped = process && (process->state == 'T' || process->state == 't');
    if (std::exchange(was_stopped_, is_stopped) || !is_stopped) return;
    context_.warnings.add(Warning::target_silent, transport_->owner() + " is stopped");
    stall_ = {kSilenceBeforeCheck};
  }

  [[nodiscard]] bool has_exited() {
    const Nanos deadline = transport_->now() + kLongestExit;
    while (!transport_->has_exited() && transport_->now() < deadline) transport_->take(10 * kMillisecond);
    return transport_->has_exited();
  }

  ConnectionContext context_;
  std::unique_ptr<Transport> transport_;
  SamplingNeeds needs_;
  EventCutter cutter_;
  SessionSet sessions_;
  AllocationSampler allocations_{sessions_, context_.explains_memory};
  bool with_stacks_;
  FlowTracing flows_;
  ThreadWatch threads_;
  FirstSightings sightings_{sessions_, flows_, threads_, context_.warnings};

  bool is_attached_ = false;
  std::optional<Nanos> closed_at_;
  std::uint64_t bytes_seen_ = 0;
  Nanos next_freeze_check_ = 0;
  bool was_stopped_ = false;
  bool was_paused_ = false;
  std::optional<Stall> stall_;

  Nanos rundown_began_ = 0;
  Nanos names_known_at_ = 0;
  Nanos stacks_taken_at_ = -1;

  LevelBudget budget_;
  Level level_ = Level::light;  // The one that the sessions are set to. The cutter's follows it.
  std::optional<Level> wanted_level_;
  std::optional<Nanos> level_counts_from_;
  Nanos blocking_likely_until_ = 0;
  bool needs_reset_ = false;
  bool is_automatic_ = false;
  bool has_told_of_stacks_ = false;
};

}  // namespace

std::unique_ptr<Connection> connect_recorder(std::unique_ptr<Transport> transport,
                                             const ConnectionContext& context) {
  return std::make_unique<DotnetConnection>(std::move(transport), context);
}

}  // namespace longpole::dotnet
