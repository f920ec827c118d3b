#include "output/process_table.h"

#include <fmt/format.h>

#include <algorithm>

#include "base/text.h"
#include "output/json.h"

namespace longpole {
namespace {

constexpr std::size_t kCommandWidth = 100;

// Where it is too long, folders go first: the program's name is what tells processes apart.
std::string short_command(std::string_view command) {
  if (text_width(command) <= kCommandWidth) return printable(command);
  std::string text;
  while (!command.empty()) {
    const std::string_view word = command.substr(0, command.find(' '));
    text.append(text.empty() ? "" : " ")
        .append(word.starts_with('/') ? word.substr(word.rfind('/') + 1) : word);
    command.remove_prefix(std::min(word.size() + 1, command.size()));
  }
  return shorten(printable(text), kCommandWidth);
}

}  // namespace

std::string process_table_text(std::span<const ServiceProcess> processes, TextStyle style) {
  if (processes.empty()) {
    return "No Go or .NET process is visible here. Another user's Go process shows only to root, and a "
           "container sees only its own.\n";
  }
  std::vector<std::vector<std::string>> rows{{"PID", "Runtime", "Version", "Ports", "Command"}};
  for (const ServiceProcess& process : processes) {
    rows.push_back({std::to_string(process.pid), process.runtime == Runtime::go ? "Go" : ".NET",
                    process.version.empty() ? "?" : printable(process.version),
                    process.ports.empty() ? "-" : fmt::to_string(fmt::join(process.ports, ",")),
                    short_command(process.command)});
  }
  std::string text;
  for (const std::string& line : table_lines("rllll", rows))
    text += (text.empty() ? style.faint(line) : line) + '\n';
  return text;
}

std::string process_table_json(std::span<const ServiceProcess> processes, const Warnings& warnings) {
  Json json;
  json.objects("processes", processes, [&](const ServiceProcess& process) {
    json.field("pid", process.pid);
    json.field("runtime", name_of(process.runtime));
    json.field("version", process.version);
    json.field("command", process.command);
    json.key("ports").array(process.ports, [&](std::uint16_t port) { json.value(port); });
  });
  return json.finish(warnings);
}

}  // namespace longpole
