#include <csignal>
#include <cstdio>
#include <exception>
#include <new>
#include <vector>

#include "cli/command_line.h"
#include "cli/console.h"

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

int run(std::span<const char* const> arguments) {
  Warnings warnings;
  try {
    const std::vector<Command> commands = all_commands();
    const Command* command = parse_command_line(arguments, commands);
    const int exit_code = command == nullptr ? 0 : command->run(warnings);
    flush_output();
    print_warnings(warnings);
    return exit_code;
  } catch (const UsageError& error) {
    return fail(error, warnings, kUsage);
  } catch (const Error& error) {
    return fail(error, warnings, kNoAnswer);
  } catch (const std::bad_alloc&) {
    return fail(Error("out of memory", "Try a shorter capture, or a machine with more."), warnings,
                kNoAnswer);
  } catch (const std::exception& error) {
    return fail(Error(error.what(), "This is a fault in longpole. Please report it with the input."),
                warnings, kNoAnswer);
  }
}

}  // namespace
}  // namespace longpole

int main(int argc, char** argv) {
  // A file size limit should fail one write, not end the process.
  (void)std::signal(SIGXFSZ, SIG_IGN);
  return longpole::run({argv, static_cast<std::size_t>(argc)});
}
