#include <algorithm>
#include <csignal>
#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <exception>
#include <vector>

#include "base/secrets.h"
#include "base/text.h"
#include "cli/command_line.h"
#include "cli/terminal/console.h"
#include "cli/terminal/interruption.h"
#include "cli/terminal/standard_streams.h"

namespace longpole {
namespace {

constexpr int kNoAnswer = 1;
constexpr int kUsage = 2;

int fail(const Error& error, const Warnings& warnings, int exit_code) {
  (void)std::fflush(stdout);
  print_warnings(warnings);
  print_error(error);
  return exit_code;
}

// Any user can read a process's arguments in /proc, for as long as it runs.
void hide_secrets_in(std::span<char*> arguments) {
  for (std::size_t index = 1; index < arguments.size(); ++index) {
    const std::span<char> text(arguments[index], std::strlen(arguments[index]));
    const std::string_view argument(text.data(), text.size());
    const bool is_header =
        argument.starts_with("--header=") || std::string_view(arguments[index - 1]) == "--header";
    std::string safe = argument_without_secrets(argument);
    if (is_header && contains(argument, ":"))
      safe = std::string(argument.substr(0, argument.find(':') + 1)) + "***";
    safe.resize(text.size(), ' ');
    std::ranges::copy(safe, text.begin());
  }
}

int run(std::span<char*> arguments) {
  Warnings warnings;
  try {
    const std::vector<Command> commands = all_commands();
    const Command* command = parse_command_line(arguments, commands);
    hide_secrets_in(arguments);
    const int exit_code = command == nullptr ? 0 : command->run(warnings);
    flush_output();
    print_warnings(warnings);
    return exit_code;
  } catch (const UsageError& error) {
    return fail(error, warnings, kUsage);
  } catch (const std::exception& error) {
    return fail(explain_exception(error), warnings, kNoAnswer);
  }
}

// Any thread can run out of memory, and only the first has a caller to tell.
[[noreturn]] void explain_termination() {
  try {
    if (const std::exception_ptr thrown = std::current_exception()) std::rethrow_exception(thrown);
  } catch (const std::exception& error) {
    print_error(explain_exception(error));
    std::_Exit(kNoAnswer);
  }
  std::abort();
}

}  // namespace
}  // namespace longpole

int main(int argc, char** argv) {
  longpole::Interruption::count_snapshot_signals();
  longpole::reserve_standard_descriptors();
  std::set_terminate(longpole::explain_termination);
  // A file size limit should fail one write, not end the process.
  (void)std::signal(SIGXFSZ, SIG_IGN);
  return longpole::run({argv, static_cast<std::size_t>(argc)});
}
