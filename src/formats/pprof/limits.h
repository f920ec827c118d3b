// What makes a profile unreadable. The limits are above real profiles, and keep memory, sums and the work on
// one sample in bounds.
#pragma once

#include <fmt/format.h>

#include <cstdint>
#include <stdexcept>
#include <string_view>

#include "base/text.h"

namespace longpole::pprof {

inline constexpr std::uint64_t kMaxSamples =
    4'000'000;  // And strings, since each sample may have its own label.
inline constexpr std::uint64_t kMaxLocations = 1'000'000;  // And mappings.
inline constexpr std::uint64_t kMaxFunctions = 500'000;
inline constexpr std::uint64_t kMaxSampleTypes = 256;
inline constexpr std::uint64_t kMaxSampleFrames = 16'384;
inline constexpr std::uint64_t kMaxFrames = 250'000'000;
// Go itself prints at most 128 frames of a goroutine.
inline constexpr std::uint64_t kMaxDumpedFrames = 1024;
inline constexpr std::uint64_t kMaxTotal = std::uint64_t{1} << 61;
// For stacks that are held by name, as those of text and of goroutines are.
inline constexpr std::uint64_t kMaxSpelledBytes = 100'000'000;

class Damage : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

// The profile may be sound, but it is larger than we read.
class PastLimit : public Damage {
 public:
  PastLimit(std::uint64_t limit, std::string_view what)
      : Damage(fmt::format("{} {}", with_commas(limit), what)) {}
};

inline void check_limit(std::uint64_t count, std::uint64_t limit, std::string_view what) {
  if (count > limit) throw PastLimit(limit, what);
}

inline void check_frames(std::uint64_t in_sample, std::uint64_t in_all) {
  check_limit(in_sample, kMaxSampleFrames, "frames in a sample");
  check_limit(in_all, kMaxFrames, "frames in all samples");
}

inline void check_spelled_bytes(std::uint64_t bytes) {
  if (bytes > kMaxSpelledBytes) throw PastLimit(kMaxSpelledBytes / 1'000'000, "MB for different stacks");
}

}  // namespace longpole::pprof
