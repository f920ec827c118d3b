#include "recorder/server/metrics.h"

#include <fmt/format.h>
#include <unistd.h>

#include <vector>

#include "analysis/latency/recent_latency.h"
#include "host/cpu_meter.h"
#include "output/export/metrics_page.h"

namespace longpole {
namespace {

// A copy of a target's status, so that no recording thread waits while the page is written.
struct TargetReading {
  const TargetStatus& status;
  std::string label;
  std::map<std::string, RequestHistogram> requests;
  RankedLatency latency;
  CollectionTotals collections;
  RankedMemory memory;
};

class MetricsWriter {
 public:
  explicit MetricsWriter(std::span<TargetStatus* const> targets) {
    for (const TargetStatus* status : targets) {
      RankedLatency latency = status->latency.copy();
      // Drop a stale ranking: the target is gone, or is recorded in too little detail to explain.
      if (monotonic_now() - latency.ranked_at > RecentLatency::kPeriod) latency = {};
      RankedMemory memory = status->memory.copy();
      if (monotonic_now() - memory.ranked_at > RecentLatency::kPeriod) memory = {};
      targets_.push_back({*status, label_value(status->name), status->requests.copy(), std::move(latency),
                          status->collections.copy(), std::move(memory)});
    }
  }

  std::string write() {
    write_requests();
    write_ranking();
    write_collections();
    write_memory();
    write_throttling();
    write_snapshots();
    write_recording();
    write_cost();
    return page_.finish();
  }

 private:
  // A metric with one sample for each target.
  template <class Value>
  void for_targets(std::string_view name, std::string_view help, Value value) {
    page_.begin(name, name.ends_with("_total") ? "counter" : "gauge", help);
    for (const TargetReading& target : targets_)
      page_.sample({{"target", target.label}}, static_cast<double>(value(target)));
  }

  void write_requests() {
    page_.begin("request_duration_seconds", "histogram", "How long requests took, by the runtime's trace.");
    for (const TargetReading& target : targets_) {
      for (const auto& [endpoint, histogram] : target.requests) {
        double count = 0;
        for (std::size_t bucket = 0; bucket < histogram.counts.size(); ++bucket) {
          const auto& bounds = RequestHistogram::kBounds;
          const std::string bound =
              bucket < bounds.size() ? fmt::format("{}", in_seconds(bounds.at(bucket))) : "+Inf";
          count += static_cast<double>(histogram.counts.at(bucket));
          page_.sample({{"target", target.label}, {"endpoint", endpoint}, {"le", bound}}, count, "_bucket");
        }
        page_.sample({{"target", target.label}, {"endpoint", endpoint}}, histogram.seconds, "_sum");
        page_.sample({{"target", target.label}, {"endpoint", endpoint}}, count, "_count");
      }
    }
  }

  void write_ranking() {
    write_blames(
        "tail_excess_seconds", &RankedLatency::tail_excess,
        "How much longer a slow request spends in a cause than a typical one, in the last minute or two.");
    write_blames("typical_seconds", &RankedLatency::typical,
                 "The largest parts of a typical request's critical path, in the last minute or two.");
    page_.begin("ranked_requests", "gauge", "The requests that the causes were ranked from.");
    for (const TargetReading& target : targets_) {
      for (const auto& [endpoint, ranked] : target.latency.endpoints)
        page_.sample({{"target", target.label}, {"endpoint", endpoint}},
                     static_cast<double>(ranked.requests));
    }
    page_.begin("ranked_p99_seconds", "gauge", "The p99 of those requests.");
    for (const TargetReading& target : targets_) {
      for (const auto& [endpoint, ranked] : target.latency.endpoints)
        page_.sample({{"target", target.label}, {"endpoint", endpoint}}, in_seconds(ranked.p99));
    }
  }

  void write_blames(std::string_view name, std::map<RankedLatency::Blamed, Nanos> RankedLatency::*times,
                    std::string_view help) {
    page_.begin(name, "gauge", help);
    for (const TargetReading& target : targets_) {
      for (const auto& [blamed, time] : target.latency.*times) {
        const auto& [endpoint, kind, function] = blamed;
        page_.sample(
            {{"target", target.label}, {"endpoint", endpoint}, {"kind", kind}, {"function", function}},
            in_seconds(time));
      }
    }
  }

  void write_collections() {
    page_.begin("collections_total", "counter", "Garbage collections, by the function that set them off.");
    for (const TargetReading& target : targets_) {
      for (const auto& [trigger, count] : target.collections.by_trigger) {
        page_.sample({{"target", target.label}, {"function", trigger.first}, {"reason", trigger.second}},
                     static_cast<double>(count));
      }
    }
    for_targets("collection_pause_seconds_total", "How long collections paused the target.",
                [](const TargetReading& each) { return in_seconds(each.collections.pause); });
    page_.begin("heap_bytes", "gauge", "The heap after the latest collection.");
    for (const TargetReading& target : targets_) {
      if (const std::uint64_t bytes = target.status.live_heap; bytes > 0)
        page_.sample({{"target", target.label}}, static_cast<double>(bytes));
    }
  }

  void write_memory() {
    page_.begin("memory_finding", "gauge", "1 for what longpole memory would say of the last ten minutes.");
    for (const TargetReading& target : targets_) {
      if (!target.memory.basis.empty())
        page_.sample(
            {{"target", target.label}, {"basis", target.memory.basis}, {"function", target.memory.function}},
            1);
    }
    write_parts("memory_bytes", "The parts of the target's RSS, or of what its runtime holds.",
                [](const ProcessMemory::Part& part) { return static_cast<double>(part.bytes); });
    write_parts("memory_growth_bytes_per_second", "The trend of each part, over the last ten minutes.",
                [](const ProcessMemory::Part& part) { return part.bytes_per_s; });
    page_.begin("memory_limit_bytes", "gauge", "The memory limit of the target's container.");
    for (const TargetReading& target : targets_) {
      if (const auto& process = target.memory.process; process && process->limit > 0)
        page_.sample({{"target", target.label}}, static_cast<double>(process->limit));
    }
  }

  void write_parts(std::string_view name, std::string_view help,
                   double (*figure)(const ProcessMemory::Part&)) {
    page_.begin(name, "gauge", help);
    for (const TargetReading& target : targets_) {
      const ProcessMemory process = target.memory.process.value_or(ProcessMemory{});
      for (std::size_t part = 0; part < process.known_parts(); ++part)
        page_.sample({{"target", target.label}, {"part", kMemoryPartNames.at(part)}},
                     figure(process.parts.at(part)));
    }
  }

  // A zero would say that the target is not throttled, so one that cannot be seen has no sample.
  void write_throttling() {
    page_.begin("throttled_seconds_total", "counter", "How long its CPU quota has stopped the target.");
    for (const TargetReading& target : targets_) {
      if (target.status.has_host_evidence)
        page_.sample({{"target", target.label}}, in_seconds(target.status.throttled_time));
    }
  }

  void write_snapshots() {
    page_.begin("snapshots_total", "counter", "Snapshots written.");
    for (const TargetReading& target : targets_) {
      for (std::size_t kind = 0; kind < kTriggerKinds; ++kind) {
        page_.sample({{"target", target.label}, {"trigger", name_of(id_at<TriggerKind>(kind))}},
                     static_cast<double>(target.status.snapshots.at(kind)));
      }
    }
    for_targets("snapshot_failures_total", "Snapshots that were due, and were not written.",
                [](const TargetReading& each) { return each.status.snapshots_failed.load(); });
    for_targets("snapshots_removed_total",
                "Older snapshots, of any target, deleted to make room for this one's.",
                [](const TargetReading& each) { return each.status.snapshots_removed.load(); });
    for_targets("on_snapshot_failures_total",
                "Runs of the --on-snapshot program that failed or were skipped.",
                [](const TargetReading& each) { return each.status.hooks_failed.load(); });
  }

  void write_recording() {
    for_targets("recording", "1 while the target is being recorded.",
                [](const TargetReading& each) { return each.status.is_recording.load(); });
    page_.begin("detail", "gauge", "1 for the level of detail in force.");
    for (const TargetReading& target : targets_) {
      if (target.status.is_recording)
        page_.sample({{"target", target.label}, {"level", name_of(target.status.level.load())}}, 1);
    }
    for_targets("gaps_total", "Times that recording was broken off and taken up again.",
                [](const TargetReading& each) { return each.status.gaps.load(); });
    for_targets("gap_seconds_total",
                "The length of those gaps, and of the short ones between a Go service's captures.",
                [](const TargetReading& each) { return in_seconds(each.status.gap_time); });
    for_targets("events_lost_total", "Events that a .NET runtime dropped.",
                [](const TargetReading& each) { return each.status.events_lost.load(); });
    for_targets("unread_seconds_total",
                "Recorded time that left memory before its causes and collections were read.",
                [](const TargetReading& each) { return in_seconds(each.status.unreviewed_time); });
  }

  void write_cost() {
    for_targets("ring_bytes", "The trace that is held in memory.",
                [](const TargetReading& each) { return each.status.ring_bytes.load(); });
    const std::optional<Process> self = find_process(ProcessId{::getpid()});
    if (!self) return;
    page_.begin("cpu_seconds_total", "counter", "The CPU time that longpole itself has used.");
    page_.sample({}, in_seconds(cpu_time_of(*self)));
    page_.begin("resident_memory_bytes", "gauge", "The memory that longpole itself holds.");
    page_.sample({}, static_cast<double>(self->resident_bytes()));
  }

  std::vector<TargetReading> targets_;
  MetricsPage page_;
};

}  // namespace

std::string metrics_text(std::span<TargetStatus* const> targets) {
  return MetricsWriter(targets).write();
}

}  // namespace longpole
