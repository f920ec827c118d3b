#include "cli/options/memory_options.h"

#include <algorithm>
#include <utility>

#include "base/text.h"
#include "cli/options/options.h"
#include "cli/options/request_options.h"
#include "cli/terminal/console.h"
#include "io/file_identity.h"
#include "output/json/memory_json.h"
#include "output/text/memory_text.h"

namespace longpole {
namespace {

Allocations parse_allocations(const std::string& text) {
  if (text == "auto") return Allocations::automatic;
  if (text == "on") return Allocations::on;
  if (text == "off") return Allocations::off;
  throw UsageError("--allocations cannot be " + shell_word(text), "Give auto, on or off.");
}

std::string follow_up(const MemoryArguments& arguments, const std::vector<std::string>& files) {
  if (files.empty() || !std::ranges::all_of(files, can_be_read_later)) return "";
  std::string command = "longpole memory";
  for (const std::string& file : files) command += " " + shell_word(file);
  if (arguments.query.leaks) command += " --leaks";
  return command + app_flags(arguments.app_prefixes);
}

}  // namespace

std::vector<Option> memory_options(MemoryArguments& arguments, std::string source_name,
                                   std::string source_help) {
  std::vector<Option> options = source_options(arguments, std::move(source_name), std::move(source_help));
  options.insert(
      options.end(),
      {{"--allocations", "auto|on|off",
        "Sample allocations: in bursts within 1% of a core (default), always, or never",
        [&arguments](const std::string& text) { arguments.query.allocations = parse_allocations(text); }},
       switch_option("--all", "Rank every function, each with its stack", arguments.all),
       setting_option("host", "auto|off",
                      "Read the RSS and the container's limit from the kernel (default auto)",
                      [&arguments](const std::string& text) { arguments.common.host.set_mode(text); }),
       host_pid_option(arguments.common.host),
       app_option(arguments.app_prefixes),
       json_option(arguments.json)});
  add_live_options(options, arguments.common);
  return options;
}

std::string format_memory(const MemoryAnswer& answer, const MemoryArguments& arguments,
                          const std::vector<std::string>& files, const StackTable& stacks, bool is_summary,
                          const Warnings& warnings) {
  if (arguments.json) return memory_json(answer.report, answer.origin, stacks, is_summary, warnings);
  const MemoryView view{arguments.all, arguments.query.leaks, follow_up(arguments, files)};
  return (is_summary ? "\n" : "") + memory_text(answer.report, answer.origin, stacks, view, output_style());
}

}  // namespace longpole
