#include "model/name_hints.h"

#include <algorithm>
#include <initializer_list>
#include <string>

#include "base/lower_case.h"
#include "base/text.h"

namespace longpole {

namespace {

bool is_made_of(std::string_view name, std::initializer_list<std::string_view> words) {
  return std::ranges::any_of(words, [&](std::string_view word) {
    return name == word || (name.starts_with(word) && is_made_of(name.substr(word.size()), words));
  });
}

bool has(std::string_view text, std::initializer_list<std::string_view> words) {
  return std::ranges::any_of(words, [text](std::string_view word) { return contains(text, word); });
}

}  // namespace

bool is_named_as_plumbing(std::string_view function) {
  std::string name = lower_case(function.substr(function.rfind('/') + 1));
  std::erase_if(name, [](char each) { return each == '(' || each == '*' || each == ')'; });
  const std::size_t dot = name.rfind('.');
  if (dot == std::string::npos || name.find('.') == dot) return false;
  const std::string_view owner = std::string_view(name).substr(0, dot);
  return is_made_of(
             owner.substr(owner.rfind('.') + 1),
             {"api",      "backend", "base",      "client", "conn",     "connection", "database", "db",
              "executor", "helper",  "http",      "json",   "policy",   "rest",       "retry",    "rpc",
              "session",  "sql",     "transport", "tx",     "upstream", "wrapper"}) &&
         is_made_of(
             std::string_view(name).substr(dot + 1),
             {"async",     "call", "context", "core", "do",     "exec",  "execute", "get",     "internal",
              "invoke",    "json", "once",    "post", "put",    "query", "read",    "request", "retry",
              "roundtrip", "row",  "rows",    "run",  "scalar", "send",  "sync",    "with",    "write"});
}

bool is_named_as_byte_helper(std::string_view function) {
  const std::string name = lower_case(function.substr(0, function.find("[...]")));
  const std::string_view last = std::string_view(name).substr(name.rfind('.') + 1);
  return has(last, {"encode", "marshal", "serialize", "clone", "copy", "buf", "bytes", "json"}) &&
         is_made_of(last, {"async", "buf", "buffer", "bytes", "clone", "copy", "de", "deep", "encode", "json",
                           "marshal", "must", "new", "serialize", "to", "un", "utf8", "write"});
}

bool is_named_as_generated(std::string_view function) {
  return function.starts_with("lambda_method") || function.starts_with("CallSite.");
}

bool is_named_as_middleware(std::string_view function) {
  const std::string name = lower_case(function.substr(function.rfind('/') + 1));
  return has(name, {"middleware", "interceptor"}) || (has(name, {".func"}) && has(name, {".with", ".wrap"}));
}

bool is_named_as_long_poll(std::string_view name) {
  const bool is_route = name.starts_with('/') || contains(name, " /");
  const std::string own = lower_case(is_route ? name : name.substr(name.rfind('/') + 1));
  return has(own, {"poll", "watch", "subscribe", "websocket", "updates", "notifications"}) ||
         (is_route &&
          has(own + "/", {"/ws/", "/sse/", "/events/", "/stream/", "/feed/", "/changes/", "hub/", "/hubs/"}));
}

NameHints hints_in_name(std::string_view function) {
  const std::string name = lower_case(function.substr(function.rfind('/') + 1));
  const std::string_view last = std::string_view(name).substr(name.rfind('.') + 1);

  return {.retries = has(name, {"retry", "retrie", "backoff"}) && !has(name, {"retriev"}),
          .pauses = has(last, {"sleep", "delay", "pause"}) || last == "wait" || last == "waitasync",
          .acquires = has(last, {"acquire", "borrow"}) || has(name, {"semaphore", "pool).get"}),
          // Middleware that logs has whole requests under it.
          .logs = has(name, {"logger).", "logger.", "logwriter", "logsink"}) &&
                  !has(name, {".func", ".lambda", "servehttp", "roundtrip", "invoke", "sendasync"})};
}

}  // namespace longpole
