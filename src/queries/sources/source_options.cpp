#include "queries/sources/source_options.h"

#include <charconv>
#include <filesystem>

#include "base/error.h"
#include "base/text.h"

namespace longpole {

std::optional<GoEndpoint> go_endpoint_of(const SourceOptions& options) {
  std::error_code ignored;
  if (std::filesystem::exists(options.source, ignored)) return std::nullopt;
  std::optional<GoEndpoint> endpoint = parse_go_endpoint(options.source, options.http);
  if (!endpoint) {
    refuse_broken_url(options.source);
    return std::nullopt;
  }
  if (options.duration) endpoint->duration = options.duration;
  return endpoint;
}

std::optional<ProcessId> process_id_of(const SourceOptions& options) {
  const std::string& text = options.source;
  std::error_code ignored;
  if (text.empty()) return options.pid;
  if (text.find_first_not_of("0123456789") != std::string::npos || std::filesystem::exists(text, ignored)) {
    return std::nullopt;
  }
  return parse_process_id(text);
}

ProcessId parse_process_id(std::string_view text) {
  pid_t pid = 0;
  const auto [end, error] = std::from_chars(text.begin(), text.end(), pid);
  if (error != std::errc{} || end != text.end() || pid <= 0) {
    throw UsageError(shell_word(text) + " is not a process id", "`longpole ps` lists them.");
  }
  return ProcessId{pid};
}

}  // namespace longpole
