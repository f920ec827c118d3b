#include "cli/request_options.h"

#include "base/error.h"
#include "base/text.h"

namespace longpole {
namespace {

go::RequestMode parse_mode(const std::string& text) {
  if (text.empty() || text == "auto") return go::RequestMode::automatic;
  if (text == "tasks") return go::RequestMode::tasks;
  if (text == "http") return go::RequestMode::http;
  throw UsageError("--requests cannot be " + shell_word(text), "Give auto, tasks or http.");
}

}  // namespace

std::vector<Option> request_options(LatencyQuery& query) {
  return {{"--requests", "auto|tasks|http", "What counts as a request (default auto)",
           [&query](const std::string& text) { query.mode = parse_mode(text); }}};
}

std::string request_flags(const LatencyQuery& query) {
  if (query.mode == go::RequestMode::automatic) return {};
  return query.mode == go::RequestMode::tasks ? " --requests tasks" : " --requests http";
}

}  // namespace longpole
