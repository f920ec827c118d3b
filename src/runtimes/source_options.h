// Where to read from, as the user said it.
#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "base/time.h"
#include "model/host_evidence.h"
#include "net/http_settings.h"

namespace longpole {

inline constexpr Nanos kDefaultDuration = 10 * kSecond;

struct SourceOptions {
  std::string source;  // A file, "-", or a target.
  // If true, a file of that name wins. If false, the text may also be a process's name or its socket's path.
  bool may_be_file = true;
  std::optional<Nanos> duration;
  HttpSettings http;
  std::string save;
  // If set, a live trace that is not saved is kept in the cache, in this series.
  std::string_view cache_series;
  bool without_cpu_profiler = false;
  HostOptions host;
  std::optional<double> max_overhead;  // The share of its throughput that a traced service may lose.
};

}  // namespace longpole
