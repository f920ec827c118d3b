#include "cli/options/request_options.h"

namespace longpole {

std::vector<Option> request_options(LatencyQuery& query) {
  return {{"--requests", "auto|tasks|http", std::string(RequestOptions::kModeHelp),
           [&query](const std::string& text) { query.set_mode(text); }},
          {"--handler", "REGEX", std::string(RequestOptions::kHandlerHelp),
           [&query](const std::string& text) { query.set_handler(text); }}};
}

}  // namespace longpole
