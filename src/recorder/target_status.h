// What is known about one target, for the routes. Recording threads write it, and the server thread reads it.
#pragma once

#include <array>
#include <atomic>
#include <cstdint>
#include <map>
#include <string>
#include <tuple>
#include <utility>

#include "analysis/footprint/footprint.h"
#include "base/guarded.h"
#include "recorder/snapshots/snapshot_orders.h"
#include "recorder/triggers/trigger.h"
#include "recording/ring/level.h"

namespace longpole {

// Limits per target. Further names are counted under kOtherEndpoints or kOtherFunctions.
inline constexpr std::size_t kMaxEndpointLabels = 100;
inline constexpr std::size_t kMaxFunctionLabels = 100;
inline constexpr const char* kOtherEndpoints = "(other endpoints)";
inline constexpr const char* kOtherFunctions = "(other functions)";

struct RequestHistogram {
  static constexpr std::array<Nanos, 16> kBounds{500 * kMicrosecond,
                                                 kMillisecond,
                                                 2500 * kMicrosecond,
                                                 5 * kMillisecond,
                                                 10 * kMillisecond,
                                                 25 * kMillisecond,
                                                 50 * kMillisecond,
                                                 100 * kMillisecond,
                                                 250 * kMillisecond,
                                                 500 * kMillisecond,
                                                 kSecond,
                                                 2500 * kMillisecond,
                                                 5 * kSecond,
                                                 10 * kSecond,
                                                 30 * kSecond,
                                                 60 * kSecond};

  std::array<std::uint64_t, kBounds.size() + 1> counts{};  // Not cumulative.
  double seconds = 0;
};

// The ranking of the last minute or two. Its keys are already valid label values.
struct RankedLatency {
  using Blamed = std::tuple<std::string, std::string_view, std::string>;  // Endpoint, kind and function.

  struct Endpoint {
    std::uint64_t requests = 0;
    Nanos p99 = 0;
  };

  Nanos ranked_at = 0;
  std::map<std::string, Endpoint> endpoints;
  std::map<Blamed, Nanos> tail_excess;
  std::map<Blamed, Nanos> typical;
};

struct CollectionTotals {
  std::map<std::pair<std::string, std::string_view>, std::uint64_t> by_trigger;  // Function and reason.
  Nanos pause = 0;
};

// The finding for the last minutes. Its function is already a valid label value.
struct RankedMemory {
  Nanos ranked_at = 0;
  std::optional<ProcessMemory> process;
  std::string_view basis;
  std::string function;
};

struct TargetStatus {
  explicit TargetStatus(std::string target) : name(std::move(target)) {}

  const std::string name;
  SnapshotOrders orders;

  std::atomic<bool> is_recording = false;
  std::atomic<Level> level = Level::light;
  std::atomic<std::uint64_t> ring_bytes = 0;
  std::atomic<std::uint64_t> gaps = 0;
  std::atomic<Nanos> gap_time = 0;
  std::atomic<Nanos> unreviewed_time = 0;
  std::atomic<std::uint64_t> events_lost = 0;
  std::atomic<std::uint64_t> live_heap = 0;  // After the latest collection that was reviewed.
  std::atomic<bool> has_host_evidence = false;
  std::atomic<Nanos> throttled_time = 0;
  std::array<std::atomic<std::uint64_t>, kTriggerKinds> snapshots{};
  std::atomic<std::uint64_t> snapshots_failed = 0;
  std::atomic<std::uint64_t> snapshots_removed = 0;
  std::atomic<std::uint64_t> hooks_failed = 0;

  Guarded<std::map<std::string, RequestHistogram>> requests;
  Guarded<RankedLatency> latency;
  Guarded<CollectionTotals> collections;
  Guarded<RankedMemory> memory;
};

}  // namespace longpole
