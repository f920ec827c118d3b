// Runs another program without a shell. It inherits only our environment and our standard error.
#pragma once

#include <functional>
#include <optional>
#include <string>
#include <vector>

namespace longpole {

// The path of an executable file, looked up in PATH if the name has no slash.
std::optional<std::string> find_program(const std::string& name);

// `command` is the program's path and its arguments. Once `gives_up` returns true, the program's whole
// process group is killed. Returns what went wrong, as in "exited with 3", or nothing if it succeeded.
std::optional<std::string> run_program(std::vector<std::string> command,
                                       const std::function<bool()>& gives_up);

}  // namespace longpole
