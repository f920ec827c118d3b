// Writes the man page and the shell completions from the commands themselves, so that they cannot fall
// behind.
#include <fmt/format.h>

#include <filesystem>
#include <fstream>
#include <sstream>

#include "base/text.h"
#include "cli/command.h"

namespace longpole {
namespace {

using Commands = std::vector<Command>;

bool is_flag(const Option& option) {
  return option.name.starts_with('-');
}

std::vector<std::string> split(const std::string& text, char separator) {
  std::vector<std::string> parts;
  std::istringstream stream(text);
  for (std::string part; std::getline(stream, part, separator);) parts.push_back(part);
  return parts;
}

std::string escaped(std::string_view text, std::string_view special) {
  std::string safe;
  for (const char each : text)
    safe += special.find(each) == std::string_view::npos ? std::string{each} : std::string{'\\', each};
  return safe;
}

// The words that a value such as "auto|on|off" allows. Capitals stand for free text.
std::vector<std::string> choices_of(const Option& option) {
  std::vector<std::string> words = split(option.value_name, '|');
  std::erase_if(words, [](const std::string& word) {
    return word.find_first_not_of("abcdefghijklmnopqrstuvwxyz-") != std::string::npos;
  });
  return words;
}

bool takes_path(const Option& option) {
  return contains(option.value_name, "FILE") || option.value_name == "DIR" || option.value_name == "PATH" ||
         option.value_name == "PROGRAM";
}

std::string roff(std::string_view text) {
  std::string safe = "\\&";
  for (const char each : text) {
    switch (each) {
      case '\\': safe += "\\e"; break;
      case '-': safe += "\\-"; break;
      case '\'': safe += "\\(aq"; break;
      default: safe += each;
    }
  }
  return safe;
}

std::string man_page(const Commands& commands) {
  std::string page = ".TH LONGPOLE 1 \"\" \"longpole " LONGPOLE_VERSION R"("
.SH NAME
longpole \- say why a Go or .NET service is slow, and which code eats its memory
.SH SYNOPSIS
.B longpole
.I COMMAND
.RI [ OPTIONS ]
.I SOURCE
.SH DESCRIPTION
longpole reads a runtime's own trace from outside, walks each request's critical path, and ranks what slow
requests do that typical ones don't.
A source is a Go service's HOST:PORT, a .NET process id, a file, a folder of files, or \- for standard input.
.SH COMMANDS
)";
  for (const Command& command : commands) {
    page += fmt::format(".SS {}\n{}.\n", command.name, roff(command.summary));
    for (const Option& option : command.options) {
      page += fmt::format(".TP\n\\fB{}\\fR \\fI{}\\fR\n{}\n",
                          roff(fmt::format("{}", fmt::join(split(option.name, ','), ", "))),
                          roff(is_flag(option) ? option.value_name : ""), roff(option.help));
    }
    page += ".PP\n.nf\n";
    for (const std::string& line : split(command.examples, '\n')) page += roff(line) + '\n';
    page += ".fi\n";
  }
  return page + R"(.SH EXIT STATUS
0 if it answered, 1 if the input has no answer, 2 for a wrong command line, and 3 if a \-\-fail\-over limit was passed.
.SH FILES
.TP
.I /etc/longpole/longpole.toml
What the systemd unit records.
.TP
.I /usr/share/doc/longpole
The guides, and the rest of the manual.
)";
}

std::string bash_completion(const Commands& commands) {
  std::vector<std::string> names;
  std::string values;
  std::string flags;
  for (const Command& command : commands) {
    names.push_back(command.name);
    std::string all = "--help";
    for (const Option& option : command.options) {
      for (const std::string& flag : is_flag(option) ? split(option.name, ',') : std::vector<std::string>()) {
        all += " " + flag;
        if (!choices_of(option).empty())
          values += fmt::format("\t'{} {}') words='{}' ;;\n", command.name, flag,
                                fmt::join(choices_of(option), " "));
      }
    }
    flags += fmt::format("\t{}) flags='{}' ;;\n", command.name, all);
  }
  return fmt::format(R"(_longpole() {{
	local word=${{COMP_WORDS[COMP_CWORD]}} words='' flags=''
	case "${{COMP_WORDS[1]}} ${{COMP_WORDS[COMP_CWORD - 1]}}" in
{}	esac
	case ${{COMP_WORDS[1]}} in
{}	esac
	if [[ $word == -* ]]; then words=$flags; fi
	if ((COMP_CWORD == 1)); then words='{} --help --version'; fi
	mapfile -t COMPREPLY < <(compgen -W "$words" -- "$word")
}}
complete -o default -F _longpole longpole
)",
                     values, flags, fmt::join(names, " "));
}

std::string zsh_completion(const Commands& commands) {
  std::string names;
  std::string cases;
  for (const Command& command : commands) {
    names += fmt::format("\t\t{}\n", shell_word(command.name + ":" + command.summary));
    cases += fmt::format("{})\n\t_arguments", command.name);
    for (const Option& option : command.options) {
      const std::string action =
          takes_path(option) ? "_files" : fmt::format("({})", fmt::join(choices_of(option), " "));
      const std::string value =
          option.value_name.empty() ? "" : fmt::format(":{}:{}", escaped(option.value_name, ":"), action);
      for (const std::string& flag : is_flag(option) ? split(option.name, ',') : std::vector<std::string>())
        cases +=
            " \\\n\t\t" + shell_word(fmt::format("*{}[{}]{}", flag, escaped(option.help, "[]\\"), value));
    }
    cases += " \\\n\t\t'*:source:_files'\n\t;;\n";
  }
  return fmt::format(R"(#compdef longpole
if ((CURRENT == 2)); then
	local -a names=(
{}	)
	_describe command names
	return
fi
shift words
((CURRENT--))
case $words[1] in
{}esac
)",
                     names, cases);
}

std::string fish_completion(const Commands& commands) {
  std::string text;
  for (const Command& command : commands) {
    text += fmt::format("complete -c longpole -f -n __fish_use_subcommand -a {} -d '{}'\n", command.name,
                        escaped(command.summary, "'\\"));
    for (const Option& option : command.options) {
      if (!is_flag(option)) continue;
      text += fmt::format("complete -c longpole -n '__fish_seen_subcommand_from {}'", command.name);
      for (const std::string& flag : split(option.name, ','))
        text += flag.starts_with("--") ? " -l " + flag.substr(2) : " -s " + flag.substr(1);
      if (!option.value_name.empty())
        text += takes_path(option) ? " -r" : fmt::format(" -x -a '{}'", fmt::join(choices_of(option), " "));
      text += fmt::format(" -d '{}'\n", escaped(option.help, "'\\"));
    }
  }
  return text;
}

bool write_share(const std::filesystem::path& share) {
  const Commands commands = all_commands();
  const auto write = [&](const char* name, const std::string& text) {
    std::error_code ignored;
    std::filesystem::create_directories((share / name).parent_path(), ignored);
    return (std::ofstream(share / name) << text << std::flush).good();
  };
  return write("man/man1/longpole.1", man_page(commands)) &&
         write("bash-completion/completions/longpole", bash_completion(commands)) &&
         write("zsh/site-functions/_longpole", zsh_completion(commands)) &&
         write("fish/vendor_completions.d/longpole.fish", fish_completion(commands));
}

}  // namespace
}  // namespace longpole

// NOLINTNEXTLINE(bugprone-exception-escape): a failure here should stop the build.
int main(int argc, char** argv) {
  return argc == 2 && longpole::write_share(argv[1]) ? 0 : 1;
}
