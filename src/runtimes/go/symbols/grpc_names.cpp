#include "runtimes/go/symbols/grpc_names.h"

#include "base/text.h"

namespace longpole::go {

std::string_view grpc_server_method(std::string_view function) {
  constexpr std::string_view kServer = "google.golang.org/grpc.(*Server).";
  const std::size_t at = function.find(kServer);  // A vendored copy may have a prefix.
  return at == std::string_view::npos ? std::string_view() : function.substr(at + kServer.size());
}

// A call's goroutine starts in a nested closure, whose numbers change from release to release.
bool starts_grpc_call(std::string_view server_method) {
  constexpr std::string_view kClosure = "serveStreams.func";
  return server_method.starts_with(kClosure) && contains(server_method.substr(kClosure.size()), ".");
}

bool calls_grpc_methods(std::string_view server_method) {
  return server_method.ends_with("RPC") || wraps_unary_call(server_method);
}

bool wraps_unary_call(std::string_view server_method) {
  return contains(server_method, "wrapUnaryHandler.");
}

bool is_grpc_stats_handler(std::string_view function) {
  return function.ends_with(".HandleRPC") || function.ends_with(".TagRPC");
}

std::string grpc_method_of(std::string_view function) {
  constexpr std::string_view kSuffix = "_Handler";
  const std::size_t start = function.rfind("._");
  if (start == std::string_view::npos || !function.ends_with(kSuffix)) return {};
  function.remove_suffix(kSuffix.size());
  const std::size_t joint = function.find('_', start + 2);
  if (joint == std::string_view::npos) return {};
  std::string method(function.substr(start + 2));
  method[joint - start - 2] = '/';
  return method;
}

}  // namespace longpole::go
