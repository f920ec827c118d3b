// A command as data, so that only one file needs the parsing library.
#pragma once

#include <functional>
#include <string>
#include <vector>

#include "base/warnings.h"

namespace longpole {

struct Option {
  std::string name;        // "--save", or without dashes for the one argument that is required.
  std::string value_name;  // Empty for a switch.
  std::string help;
  // Called for each use. Throws UsageError.
  std::function<void(const std::string&)> set;
  bool is_list = false;  // The argument may come any number of times, or not at all.
};

struct Command {
  std::string name;
  std::string summary;
  std::string examples;
  std::vector<Option> options;
  // Returns the exit code, or throws Error. Either way, the warnings are printed afterwards.
  std::function<int(Warnings&)> run;
};

Command latency_command();
Command memory_command();
Command watch_command();
Command record_command();
Command profile_command();
Command diff_command();
Command report_command();
Command export_command();
Command ps_command();
Command info_command();
Command events_command();

// In the order that the help lists them.
inline std::vector<Command> all_commands() {
  return {latency_command(), memory_command(), watch_command(),  record_command(),
          profile_command(), diff_command(),   export_command(), report_command(),
          ps_command(),      info_command(),   events_command()};
}

}  // namespace longpole
