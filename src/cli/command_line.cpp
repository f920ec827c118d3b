#include "cli/command_line.h"

#include <fmt/format.h>

#include <CLI/App.hpp>
#include <CLI/Config.hpp>
#include <CLI/Formatter.hpp>
#include <algorithm>

#include "base/error.h"
#include "base/text.h"
#include "cli/console.h"

namespace longpole {
namespace {

constexpr const char* kSummary = "longpole says why a service's p99 is high, and which code eats its RAM.\n";
constexpr const char* kExamples = R"(Examples:
  longpole latency localhost:6060                 explain a running Go service
  longpole latency app.trace --request slowest    draw one request's critical path
  longpole memory 4242                            find the code that eats a .NET process's RAM
  longpole profile localhost:6060                 rank the code that uses the CPU
  longpole diff old.trace new.trace               say what got slower, and why
  longpole latency --help                         a command's own options

Exit codes: 0 answered, 1 no answer in the input, 2 usage, 3 a --fail-over limit passed.)";

void declare(CLI::App& app, const Option& option) {
  if (option.value_name.empty()) {
    app.add_flag_callback(
        option.name, [&option] { option.set(""); }, option.help);
    return;
  }
  CLI::Option* added = app.add_option(option.name, CLI::callback_t([&option](const CLI::results_t& values) {
                                        std::ranges::for_each(values, option.set);
                                        return true;
                                      }),
                                      option.help);
  if (option.name.starts_with('-')) {
    added->option_text(option.value_name)->multi_option_policy(CLI::MultiOptionPolicy::TakeAll);
  } else if (option.is_list) {
    added->option_text(" ")->expected(0, -1)->allow_extra_args();
  } else {
    added->option_text(" ")->required();
  }
}

[[noreturn]] void explain_misuse(const CLI::App& app, const CLI::ParseError& error,
                                 std::span<const char* const> arguments) {
  if (!app.get_subcommands().empty()) {
    throw UsageError(error.what(),
                     fmt::format("See longpole {} --help.", app.get_subcommands().front()->get_name()));
  }
  std::vector<std::string> names;
  for (const CLI::App* command : app.get_subcommands({})) names.push_back(command->get_name());
  throw UsageError(
      arguments.size() < 2 ? "no command given" : shell_word(arguments[1]) + " is not a command",
      fmt::format("The commands are {}. Start with: longpole latency HOST:6060\nSee longpole --help.",
                  fmt::join(names, ", ")));
}

}  // namespace

const Command* parse_command_line(std::span<const char* const> arguments, std::span<const Command> commands) {
  CLI::App app(kSummary, "longpole");
  app.set_version_flag("--version", "longpole " LONGPOLE_VERSION, "Print the version");
  app.set_help_flag("-h,--help", "Print this help");
  app.footer(kExamples)->require_subcommand(1);
  app.get_formatter()->label("SUBCOMMAND", "COMMAND");
  for (const Command& command : commands) {
    CLI::App* parser =
        app.add_subcommand(command.name, command.summary)->footer(command.examples)->group("Commands");
    for (const Option& option : command.options) declare(*parser, option);
  }

  try {
    app.parse(static_cast<int>(arguments.size()), arguments.data());
  } catch (const CLI::CallForVersion& version) {
    print(std::string(version.what()) + '\n');
    return nullptr;
  } catch (const CLI::CallForHelp&) {
    print(app.get_subcommands().empty() ? app.help() : app.get_subcommands().front()->help("longpole"));
    return nullptr;
  } catch (const CLI::ParseError& error) {
    explain_misuse(app, error, arguments);
  }
  return &*std::ranges::find(commands, app.get_subcommands().front()->get_name(), &Command::name);
}

}  // namespace longpole
