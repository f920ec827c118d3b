#include "model/request_options.h"

#include "base/error.h"
#include "base/text.h"

namespace longpole {
namespace {

// A method's name, pasted as Go prints it, would be no valid pattern.
std::string with_receiver_escaped(std::string text) {
  const std::size_t open = text.find(".(*");
  const std::size_t close = text.find(')', open);
  if (close == std::string::npos) return text;
  if (text[close - 1] != '\\') text.insert(close, "\\");
  return text.replace(open + 1, 2, R"(\(\*)");
}

void check_one_way(const RequestOptions& options) {
  if (options.handler && options.mode != RequestMode::automatic)
    throw UsageError("--handler and --requests both say what a request is", "Give one of them.");
}

}  // namespace

void RequestOptions::set_mode(const std::string& text) {
  if (!text.empty() && text != "auto" && text != "tasks" && text != "http")
    throw UsageError("--requests cannot be " + shell_word(text), "Give auto, tasks or http.");
  mode = text == "tasks" ? RequestMode::tasks : RequestMode::automatic;
  if (text == "http") mode = RequestMode::http;
  check_one_way(*this);
}

void RequestOptions::set_handler(const std::string& text) {
  if (text.empty()) throw UsageError("--handler is empty", "Check the variable that it came from.");
  handler.emplace("--handler", with_receiver_escaped(text));
  check_one_way(*this);
}

std::string request_flags(const RequestOptions& options) {
  std::string host = options.ignores_host ? " --host off" : "";
  if (options.handler) return host + " --handler " + shell_word(options.handler->text());
  if (options.mode == RequestMode::automatic) return host;
  return host + (options.mode == RequestMode::tasks ? " --requests tasks" : " --requests http");
}

}  // namespace longpole
