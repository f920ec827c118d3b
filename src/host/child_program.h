// Runs another program, with no shell, and with nothing of ours but the environment and standard error.
#pragma once

#include <functional>
#include <optional>
#include <string>
#include <vector>

namespace longpole {

// The path of an executable file, looked up in PATH if the name has no slash.
std::optional<std::string> find_program(const std::string& name);

// `command` is the program's path and its arguments. Once `gives_up` returns true, it is killed with all that
// it started. Returns what went wrong, as in "exited with 3", or nothing if it succeeded.
std::optional<std::string> run_program(std::vector<std::string> command,
                                       const std::function<bool()>& gives_up);

}  // namespace longpole
