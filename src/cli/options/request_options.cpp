#include "cli/options/request_options.h"

#include "cli/options/options.h"
#include "host/process.h"

namespace longpole {

std::vector<Option> request_options(LatencyQuery& query) {
  return {{"--requests", "auto|tasks|http", std::string(RequestOptions::kModeHelp),
           [&query](const std::string& text) { query.set_mode(text); }},
          {"--handler", "REGEX", std::string(RequestOptions::kHandlerHelp),
           [&query](const std::string& text) { query.set_handler(text); }}};
}

std::vector<Option> host_options(HostOptions& host, LatencyQuery& query) {
  return {setting_option("host", "auto|counters|off", HostOptions::kModeHelp,
                         [&](const std::string& text) {
                           host.set_mode(text);
                           query.ignores_host = host.mode == HostMode::off;
                         }),
          host_pid_option(host)};
}

Option host_pid_option(HostOptions& host) {
  return {"--host-pid", "PID", std::string(HostOptions::kPidHelp),
          [&host](const std::string& text) { host.pid = parse_process_id(text); }};
}

}  // namespace longpole
