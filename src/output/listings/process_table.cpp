#include "output/listings/process_table.h"

#include <fmt/format.h>

#include "base/text.h"
#include "output/json/json.h"

namespace longpole {

std::string process_table_text(std::span<const ServiceProcess> processes, TextStyle style) {
  if (processes.empty()) {
    return "No Go or .NET process is visible here. Another user's Go process shows only to root, and a "
           "container sees only its own.\n";
  }
  std::vector<std::vector<std::string>> rows{{"PID", "Runtime", "Version", "Ports", "Program"}};
  for (const ServiceProcess& process : processes) {
    rows.push_back({fmt::to_string(process.pid), std::string(process.runtime->label),
                    process.version.empty() ? "?" : printable(process.version),
                    process.ports.empty() ? "-" : fmt::to_string(fmt::join(process.ports, ",")),
                    printable(process.program)});
  }
  std::string text;
  for (const std::string& line : table_lines("rllll", rows))
    text += (text.empty() ? style.faint(line) : line) + '\n';
  return text;
}

std::string process_table_json(std::span<const ServiceProcess> processes, const Warnings& warnings) {
  Json json;
  json.objects("processes", processes, [&](const ServiceProcess& process) {
    json.field("pid", index_of(process.pid));
    json.field("runtime", process.runtime->name);
    json.field("version", process.version);
    json.field("command", process.program);
    json.key("ports").array(process.ports, [&](std::uint16_t port) { json.value(port); });
  });
  return json.finish(warnings);
}

}  // namespace longpole
