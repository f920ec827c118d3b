#pragma once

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

}  // namespace longpole
