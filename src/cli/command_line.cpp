#include "cli/command_line.h"

#include <fmt/format.h>

#include <CLI/App.hpp>
#include <CLI/Config.hpp>
#include <CLI/Formatter.hpp>
#include <algorithm>
#include <boost/algorithm/string/replace.hpp>

#include "base/error.h"
#include "base/secrets.h"
#include "base/text.h"
#include "cli/terminal/console.h"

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

Exit codes: 0 answered, 1 no answer in the input, 2 wrong usage, 3 over the --fail-over limit.)";

// The commands that we suggest repeat a file's name, where a leading dash would make it a flag.
std::string without_leading_dash(const Option& option, const std::string& value) {
  const bool may_be_path =
      !option.name.starts_with('-') || option.value_name == "FILE" || option.value_name == "DIR";
  return may_be_path && value.starts_with('-') && value != "-" ? "./" + value : value;
}

void declare(CLI::App& app, const Option& option) {
  if (option.value_name.empty()) {
    app.add_flag_callback(
        option.name, [&option] { option.set(""); }, option.help);
    return;
  }
  const auto set_all = [&option](const CLI::results_t& values) {
    for (const std::string& value : values) option.set(without_leading_dash(option, value));
    return true;
  };
  CLI::Option* added = app.add_option(option.name, CLI::callback_t(set_all), option.help);
  if (option.name.starts_with('-')) {
    added->option_text(option.value_name)->multi_option_policy(CLI::MultiOptionPolicy::TakeAll);
  } else if (option.is_list) {
    added->option_text(" ")->expected(0, -1)->allow_extra_args();
  } else {
    added->option_text(" ")->required();
  }
}

void declare_help(CLI::App& app, const std::string& examples) {
  app.set_help_flag("-h,--help", "Print this help");
  app.footer(examples);
}

std::string overview(std::span<const Command> commands) {
  CLI::App app(kSummary, "longpole");
  app.set_version_flag("--version", "", "Print the version");
  declare_help(app, kExamples);
  app.require_subcommand(1)->get_formatter()->label("SUBCOMMAND", "COMMAND");
  for (const Command& command : commands)
    app.add_subcommand(command.name, command.summary)->group("Commands");
  return app.help();
}

[[noreturn]] void ask_for_command(const std::string& cause, std::span<const Command> commands) {
  std::vector<std::string> names;
  for (const Command& command : commands) names.push_back(command.name);
  throw UsageError(
      cause, fmt::format("The commands are {}. Start with: longpole latency HOST:6060\nSee longpole --help.",
                         fmt::join(names, ", ")));
}

bool asks_for_help(std::string_view word) {
  return word == "help" || word == "--help" || word == "-h";
}

// JSON is for programs, and so is what a command prints in place of its --output file.
bool prints_data(const CLI::App& parser) {
  const CLI::Option* json = parser.get_option_no_throw("--json");
  return (json != nullptr && json->count() > 0) || parser.get_option_no_throw("--output") != nullptr;
}

// `words` start with the command's name. It gets a parser of its own, since as a CLI11 subcommand it would
// end at a "--".
const Command* parse_options(const Command& command, std::span<const char* const> words, bool wants_help) {
  CLI::App parser(command.summary, "longpole " + command.name);
  declare_help(parser, command.examples);
  for (const Option& option : command.options) declare(parser, option);
  try {
    if (!wants_help) parser.parse(static_cast<int>(words.size()), words.data());
  } catch (const CLI::CallForHelp&) {
    wants_help = true;
  } catch (const CLI::ParseError& error) {
    std::string cause = error.what();
    for (const char* word : words) boost::replace_all(cause, word, argument_without_secrets(word));
    throw UsageError(cause, fmt::format("See longpole {} --help.", command.name));
  }
  if (wants_help) {
    print(parser.help());
    return nullptr;
  }
  if (prints_data(parser)) use_output_for_data();
  return &command;
}

}  // namespace

const Command* parse_command_line(std::span<const char* const> arguments, std::span<const Command> commands) {
  if (arguments.size() < 2) ask_for_command("no command given", commands);
  const bool wants_help = asks_for_help(arguments[1]);
  const std::span<const char* const> words = arguments.subspan(wants_help ? 2 : 1);
  if (words.empty() || asks_for_help(words[0])) {
    print(overview(commands));
    return nullptr;
  }
  const std::string name = words[0];
  if (name == "--version") {
    print("longpole " LONGPOLE_VERSION "\n");
    return nullptr;
  }
  const auto command = std::ranges::find(commands, name, &Command::name);
  if (command == commands.end())
    ask_for_command(shell_word(argument_without_secrets(name)) + " is not a command", commands);
  return parse_options(*command, words, wants_help);
}

}  // namespace longpole
