// Why a snapshot is taken.
#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

#include "model/request.h"
#include "recorder/snapshots/snapshot_orders.h"

namespace longpole {

enum class TriggerKind : std::uint8_t {
  latency,
  heap,
  gc_rate,
  signal,
  http,
  target_exit,
  stall,
  rss,
  upstream
};

inline constexpr std::size_t kTriggerKinds = 9;

inline std::string_view name_of(TriggerKind kind) {
  constexpr std::array kNames{"latency",     "heap",  "gc_rate", "signal",  "http",
                              "target_exit", "stall", "rss",     "upstream"};
  return kNames.at(index_of(kind));
}

inline bool is_about_memory(TriggerKind kind) {
  return kind == TriggerKind::heap || kind == TriggerKind::gc_rate || kind == TriggerKind::rss;
}

// A slow request as seen in the live stream, so it is known even if the ring no longer has its start.
struct SlowRequestSighting {
  Request request;
  std::string endpoint;

  Nanos clock_origin = 0;  // What the request's times count from, for finding it in the snapshot.
};

struct Trigger {
  TriggerKind kind = TriggerKind::signal;
  Nanos time = 0;  // In the connection's time.
  std::string reason;
  std::optional<SlowRequestSighting> slow;
  SnapshotOrder order;  // Null unless someone waits for the snapshot.
};

}  // namespace longpole
