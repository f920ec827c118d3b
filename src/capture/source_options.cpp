#include "capture/source_options.h"

#include <filesystem>

#include "base/error.h"
#include "base/text.h"

namespace longpole {

std::optional<GoEndpoint> go_endpoint_of(const SourceOptions& options) {
  std::error_code ignored;
  if (std::filesystem::exists(options.source, ignored)) return std::nullopt;
  std::optional<GoEndpoint> endpoint = parse_go_endpoint(options.source);
  if (!endpoint) {
    if (!contains(options.source, "://")) return std::nullopt;
    throw UsageError("the source is not a valid http or https URL", "For example: http://localhost:6060");
  }
  endpoint->http = options.http;
  if (options.duration) endpoint->duration = options.duration;
  return endpoint;
}

}  // namespace longpole
