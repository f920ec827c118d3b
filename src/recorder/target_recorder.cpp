#include "recorder/target_recorder.h"

#include <fmt/format.h>

#include <algorithm>
#include <chrono>
#include <thread>
#include <utility>

#include "base/text.h"
#include "recorder/ring_length.h"
#include "runtimes/registry.h"

namespace longpole {
namespace {

constexpr Nanos kFirstRetry = 100 * kMillisecond;
constexpr Nanos kLongestRetry = 5 * kSecond;
// A connection that lasted this long was healthy, so the next attempt need not wait.
constexpr Nanos kHealthyAge = 400 * kMillisecond;
// An idle Go service is slow to send the generation that a trigger falls in.
constexpr Nanos kLongestWaitForTrace = 4500 * kMillisecond;
// Even an idle service sends something within this time.
constexpr Nanos kLongestFirstSilence = 7 * kSecond;
constexpr Nanos kRaisedFor = 60 * kSecond;
constexpr Nanos kWarningInterval = 60 * kSecond;

std::unique_ptr<Target> target_of(const TargetSettings& settings) {
  return parse_target({.source = settings.target, .may_be_file = false, .http = settings.http});
}

class CountedConnection {
 public:
  explicit CountedConnection(RecorderControl& control) : control_(control) { ++control_.open_connections; }
  CountedConnection(const CountedConnection&) = delete;
  CountedConnection& operator=(const CountedConnection&) = delete;
  ~CountedConnection() { --control_.open_connections; }

 private:
  RecorderControl& control_;
};

}  // namespace

TargetRecorder::TargetRecorder(const TargetSettings& settings, Nanos keep, const RecorderServices& services)
    : settings_(settings),
      control_(services.control),
      writer_(services.writer),
      log_(services.log),
      target_(target_of(settings)),
      status_(settings.name.empty() ? target_->label() : settings.name),
      keep_(keep),
      ring_(keep_, settings.max_memory),
      endpoint_check_(settings.rules),
      heap_(settings.rules),
      gate_(settings.rules.cooldown) {
  if (services.reviewer != nullptr) metrics_.emplace(status_, ring_, settings, *services.reviewer);
}

std::optional<Error> TargetRecorder::run(bool waits_for_target) {
  if (const Nanos limit = longest_limit(settings_.rules); keep_ <= limit) {
    log_.warn(name_, Warning::keep_too_short,
              fmt::format("{} against {}", format_duration(keep_), format_duration(limit)));
  }
  const Nanos started = monotonic_now();
  std::optional<Error> failure;
  for (Nanos delay = 0; !control_.stop.raised(); rest(delay)) {
    const Nanos began = monotonic_now();
    try {
      const ConnectionEnd ending = record_connection();
      if (target_->is_gone_for_good()) break;
      if (!control_.stop.raised()) note_gap(ending.why);
      // If longpole fell behind, reconnecting at once would only burden the service again.
      const bool was_healthy = ending.kind != ConnectionEnd::Kind::hung_up &&
                               ending.kind != ConnectionEnd::Kind::stalled &&
                               monotonic_now() - began >= kHealthyAge;
      delay = was_healthy ? 0 : std::clamp(2 * delay, kFirstRetry, kLongestRetry);
    } catch (const Error& error) {
      if (control_.stop.raised()) break;
      failure = error;
      settle_exit(!target_->is_only_busy(error) && !control_.is_paused);
      if ((!has_attached_ && !waits_for_target) || target_->is_gone_for_good()) break;
      note_gap(error.what(), error.next_step());
      delay = std::clamp(2 * delay, kFirstRetry, kLongestRetry);
    }
  }
  settle_exit(has_broken_off_);
  refuse_requests();
  report_suppressed(kForever);
  if (has_attached_) {
    endpoint_check_.report(kForever, warnings_);
    report_warnings();
    return std::nullopt;
  }
  return failure.value_or(
      Error(fmt::format("nothing was recorded: {} sent no trace in {}", name_,
                        format_duration(monotonic_now() - started)),
            "It may be frozen or stopped. If it is only idle, let longpole run for longer."));
}

ConnectionEnd TargetRecorder::record_connection() {
  const CountedConnection counted(control_);
  if (control_.is_paused) return {ConnectionEnd::Kind::hung_up, "longpole was suspended"};
  // Until a process of that name runs, its runtime is unknown.
  if (!has_attached_ && !target_->is_url() && !target_->is_gone_for_good()) target_ = target_of(settings_);
  StopFlag hang_up(&control_.stop);
  LatencyWatch latency(settings_.rules, metrics_ ? &metrics_->begin_connection() : nullptr, &endpoint_check_);
  ring_.clear();
  level_.reset();

  const std::unique_ptr<Connection> connection = target_->connect(
      {hang_up, ring_, latency.is_needed() ? &latency : nullptr, heap_.is_needed() ? &heap_ : nullptr,
       warnings_, default_keep(settings_.rules), settings_.requests,
       settings_.host.mode == HostMode::automatic, settings_.rules.has_memory_rule()});
  HostRing& host = host_.emplace(*target_, settings_.host, status_, warnings_);
  MemoryHistory& memory =
      memory_.emplace(*target_, settings_, settings_.rules.has_memory_rule() || metrics_, warnings_);

  std::optional<ConnectionEnd> ending;
  bool is_announced = false;
  bool is_known_silent = false;
  while (!ending) {
    if (control_.is_paused) hang_up.raise();
    if (!hang_up.raised()) steer_detail(*connection);
    if (connection->is_attached() && !std::exchange(is_announced, true)) announce(*connection);
    ending = connection->pump();
    if (!connection->is_attached() && connection->now() > kLongestFirstSilence &&
        !std::exchange(is_known_silent, true))
      warnings_.add(Warning::target_silent,
                    fmt::format("{}, for {}", name_, format_duration(kLongestFirstSilence)));
    if (const std::optional<CaptureGap> gap = connection->take_capture_gap()) note_capture_gap(*gap);
    if (const std::optional<bool> is_same = connection->is_same_process()) settle_exit(!*is_same);
    if (const std::optional<Stall> stall = is_announced ? connection->take_stall() : std::nullopt) {
      save_stall(*stall, *connection, latency);
    } else if (is_announced) {
      gather_triggers(*connection, latency);
    }
    host.follow(ring_, connection->now());
    memory.note_live_heap(heap_.is_needed() ? heap_.live_bytes() : status_.live_heap.load());
    if (metrics_) metrics_->follow(*connection, host, memory, ending.has_value());
    ring_.age(metrics_ ? metrics_->needed_from() : kForever);
    endpoint_check_.report(monotonic_now(), warnings_);
    report_warnings();
    if (is_announced) answer_callers(*connection, ending.has_value());
    const auto& due = gate_.due();
    if (due && (ending || connection->prepare_snapshot(due->trigger.time) ||
                monotonic_now() - due->since >= kLongestWaitForTrace)) {
      submit_due(*connection);
    }
  }

  if (connection->is_attached() && !std::exchange(is_announced, true)) announce(*connection);
  if (is_announced) answer_all(*connection, latency);

  // if_exited_ is still set only if this connection could not tell whether the process had restarted.
  const bool has_exited = ending->kind == ConnectionEnd::Kind::exited;
  if (ending->kind != ConnectionEnd::Kind::hung_up && !if_exited_) {
    if_exited_ = snapshot_of(*connection, {{TriggerKind::target_exit, connection->now(),
                                            has_exited ? "the process exited"
                                                       : "the service exited, or can no longer be reached"}});
    has_broken_off_ = ending->kind == ConnectionEnd::Kind::broken;
    if (has_exited) settle_exit(true);
  }
  if (control_.is_paused) ending->why = "longpole was suspended";
  return *ending;
}

void TargetRecorder::announce(const Connection& connection) {
  if (gap_ && has_attached_)
    tell_gap(std::max<Nanos>(0, monotonic_now() - connection.now() - gap_->since), gap_->why, false);
  gap_.reset();
  status_.is_recording = true;
  const std::string text = fmt::format("recording, with the last {} in memory", format_duration(keep_));
  log_.tell("recording", name_, has_attached_ ? "" : text, [&](Json& json) {
    json.field("runtime", target_->runtime().traits().name);
    json.field("detail", name_of(level_.value_or(Level::light)));
  });
  has_attached_ = true;
}

void TargetRecorder::tell_gap(Nanos length, const std::string& why, bool was_told_before) {
  ++status_.gaps;
  status_.gap_time += length;
  const std::string text =
      fmt::format("recording again after a gap of {}: {}", format_duration(length), printable(why));
  log_.tell("gap", name_, was_told_before ? "" : text, [&](Json& json) {
    json.field("duration_ns", length);
    json.field("reason", why);
  });
}

void TargetRecorder::note_capture_gap(const CaptureGap& gap) {
  if (gap.why.empty()) {
    status_.gap_time += gap.length;
  } else {
    tell_gap(gap.length, gap.why, std::exchange(has_told_of_windows_, true));
  }
}

// When a connection ends, every pending request for a snapshot is answered with what the ring holds.
void TargetRecorder::answer_all(Connection& connection, LatencyWatch& latency) {
  // Two rounds, since a signal and an HTTP order may both be waiting.
  for (int turn = 0; turn < 2; ++turn) {
    gather_triggers(connection, latency);
    if (gate_.due()) submit_due(connection);
  }
}

// A stalled service has nothing to add to the snapshot, and the ring is about to drop what came before the
// stall.
void TargetRecorder::save_stall(const Stall& stall, Connection& connection, LatencyWatch& latency) {
  const std::string reason = fmt::format(
      "the service, or its trace, {} for {} {}", stall.has_ended ? "stood still" : "has stood still",
      stall.has_ended ? "up to" : "at least", format_duration(stall.length));
  const Pieces pieces = ring_.pieces();
  gate_.offer({TriggerKind::stall,
               stall.has_ended && !pieces.empty() ? pieces.back()->until : connection.now(), reason},
              1, monotonic_now());
  gather_triggers(connection, latency);
  if (gate_.due()) submit_due(connection);
}

void TargetRecorder::gather_triggers(const Connection& connection, LatencyWatch& latency) {
  const Nanos now = monotonic_now();
  report_suppressed(now);
  if (LatencyWatch::Findings found = latency.take_findings(); found.worst)
    gate_.offer(std::move(*found.worst), found.count, now);
  for (Trigger& trigger : heap_.take_triggers()) gate_.offer(std::move(trigger), 1, now);
  if (std::optional<std::string> reason = rss_.check(memory_.value().level(), now))
    gate_.offer({TriggerKind::rss, connection.now(), std::move(*reason)}, 1, now);
  // A request for a snapshot waits until no other is due, so that it gets a snapshot of its own.
  if (const std::uint64_t asked = control_.snapshots_asked; asked != snapshots_answered_ && !gate_.due()) {
    gate_.offer({TriggerKind::signal, connection.now(), "a snapshot was asked for"},
                asked - std::exchange(snapshots_answered_, asked), now);
  }
  if (SnapshotOrder order = gate_.due() ? nullptr : status_.orders.take())
    gate_.offer({TriggerKind::http, connection.now(), "a snapshot was asked for", {}, std::move(order)}, 1,
                now);
  order_companions();
}

void TargetRecorder::order_companions() {
  const auto& due = gate_.due();
  if (!due || !companions_.empty() ||
      (due->trigger.kind != TriggerKind::latency && due->trigger.kind != TriggerKind::http))
    return;
  const std::string reason = fmt::format("its caller {} was saved: {}", name_, due->trigger.reason);
  for (TargetRecorder* callee : downstream_)
    companions_.push_back({&callee->status_, callee->callers_.place(reason, settings_.rules.cooldown)});
}

// These have no cooldown, since the caller's trigger has one.
void TargetRecorder::answer_callers(Connection& connection, bool is_ending) {
  for (CompanionOrders::Order& order : callers_.take())
    callers_waiting_.push_back({std::move(order), connection.now(), monotonic_now()});
  while (!callers_waiting_.empty()) {
    auto& [order, time, since] = callers_waiting_.front();
    if (!is_ending && !connection.prepare_snapshot(time) && monotonic_now() - since < kLongestWaitForTrace)
      return;
    order.snapshot.set_value(snapshot_of(connection, {{TriggerKind::upstream, time, order.reason}}));
    raise_detail_after(order.cooldown);
    callers_waiting_.erase(callers_waiting_.begin());
  }
}

void TargetRecorder::turn_callers_away() {
  callers_.close();
  callers_waiting_.clear();
}

// Raises the detail just in time to fill the ring before the cooldown allows the next snapshot.
void TargetRecorder::raise_detail_after(Nanos cooldown) {
  if (level_ == Level::full) return;
  const Nanos cooldown_ends = monotonic_now() + cooldown;
  raised_from_ = cooldown_ends - keep_;
  raised_until_ = cooldown_ends + kRaisedFor;
}

void TargetRecorder::steer_detail(Connection& connection) {
  const Nanos now = monotonic_now();
  const bool is_raised = now >= raised_from_ && now < raised_until_;
  Level level = settings_.detail == RecordingDetail::full ? Level::full : Level::light;
  if (settings_.detail == RecordingDetail::automatic) level = connection.affordable_level(is_raised);
  level = connection.set_level(level);
  status_.level = level;
  if (std::exchange(level_, level).value_or(level) == level || !has_attached_ || gap_) return;
  log_.tell("detail", name_, fmt::format("the level of detail is now '{}'", name_of(level)),
            [&](Json& json) { json.field("detail", name_of(level)); });
}

void TargetRecorder::submit_due(Connection& connection) {
  Snapshot snapshot = snapshot_of(connection, gate_.take_due().value());
  if (snapshot.trigger.kind == TriggerKind::latency) raise_detail_after(settings_.rules.cooldown);
  submit(std::move(snapshot), std::exchange(companions_, {}));
}

Snapshot TargetRecorder::snapshot_of(Connection& connection, TriggerGate::Due due) const {
  const Nanos focus = due.trigger.slow ? due.trigger.slow->request.start
                                       : due.trigger.time - std::min(due.trigger.time, keep_) / 2;
  RingSnapshot ring = connection.snapshot_ring(focus);
  ring.host = host_.value().snapshot();
  ring.process = memory_.value().feed(is_about_memory(due.trigger.kind));
  return {.target = name_,
          .app_prefixes = settings_.app_prefixes,
          .ring = std::move(ring),
          .trigger = std::move(due.trigger),
          .folded_triggers = due.folded,
          .requests = settings_.requests};
}

void TargetRecorder::submit(Snapshot snapshot, std::vector<Companion> companions) {
  const Pieces& pieces = snapshot.ring.pieces;
  snapshot.lost_end = pieces.empty() ? 0 : std::max<Nanos>(0, snapshot.trigger.time - pieces.back()->until);
  if (snapshot.lost_end > 0)
    snapshot.warnings.add(Warning::end_lost, "up to " + format_duration(snapshot.lost_end));
  writer_.submit(status_, std::move(snapshot), std::move(companions));
}

void TargetRecorder::settle_exit(bool has_exited) {
  if (if_exited_ && has_exited) submit(std::move(*if_exited_));
  if_exited_.reset();
}

// Logs the pending warnings if any is of a kind not yet logged in this minute.
void TargetRecorder::report_warnings() {
  if (monotonic_now() - warned_at_ >= kWarningInterval) {
    warned_.clear();
    warned_at_ = monotonic_now();
  }
  bool is_new = false;
  for (const Warnings::Entry& entry : warnings_.entries())
    is_new = warned_.insert(entry.code).second || is_new;
  if (is_new) log_.warn(name_, std::exchange(warnings_, {}));
}

void TargetRecorder::report_suppressed(Nanos now) {
  const std::uint64_t count = gate_.take_suppressed(now);
  if (count == 0) return;
  log_.tell("suppressed", name_, counted(count, "more trigger") + " fell in the cooldown",
            [&](Json& json) { json.field("count", count); });
}

// Error texts vary by ids and times, so a further error in one gap is logged only if its advice differs.
void TargetRecorder::note_gap(const std::string& why, const std::string& next_step) {
  if (gap_ && (next_step.empty() || next_step == gap_->next_step)) return;
  if (!gap_) gap_ = {monotonic_now(), why};
  gap_->next_step = next_step;
  status_.is_recording = false;
  std::string advice = next_step;
  std::ranges::replace(advice, '\n', ' ');
  log_.tell("disconnected", name_,
            fmt::format("not recording, and will keep trying: {}{}{}", printable(why),
                        advice.empty() ? "" : "\n  ", printable(advice)),
            [&](Json& json) {
              json.field("reason", why);
              if (!next_step.empty()) json.field("next_step", next_step);
            });
}

void TargetRecorder::refuse_requests() {
  callers_.take();
  callers_waiting_.clear();
  const std::uint64_t asked = control_.snapshots_asked;
  const bool was_ordered = status_.orders.take() != nullptr;
  if (std::exchange(snapshots_answered_, asked) == asked && !was_ordered) return;
  ++status_.snapshots_failed;
  log_.warn(name_, Warning::snapshot_failed, "a snapshot was asked for, but nothing is being recorded");
}

void TargetRecorder::rest(Nanos length) {
  host_.reset();
  memory_.reset();
  const Nanos until = monotonic_now() + length;
  while (!control_.stop.raised() && (control_.is_paused || monotonic_now() < until)) {
    refuse_requests();
    std::this_thread::sleep_for(std::chrono::milliseconds(20));
  }
}

}  // namespace longpole
