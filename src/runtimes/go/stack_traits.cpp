#include "runtimes/go/stack_traits.h"

#include <string_view>

#include "base/text.h"

namespace longpole::go {
namespace {

HttpStep step_called_by_serve(std::string_view callee) {
  if (callee == "net/http.(*conn).readRequest" || callee == "bufio.(*Reader).Peek") return HttpStep::reading;
  if (callee == "net/http.(*connReader).startBackgroundRead") return HttpStep::dispatching;
  if (callee == "net/http.serverHandler.ServeHTTP") return HttpStep::handling;
  if (callee == "net/http.(*response).finishRequest") return HttpStep::finishing;
  if (callee.starts_with("crypto/tls.(*Conn).") && contains(callee, "andshake")) return HttpStep::handshake;
  return HttpStep::none;
}

// The same server is bundled in net/http and published as golang.org/x/net/http2.
bool is_http2(std::string_view function, std::string_view method) {
  return contains(function, method) && contains(function, "http2");
}

bool starts_http2_stream(std::string_view function) {
  return is_http2(function, "serverConn).runHandler") || is_http2(function, "serverConn).scheduleHandler.") ||
         is_http2(function, "serverConn).handlerDone.");
}

bool is_not_a_request(std::string_view function) {
  return function == "net/http/pprof.Trace" || function == "net/http/pprof.Profile" ||
         (function.ends_with("serverConn).serve") && contains(function, "http2"));
}

Kind wait_in(std::string_view function) {
  if (function.starts_with("internal/poll.(*FD).") || function == "runtime.netpollblock")
    return Kind::network;
  if (function == "time.Sleep") return Kind::sleep;
  if (function.starts_with("runtime.chan") || function == "runtime.selectgo") return Kind::channel;
  if (function.starts_with("sync.") && (function.ends_with("Lock") || function.ends_with("Wait")))
    return Kind::lock;
  return Kind::other;
}

}  // namespace

void StackTraitsTable::update() {
  while (traits_.size() < stacks_.stack_count()) traits_.push_back(derive(id_at<StackId>(traits_.size())));
}

StackTraits StackTraitsTable::derive(StackId stack) const {
  const std::string_view function = stacks_.name(stack);
  const StackId caller = stacks_.caller(stack);

  StackTraits traits = of(caller);
  ++traits.depth;
  traits.is_scheduler = function.starts_with("runtime.systemstack");
  traits.is_wait_group |= function == "sync.(*WaitGroup).Wait";
  traits.is_mutex |= function.starts_with("sync.") && function.ends_with("Lock");
  if (stacks_.owner(stack) != Owner::runtime || traits.queue == FunctionId::none) {
    traits.queue = stacks_.owner(stack) == Owner::user ? FunctionId::none : stacks_.function(stack);
  }
  if (const Kind wait = wait_in(function); wait != Kind::other) traits.wait = wait;

  if (stacks_.name(caller) == "net/http.(*conn).serve") {
    traits.http = step_called_by_serve(function);
  } else if (starts_http2_stream(function)) {
    traits.http = HttpStep::handling;
    traits.is_http2_stream = true;
  } else if (traits.is_http2_stream && is_http2(function, ").handlerDone")) {
    traits.http = HttpStep::finishing;
  } else if (function.starts_with("net/http.(*timeoutHandler).ServeHTTP.func")) {
    traits.http = HttpStep::delegated;
  } else if (is_not_a_request(function)) {
    traits.http = HttpStep::not_a_request;
  }

  if (is_handler(stack)) traits.handler = stack;
  const auto is_known = [&](StackId frame) { return stacks_.owner(frame) >= Owner::dependency; };
  if (traits.handler == stack || traits.job == StackId::none || (is_known(stack) && !is_known(traits.job))) {
    traits.job = stack;
  }
  return traits;
}

bool StackTraitsTable::is_handler(StackId stack) const {
  const std::string_view function = stacks_.name(stack);
  const StackId caller = stacks_.caller(stack);
  const Owner owner = stacks_.owner(stack);
  if (owner < Owner::dependency && !function.starts_with("net/http/pprof.")) return false;
  if (function.ends_with(".ServeHTTP") || stacks_.name(caller).ends_with("HandlerFunc.ServeHTTP"))
    return true;
  // A framework with its own handler type calls the user's code with no ServeHTTP between.
  const StackId outer = of(caller).handler;
  return owner == Owner::user && outer != StackId::none && stacks_.owner(outer) == Owner::dependency;
}

}  // namespace longpole::go
