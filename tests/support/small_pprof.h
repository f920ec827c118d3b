// Writes a small pprof profile, as Go's CPU profiler would.
#pragma once

#include <array>
#include <cstdint>
#include <map>
#include <sstream>
#include <string>
#include <vector>

#include "base/time.h"
#include "formats/pprof/writer.h"

namespace longpole {

// Each key is a stack, outermost first, with spaces between its functions. Each value is its samples.
inline std::string cpu_pprof(const std::map<std::string, std::int64_t>& samples,
                             Nanos duration = 10 * kSecond) {
  constexpr Nanos kPeriod = 10 * kMillisecond;
  pprof::Writer writer(
      {{{"samples", "count"}, {"cpu", "nanoseconds"}}, "", {"cpu", "nanoseconds"}, kPeriod, 0, duration});
  for (const auto& [stack, count] : samples) {
    std::vector<std::string> names;
    std::istringstream words(stack);
    for (std::string name; words >> name;) names.insert(names.begin(), name);
    std::vector<pprof::Writer::Frame> frames;
    frames.reserve(names.size());
    // A frame's line is its depth.
    for (const std::string& name : names)
      frames.push_back({name, "main.go", static_cast<std::int64_t>(names.size() - frames.size())});
    writer.add_sample(frames, std::array{count, count * kPeriod});
  }
  return writer.finish();
}

}  // namespace longpole
