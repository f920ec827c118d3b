// Counts what a profile holds, without allocating. A row may take two bytes in the file and fifty in memory.
#pragma once

#include <cstdint>
#include <string_view>

namespace longpole::pprof {

struct Census {
  std::uint64_t strings = 0;
  std::uint64_t string_bytes = 0;
  std::uint64_t mappings = 0;
  std::uint64_t functions = 0;
  std::uint64_t locations = 0;
  std::uint64_t lines = 0;
  std::uint64_t samples = 0;
  // In all samples together. A location counts as one frame, whatever was inlined there.
  std::uint64_t frames = 0;
  std::uint64_t values = 0;
  std::uint64_t labels = 0;

  // What read_profile() takes for these.
  [[nodiscard]] std::uint64_t bytes_in_memory() const;
};

// Throws PastLimit, and protozero's exceptions.
Census take_census(std::string_view profile);

}  // namespace longpole::pprof
