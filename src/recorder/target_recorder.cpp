#include "recorder/target_recorder.h"

#include <fmt/format.h>

#include <algorithm>
#include <chrono>
#include <thread>
#include <utility>

#include "base/text.h"
#include "recorder/dotnet_target.h"
#include "recorder/go_target.h"

namespace longpole {
namespace {

constexpr Nanos kFirstRetry = 100 * kMillisecond;
constexpr Nanos kLongestRetry = 5 * kSecond;
// A connection that lasted this long was healthy, so the next attempt need not wait.
constexpr Nanos kHealthyAge = 400 * kMillisecond;
// An idle Go service is slow to send the generation that a trigger falls in.
constexpr Nanos kLongestWaitForFootage = 4500 * kMillisecond;
constexpr Nanos kRaisedFor = 60 * kSecond;
constexpr Nanos kWarningInterval = 60 * kSecond;

std::unique_ptr<Target> make_target(const TargetSettings& settings) {
  if (settings.target.starts_with('/')) return make_dotnet_target(settings.target);
  std::optional<GoEndpoint> endpoint = parse_go_endpoint(settings.target);
  // Such text may hold a password, so it is not taken for a process's name, which messages quote.
  if (!endpoint && (contains(settings.target, "://") ||
                    (contains(settings.target, "@") && contains(settings.target, ":")))) {
    throw UsageError("a target is not a valid http or https URL", "For example: http://localhost:6060");
  }
  if (!endpoint) return make_dotnet_target(settings.target);
  endpoint->http = settings.http;
  return make_go_target(std::move(*endpoint));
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

TargetRecorder::TargetRecorder(const TargetSettings& settings, const RecorderServices& services)
    : settings_(settings),
      control_(services.control),
      writer_(services.writer),
      news_(services.news),
      target_(make_target(settings)),
      status_(settings.name.empty() ? target_->label() : settings.name),
      ring_(settings.keep, settings.max_memory),
      heap_(settings.rules),
      gate_(settings.rules.cooldown) {
  if (services.reviewer != nullptr)
    metrics_.emplace(status_, ring_, settings.app_prefixes, *services.reviewer);
}

std::optional<Error> TargetRecorder::run(bool waits_for_target) {
  std::optional<Error> failure;
  for (Nanos delay = 0; !control_.stop.raised(); rest(delay)) {
    const Nanos began = monotonic_now();
    try {
      const Ending ending = record_connection();
      if (target_->is_gone_for_good()) break;
      if (!control_.stop.raised()) note_gap(ending.why, ending.kind == Ending::Kind::planned);
      // After falling behind, going straight back would only burden the service again.
      const bool was_healthy = ending.kind != Ending::Kind::hung_up && monotonic_now() - began >= kHealthyAge;
      delay = was_healthy ? 0 : std::clamp(2 * delay, kFirstRetry, kLongestRetry);
    } catch (const Error& error) {
      if (control_.stop.raised()) break;
      failure = error;
      settle_exit(dynamic_cast<const TracerBusy*>(&error) == nullptr && !control_.is_paused);
      if ((!has_attached_ && !waits_for_target) || target_->is_gone_for_good()) break;
      note_gap(error.what(), false);
      delay = std::clamp(2 * delay, kFirstRetry, kLongestRetry);
    }
  }
  settle_exit(!last_seen_alive_);
  report_suppressed(kForever);
  return has_attached_ ? std::nullopt : failure;
}

Ending TargetRecorder::record_connection() {
  const CountedConnection counted(control_);
  if (control_.is_paused) return {Ending::Kind::hung_up, "longpole was suspended"};
  StopFlag hang_up(&control_.stop);
  LatencyWatch latency(settings_.rules, metrics_ ? &metrics_->begin_connection() : nullptr);
  ring_.clear();
  level_.reset();
  const std::unique_ptr<Connection> connection =
      target_->connect({hang_up, ring_, latency.is_needed() ? &latency : nullptr,
                        heap_.is_needed() ? &heap_ : nullptr, warnings_});

  std::optional<Ending> ending;
  bool is_announced = false;
  while (!ending) {
    if (control_.is_paused) hang_up.raise();
    if (!hang_up.raised()) steer_detail(*connection);
    if (connection->is_attached() && !std::exchange(is_announced, true)) announce(*connection);
    ending = connection->pump();
    if (const std::optional<bool> is_same = connection->is_same_process()) settle_exit(!*is_same);
    if (is_announced) gather_triggers(*connection, latency);
    if (metrics_) metrics_->follow(*connection, ending.has_value());
    report_warnings();
    const auto& due = gate_.due();
    if (due && (ending || connection->prepare_footage(due->trigger.time) ||
                monotonic_now() - due->since >= kLongestWaitForFootage)) {
      submit_due(*connection);
    }
  }

  // Between two windows, too, the service may exit before the next has anything to show. No earlier
  // snapshot waits here: one piece in the ring is enough to tell a restart by, and so has settled it.
  const bool has_exited = ending->kind == Ending::Kind::exited;
  if (has_exited || (ending->kind != Ending::Kind::hung_up && !ring_.pieces().empty())) {
    if_exited_ = snapshot_of(*connection, {{TriggerKind::target_exit, connection->now(),
                                            has_exited ? "the process exited"
                                                       : "the service exited, or can no longer be reached"}});
    last_seen_alive_ = ending->kind == Ending::Kind::planned ? std::optional(monotonic_now()) : std::nullopt;
    if (has_exited) settle_exit(true);
  }
  if (control_.is_paused) ending->why = "longpole was suspended";
  return *ending;
}

void TargetRecorder::announce(const Connection& connection) {
  const bool is_next_window = gap_ && gap_->is_planned;
  if (gap_ && has_attached_) {
    const Nanos length = std::max<Nanos>(0, monotonic_now() - connection.now() - gap_->since);
    ++status_.gaps;
    status_.gap_time += length;
    const bool is_old_news = is_next_window && std::exchange(has_told_of_windows_, true);
    const std::string text =
        fmt::format("recording again after a gap of {}: {}", format_duration(length), printable(gap_->why));
    news_.tell("gap", name_, is_old_news ? "" : text, [&](Json& json) {
      json.field("duration_ns", length);
      json.field("reason", gap_->why);
    });
  }
  gap_.reset();
  status_.is_recording = true;
  const std::string text =
      fmt::format("recording, with the last {} in memory", format_duration(settings_.keep));
  if (!is_next_window) {
    news_.tell("recording", name_, has_attached_ ? "" : text, [&](Json& json) {
      json.field("runtime", name_of(target_->runtime()));
      json.field("detail", name_of(level_.value_or(Level::light)));
    });
  }
  has_attached_ = true;
}

void TargetRecorder::gather_triggers(const Connection& connection, LatencyWatch& latency) {
  const Nanos now = monotonic_now();
  report_suppressed(now);
  if (LatencyWatch::Findings found = latency.take_findings(); found.worst)
    gate_.offer(std::move(*found.worst), found.count, now);
  for (Trigger& trigger : heap_.take_triggers()) gate_.offer(std::move(trigger), 1, now);
  // Someone who asks gets a snapshot of their own.
  if (const std::uint64_t asked = control_.snapshots_asked; asked != snapshots_answered_ && !gate_.due()) {
    gate_.offer({TriggerKind::signal, connection.now(), "a snapshot was asked for"},
                asked - std::exchange(snapshots_answered_, asked), now);
  }
  if (SnapshotOrder order = gate_.due() ? nullptr : status_.orders.take())
    gate_.offer({TriggerKind::http, connection.now(), "a snapshot was asked for", {}, std::move(order)}, 1,
                now);
}

void TargetRecorder::steer_detail(Connection& connection) {
  const Nanos now = monotonic_now();
  const bool is_raised = now >= raised_from_ && now < raised_until_;
  Level level = settings_.detail == RecordingDetail::full ? Level::full : Level::light;
  if (settings_.detail == RecordingDetail::automatic) level = connection.affordable_level(is_raised);
  level = connection.set_level(level);
  status_.level = level;
  if (std::exchange(level_, level).value_or(level) == level || !has_attached_ || gap_) return;
  news_.tell("detail", name_, fmt::format("the level of detail is now '{}'", name_of(level)),
             [&](Json& json) { json.field("detail", name_of(level)); });
}

void TargetRecorder::submit_due(Connection& connection) {
  Snapshot snapshot = snapshot_of(connection, gate_.take_due().value());
  // Just in time to fill the ring before the next snapshot can be taken.
  if (snapshot.trigger.kind == TriggerKind::latency && level_ != Level::full) {
    const Nanos cooldown_ends = monotonic_now() + settings_.rules.cooldown;
    raised_from_ = cooldown_ends - settings_.keep;
    raised_until_ = cooldown_ends + kRaisedFor;
  }
  submit(std::move(snapshot));
}

Snapshot TargetRecorder::snapshot_of(Connection& connection, TriggerGate::Due due) const {
  const Nanos focus = due.trigger.slow ? due.trigger.slow->request.start
                                       : due.trigger.time - std::min(due.trigger.time, settings_.keep) / 2;
  return {name_, settings_.app_prefixes, connection.footage(focus), std::move(due.trigger), due.folded};
}

void TargetRecorder::submit(Snapshot snapshot) {
  const Pieces& pieces = snapshot.footage.pieces;
  snapshot.lost_end = pieces.empty() ? 0 : std::max<Nanos>(0, snapshot.trigger.time - pieces.back()->until);
  if (snapshot.lost_end > 0 || snapshot.trigger.kind == TriggerKind::target_exit) {
    snapshot.warnings.add(Warning::end_lost, "up to " + format_duration(snapshot.lost_end));
  }
  writer_.submit(status_, std::move(snapshot));
}

void TargetRecorder::settle_exit(bool has_exited) {
  if (if_exited_ && has_exited) {
    if (last_seen_alive_) if_exited_->trigger.time += monotonic_now() - *last_seen_alive_;
    submit(std::move(*if_exited_));
  }
  if_exited_.reset();
}

// Each kind at most once a minute.
void TargetRecorder::report_warnings() {
  if (monotonic_now() - warned_at_ >= kWarningInterval) {
    warned_.clear();
    warned_at_ = monotonic_now();
  }
  bool is_news = false;
  for (const Warnings::Entry& entry : warnings_.entries())
    is_news = warned_.insert(entry.code).second || is_news;
  if (is_news) news_.warn(name_, std::exchange(warnings_, {}));
}

void TargetRecorder::report_suppressed(Nanos now) {
  const std::uint64_t count = gate_.take_suppressed(now);
  if (count == 0) return;
  news_.tell("suppressed", name_, counted(count, "more trigger") + " fell in the cooldown",
             [&](Json& json) { json.field("count", count); });
}

void TargetRecorder::note_gap(const std::string& why, bool is_planned) {
  if (gap_ && (is_planned || !gap_->is_planned)) return;
  gap_ = {gap_ ? gap_->since : monotonic_now(), why, is_planned};
  if (is_planned) return;
  status_.is_recording = false;
  news_.tell("disconnected", name_, fmt::format("not recording, and will keep trying: {}", printable(why)),
             [&](Json& json) { json.field("reason", why); });
}

void TargetRecorder::rest(Nanos length) {
  const Nanos until = monotonic_now() + length;
  while (!control_.stop.raised() && (control_.is_paused || monotonic_now() < until)) {
    if (const std::uint64_t asked = control_.snapshots_asked;
        std::exchange(snapshots_answered_, asked) != asked || status_.orders.take()) {
      ++status_.snapshots_failed;
      news_.warn(name_, Warning::snapshot_failed, "a snapshot was asked for, but nothing is being recorded");
    }
    std::this_thread::sleep_for(std::chrono::milliseconds(20));
  }
}

}  // namespace longpole
