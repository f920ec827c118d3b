#include "cli/options/request_options.h"

#include "base/error.h"
#include "base/text.h"

namespace longpole {
namespace {

RequestMode parse_mode(const std::string& text) {
  if (text.empty() || text == "auto") return RequestMode::automatic;
  if (text == "tasks") return RequestMode::tasks;
  if (text == "http") return RequestMode::http;
  throw UsageError("--requests cannot be " + shell_word(text), "Give auto, tasks or http.");
}

// A method's name, pasted as Go prints it, would be no valid pattern.
std::string with_receiver_escaped(std::string text) {
  const std::size_t open = text.find(".(*");
  const std::size_t close = text.find(')', open);
  if (close == std::string::npos) return text;
  if (text[close - 1] != '\\') text.insert(close, "\\");
  return text.replace(open + 1, 2, R"(\(\*)");
}

void check_one_way(const LatencyQuery& query) {
  if (query.handler && query.mode != RequestMode::automatic)
    throw UsageError("--handler and --requests both say what a request is", "Give one of them.");
}

}  // namespace

std::vector<Option> request_options(LatencyQuery& query) {
  return {{"--requests", "auto|tasks|http", "Go: count trace tasks, or HTTP and gRPC requests (default auto)",
           [&query](const std::string& text) {
             query.mode = parse_mode(text);
             check_one_way(query);
           }},
          {"--handler", "REGEX", "Count each run of a matching Go function as a request",
           [&query](const std::string& text) {
             if (text.empty())
               throw UsageError("--handler is empty", "Check the variable that it came from.");
             query.handler.emplace("--handler", with_receiver_escaped(text));
             check_one_way(query);
           }}};
}

std::string request_flags(const LatencyQuery& query) {
  if (query.handler) return " --handler " + shell_word(query.handler->text());
  if (query.mode == RequestMode::automatic) return {};
  return query.mode == RequestMode::tasks ? " --requests tasks" : " --requests http";
}

}  // namespace longpole
