// Records one target until it is stopped: connects, watches for triggers, and connects again after a fault.
#pragma once

#include <memory>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include "base/error.h"
#include "recorder/control.h"
#include "recorder/host_ring.h"
#include "recorder/memory_history.h"
#include "recorder/recorder_log.h"
#include "recorder/server/metrics_feed.h"
#include "recorder/snapshots/companion_orders.h"
#include "recorder/snapshots/snapshot_writer.h"
#include "recorder/triggers/heap_watch.h"
#include "recorder/triggers/latency_watch.h"
#include "recorder/triggers/trigger_gate.h"
#include "runtimes/connection.h"
#include "runtimes/target.h"

namespace longpole {

// What all targets share.
struct RecorderServices {
  RecorderControl& control;
  RecorderLog& log;
  SnapshotWriter& writer;
  Reviewer* reviewer = nullptr;  // Null if no metrics are served.
};

class TargetRecorder {
 public:
  // Throws UsageError.
  TargetRecorder(const TargetSettings& settings, Nanos keep, const RecorderServices& services);

  // That target's same seconds are saved with each slow request of this one. Call it before either runs.
  void add_downstream(TargetRecorder& callee) { downstream_.push_back(&callee); }
  // Call it once run() is over, so that no caller waits for its snapshot.
  void turn_callers_away();

  // If it never attached, returns why. Without `waits_for_target`, a failure to attach ends the run at once.
  std::optional<Error> run(bool waits_for_target);

  [[nodiscard]] TargetStatus& status() { return status_; }

 private:
  ConnectionEnd record_connection();
  void announce(const Connection& connection);
  void gather_triggers(const Connection& connection, LatencyWatch& latency);
  void save_stall(const Stall& stall, Connection& connection, LatencyWatch& latency);
  void steer_detail(Connection& connection);
  void answer_all(Connection& connection, LatencyWatch& latency);
  void submit_due(Connection& connection);
  Snapshot snapshot_of(Connection& connection, TriggerGate::Due due) const;
  void submit(Snapshot snapshot, std::vector<Companion> companions = {});
  void order_companions();
  void answer_callers(Connection& connection, bool is_ending);
  void raise_detail_after(Nanos cooldown);
  void settle_exit(bool has_exited);
  void report_warnings();
  void report_suppressed(Nanos now);
  void note_gap(const std::string& why, const std::string& next_step = {});
  void note_capture_gap(const CaptureGap& gap);
  void tell_gap(Nanos length, const std::string& why, bool was_told_before);
  void refuse_requests();
  void rest(Nanos length);

  const TargetSettings& settings_;
  RecorderControl& control_;
  SnapshotWriter& writer_;
  RecorderLog& log_;
  std::unique_ptr<Target> target_;
  TargetStatus status_;
  const std::string& name_ = status_.name;
  std::optional<MetricsFeed> metrics_;
  Nanos keep_;
  Ring ring_;
  std::optional<HostRing> host_;
  std::optional<MemoryHistory> memory_;
  EndpointCheck endpoint_check_;
  HeapWatch heap_;
  RssWatch rss_{settings_.rules};
  TriggerGate gate_;

  std::vector<TargetRecorder*> downstream_;
  std::vector<Companion> companions_;  // Ordered for the snapshot that is due.
  CompanionOrders callers_;
  struct CallersOrder {
    CompanionOrders::Order order;
    Nanos time = 0;   // On the connection's clock.
    Nanos since = 0;  // On ours.
  };
  std::vector<CallersOrder> callers_waiting_;

  struct Gap {
    Nanos since = 0;
    std::string why;
    std::string next_step;  // The advice that was last logged.
  };
  std::optional<Gap> gap_;
  bool has_attached_ = false;
  bool has_told_of_windows_ = false;
  std::optional<Snapshot> if_exited_;  // The last connection's snapshot, written if the target exited.
  bool has_broken_off_ = false;        // Whether that connection broke without longpole closing it.
  std::uint64_t snapshots_answered_ = 0;
  Nanos raised_from_ = 0;
  Nanos raised_until_ = 0;
  std::optional<Level> level_;

  Warnings warnings_;
  std::set<std::string_view> warned_;
  Nanos warned_at_ = 0;
};

}  // namespace longpole
