// Where to read from, as the user said it.
#pragma once

#include <sys/types.h>

#include <cstdint>
#include <functional>
#include <optional>
#include <string>
#include <string_view>

#include "base/stop_flag.h"
#include "base/time.h"
#include "base/warnings.h"
#include "model/ids.h"
#include "net/http_client.h"
#include "runtimes/go/live/endpoint.h"

namespace longpole {

inline constexpr Nanos kDefaultDuration = 10 * kSecond;

struct SourceOptions {
  std::string source;            // A file, "-", or a target.
  std::optional<ProcessId> pid;  // Given by --pid, in place of a source.
  std::optional<Nanos> duration;
  HttpSettings http;
  std::string save;
  bool with_cpu_profiler = false;
  std::string_view
      cache_series;  // If set, a live source that is not saved is kept in the cache under this name.
  bool may_read_ahead = true;          // The recorder has no memory to spare for it.
  std::string_view streaming_command;  // Set by one that must read a live trace as it is written.
};

// The target that the source names, if it is a Go service. A file of that name wins. Throws UsageError.
std::optional<GoEndpoint> go_endpoint_of(const SourceOptions& options);

// The process that the source names, if it is a bare number. A file of that name wins. Throws UsageError.
std::optional<ProcessId> process_id_of(const SourceOptions& options);
ProcessId parse_process_id(std::string_view text);

// What a capture shares with the command that runs it.
struct CaptureContext {
  const StopFlag& stop;
  Warnings& warnings;
  // Told now and then how many bytes have been read.
  std::function<void(std::uint64_t)> on_progress = [](std::uint64_t /*bytes*/) {};
};

}  // namespace longpole
