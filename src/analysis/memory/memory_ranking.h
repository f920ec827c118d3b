// Ranks the code behind collections, allocated bytes and retained bytes. Its own memory use grows with the
// number of distinct stacks, never with the number of collections or samples.
#pragma once

#include <boost/unordered/unordered_flat_map.hpp>
#include <cstdint>
#include <optional>

#include "analysis/footprint/footprint_tally.h"
#include "analysis/latency/recorded_time.h"
#include "analysis/memory/heap_history.h"
#include "analysis/memory/heap_trend.h"
#include "analysis/memory/jump_attribution.h"
#include "analysis/memory/memory_detailer.h"
#include "analysis/memory/memory_report.h"
#include "analysis/memory/repeated_collections.h"
#include "analysis/memory/replica_memory.h"
#include "analysis/memory/sample_tally.h"
#include "base/error.h"
#include "base/warnings.h"
#include "model/memory.h"
#include "model/replica.h"

namespace longpole {

struct TimeWindow {
  std::optional<Moment> since;
  std::optional<Moment> until;
};

class MixedRuntimes : public Error {
 public:
  MixedRuntimes(const RuntimeTraits& one, const RuntimeTraits& other)
      : Error("the sources mix " + std::string(one.label) + " and " + std::string(other.label),
              "Give the recordings of one service at a time.") {}
};

class MemoryRanking : public MemorySink {
 public:
  MemoryRanking(StackTable& stacks, TimeWindow window)
      : stacks_(stacks),
        window_(window),
        attribution_(stacks),
        allocations_(stacks),
        retained_(stacks),
        detailer_(stacks),
        replicas_(stacks) {}

  // Call before each recording, if the recordings are of several replicas.
  void begin_replica(const std::string& name, bool is_distinct) {
    replicas_.begin_recording(name);
    totals_.has_many_heaps = is_distinct;
  }

  // Call before each of several files.
  void begin_file(const Replicas& replicas, std::size_t index) {
    const ReplicaId replica = replicas.of_file[index];
    if (replica != ReplicaId::none) begin_replica(replicas.names[index_of(replica)], replicas.are_distinct);
  }
  // Throws Error if the window has a wall time but the recording has no wall clock. Throws MixedRuntimes if
  // the runtime differs from that of earlier recordings.
  void begin(const RuntimeTraits& runtime, std::optional<WallTime> start) override;
  void on_collection(const Collection& collection) override;
  void on_allocation(const Sample& sample) override;
  void on_survivor(const Sample& sample, Fate fate) override;
  void on_sighting(Nanos time, Sighting what, StackId stack) override;
  void on_facts(const RuntimeFacts& facts) override { footprint_.note(facts); }
  void on_process(const ProcessEvidence& evidence) override;
  void on_lost(Nanos time, std::uint64_t events) override;
  void on_covered(Nanos from, Nanos until) override;

  // Adds what limits the answer to `warnings`. Throws Error if the window lies outside the recording.
  [[nodiscard]] MemoryReport finish(Warnings& warnings) const;

 private:
  struct Triggers {
    std::uint64_t count = 0;
    Nanos pause = 0;
    std::uint64_t heap_rise = 0;
    std::uint64_t full_count = 0;
  };
  struct Fates {
    std::uint64_t confirmed_bytes = 0;
    std::uint64_t freed_bytes = 0;
    std::uint64_t grew_old_bytes = 0;
    std::uint64_t freed_young_bytes = 0;
  };

  [[nodiscard]] bool in_window(Nanos from, Nanos until) const;
  void check_window() const;
  bool is_in_newest_recording();
  [[nodiscard]] std::vector<TriggerRow> rank_triggers() const;
  [[nodiscard]] std::vector<RetainedRow> rank_retained() const;
  void rank_allocations(MemoryReport& report, Warnings& warnings) const;
  [[nodiscard]] double resolved_frames() const;

  StackTable& stacks_;
  TimeWindow window_;
  bool has_begun_ = false;
  Nanos shift_ = 0;  // The offset from the current recording's times to the first recording's.
  Nanos since_ = -kForever;
  Nanos until_ = kForever;
  Nanos covered_from_ = kForever;
  Nanos covered_until_ = -kForever;

  RecordedTime recorded_;
  RepeatedCollections repeats_;

  MemoryReport totals_;
  std::uint64_t measured_collections_ = 0;
  std::optional<std::uint64_t> largest_heap_;
  HeapHistory history_;
  JumpAttribution attribution_;
  HeapTrend trend_;  // Covers only the newest recording, since a restart would distort the trend.
  Nanos trend_shift_ = -kForever;
  FootprintTally footprint_;  // The same.
  Nanos collecting_time_ = 0;
  boost::unordered_flat_map<std::pair<StackId, GcReason>, Triggers> triggers_;
  SampleTally allocations_;
  SampleTally retained_;
  std::vector<Sample> young_;  // Young survivors, which are reported once, as a recording ends.
  boost::unordered_flat_map<std::uint64_t, Fates> fates_;  // By call_site_of().
  MemoryDetailer detailer_;
  ReplicaMemoryTally replicas_;
};

}  // namespace longpole
