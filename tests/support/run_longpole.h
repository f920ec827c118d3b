#pragma once

#include <cstdint>
#include <string>
#include <vector>

namespace longpole {

struct Outcome {
  int exit_code = 0;
  std::string out;
  std::string err;
};

// Runs the real binary. `shell_before` goes in front of the command: "cat FILE |", or "ulimit -f 1;".
Outcome run_longpole(const std::vector<std::string>& arguments, const std::string& shell_before = "");
// The same for another program.
Outcome run_binary(const std::string& program, const std::vector<std::string>& arguments,
                   const std::string& shell_before = "");

// A sanitizer reserves terabytes, so nothing can be capped under one.
#ifdef __SANITIZE_ADDRESS__
inline constexpr bool kCanCapMemory = false;
#else
inline constexpr bool kCanCapMemory = true;
#endif

// A part of an input that is too large to store.
struct Repeated {
  std::string bytes;
  std::uint64_t times = 1;
};

// Runs the binary in 512 MB of address space, if it can be capped, with `input` on its standard input.
// `filter` goes between the two, as in "zstd |".
Outcome run_in_512_mb(const std::vector<std::string>& arguments, const std::vector<Repeated>& input,
                      const std::string& filter = "");

}  // namespace longpole
