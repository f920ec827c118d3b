#include "runtimes/go/symbols/stack_traits.h"

#include <algorithm>
#include <array>
#include <string_view>

#include "base/text.h"
#include "runtimes/go/symbols/grpc_names.h"

namespace longpole::go {
namespace {

constexpr std::array<std::string_view, 4> kTracers{"runtime.(*trace", "runtime.trace", "runtime/trace.",
                                                   "runtime/pprof."};

constexpr std::size_t kCalleesOfAnAdapter = 3;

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
         function == "net/http/pprof.handler.ServeHTTP" ||
         (function.ends_with("serverConn).serve") && contains(function, "http2"));
}

bool flushes_response(std::string_view function) {
  return function.starts_with("net/http.(*response).Flush") || is_http2(function, "responseWriter).Flush");
}

bool waits_for_reader(std::string_view function) {
  if (function == "net/http.(*persistConn).roundTrip") return true;
  if (is_http2(function, "ClientConn).RoundTrip") || is_http2(function, "ClientConn).roundTrip")) return true;
  return contains(function, "grpc/internal/transport.") &&
         (function.ends_with(").waitOnHeader") || contains(function, "(*recvBufferReader)."));
}

// Frameworks with a handler type of their own.
bool calls_handlers(std::string_view function) {
  return function.ends_with("HandlerFunc.ServeHTTP") || function.ends_with("/gin.(*Context).Next") ||
         function.ends_with(".(*Echo).add.func1");
}

// A library that proxies or compresses calls back into the user's wrappers of a response, a body or a
// transport.
bool is_io_method(std::string_view function) {
  constexpr std::array<std::string_view, 8> kMethods{".Write", ".WriteHeader", ".WriteString", ".Flush",
                                                     ".Read",  ".ReadFrom",    ".Close",       ".RoundTrip"};
  return std::ranges::any_of(kMethods, [&](std::string_view method) { return function.ends_with(method); });
}

}  // namespace

void StackTraitsTable::update() {
  while (traits_.size() < stacks_.stack_count()) {
    const auto stack = id_at<StackId>(traits_.size());
    if (shows_adapter(stack)) {
      traits_.resize(1);  // The stacks so far may have taken it for a handler.
    } else {
      traits_.push_back(derive(stack));
    }
  }
}

// An adapter, such as `type handler func(w, r) error`, calls each route's function from one line. So does
// `render(load())`, but hardly with three functions, or in the ServeHTTP of a type that is not a pointer.
bool StackTraitsTable::shows_adapter(StackId stack) {
  const StackId caller = stacks_.caller(stack);
  if (handlers_ || caller == StackId::none || of(caller).handler != caller || of(caller).is_rpc ||
      stacks_.guessed_owner(stack) != Owner::user || is_io_method(stacks_.name(stack)))
    return false;
  const std::string_view name = stacks_.name(caller);
  const bool is_method = name.ends_with(".ServeHTTP");
  if (!is_method && !stacks_.is_closure(caller)) return false;
  std::vector<FunctionId>& callees = callees_by_line_[line_of(caller)];
  if (callees.size() == kCalleesOfAnAdapter || std::ranges::count(callees, stacks_.function(stack)) > 0)
    return false;
  callees.push_back(stacks_.function(stack));
  const bool is_func_type = is_method && !contains(name, "(*");
  return callees.size() == (is_func_type ? 2 : kCalleesOfAnAdapter) &&
         adapters_.insert(line_of(caller)).second;
}

StackTraits StackTraitsTable::derive(StackId stack) {
  const std::string_view function = stacks_.name(stack);

  StackTraits traits = of(stacks_.caller(stack));
  ++traits.depth;
  traits.is_scheduler = function.starts_with("runtime.systemstack");
  traits.is_wait_group |= function == "sync.(*WaitGroup).Wait";
  traits.is_mutex |= function.starts_with("sync.") && function.ends_with("Lock");
  traits.awaits_peer |= waits_for_reader(function);
  if (stacks_.guessed_owner(stack) != Owner::runtime || traits.queue == FunctionId::none) {
    traits.queue = stacks_.guessed_owner(stack) == Owner::user ? FunctionId::none : stacks_.function(stack);
  }
  if (const Kind wait = kind_of_wait_in(function); wait != Kind::other) traits.wait = wait;
  traits.signs = traits.signs.with_callee(own_signs(stack), stacks_.guessed_owner(stack));
  traits.is_connection_reader |= function == "net/http.(*persistConn).readLoop";
  traits.is_tracer |= traits.depth == 1 && starts_with_any(function, kTracers);
  traits.is_socket_read |= own_signs(stack).io == WaitOn::socket_read;
  traits.is_socket_write |= own_signs(stack).io == WaitOn::socket_write;
  traits.is_plain_receive = function == "runtime.chanrecv1";
  traits.is_between_requests |= function == "internal/poll.(*FD).Accept";
  find_step(stack, traits);

  if (handlers_) {
    traits.http = HttpStep::by_pattern;
    if (traits.handler == StackId::none && matches_pattern(stacks_.function(stack))) traits.handler = stack;
  } else if (traits.is_rpc ? is_rpc_handler(stack) : is_handler(stack)) {
    if (traits.handler != StackId::none) middleware_.insert(stacks_.function(traits.handler));
    traits.handler = stack;
  } else if (function == "net/http.(*ServeMux).ServeHTTP" && traits.handler != StackId::none) {
    middleware_.insert(stacks_.function(traits.handler));
  }
  // Generated gRPC code calls the interceptors, and then the method through a closure.
  if (traits.handler == stack || (traits.is_rpc && contains(function, "_Handler.func")))
    stacks_.mark_dispatch(stacks_.function(stack));
  const auto is_known = [&](StackId frame) { return stacks_.guessed_owner(frame) >= Owner::dependency; };
  if (traits.handler == stack || traits.job == StackId::none || (is_known(stack) && !is_known(traits.job))) {
    traits.job = stack;
  }
  return traits;
}

const WaitSigns& StackTraitsTable::own_signs(StackId stack) {
  signs_.resize(stacks_.function_count());
  std::optional<WaitSigns>& known = signs_[index_of(stacks_.function(stack))];
  if (!known) known = signs_of(stacks_.name(stack), stacks_.guessed_owner(stack));
  return *known;
}

// `traits` start as those of the calling frame.
void StackTraitsTable::find_step(StackId stack, StackTraits& traits) const {
  const std::string_view function = stacks_.name(stack);
  const std::string_view grpc = grpc_server_method(function);
  if (stacks_.name(stacks_.caller(stack)) == "net/http.(*conn).serve") {
    traits.http = step_called_by_serve(function);
    traits.is_between_requests = traits.http == HttpStep::reading;
  } else if (starts_http2_stream(function) || (traits.depth == 1 && starts_grpc_call(grpc))) {
    traits.http = HttpStep::handling;
    traits.is_http2_stream = true;
  } else if (grpc == "serverWorker") {
    traits.http = HttpStep::awaiting_call;
    traits.is_between_requests = true;
  } else if (grpc == "handleStream") {
    traits.http = HttpStep::handling;
    traits.is_rpc = true;
    traits.is_between_requests = false;
  } else if (traits.is_http2_stream && is_http2(function, ").handlerDone")) {
    traits.http = HttpStep::finishing;
  } else if (function.starts_with("net/http.(*timeoutHandler).ServeHTTP.func")) {
    traits.http = HttpStep::delegated;
  } else if (is_not_a_request(function)) {
    traits.http = HttpStep::not_a_request;
  } else if (traits.http == HttpStep::none && traits.depth == StackTable::kMaybeCut) {
    traits.http = HttpStep::maybe_cut;
  }
  traits.is_flush |= flushes_response(function);
  traits.is_takeover |= function == "net/http.(*response).Hijack" || grpc == "processStreamingRPC";
}

bool StackTraitsTable::matches_pattern(FunctionId function) {
  const auto [entry, is_new] = matched_.try_emplace(function);
  if (is_new && handlers_) entry->second = handlers_->matches(stacks_.name(function));
  return entry->second;
}

// The gRPC server calls each method through a separate function, usually a generated one. Interceptors
// run inside that function.
bool StackTraitsTable::is_rpc_handler(StackId stack) const {
  const StackId caller = stacks_.caller(stack);
  const StackId outer = of(caller).handler;
  const bool is_users = stacks_.guessed_owner(stack) == Owner::user;
  if (outer == StackId::none) {
    return !grpc_method_of(stacks_.name(stack)).empty() ||
           (is_users && grpc_server_method(stacks_.name(caller)).ends_with("RPC"));
  }
  // Without generated code, one closure may serve every method.
  const auto is_closure = [&](StackId frame) { return contains(stacks_.name(frame), ".func"); };
  return is_users && is_closure(outer) && is_closure(caller) && !is_closure(stack) &&
         contains(stacks_.name(stack), ").");
}

bool StackTraitsTable::is_handler(StackId stack) const {
  const std::string_view function = stacks_.name(stack);
  const StackId caller = stacks_.caller(stack);
  const Owner owner = stacks_.guessed_owner(stack);
  if (owner < Owner::dependency && !function.starts_with("net/http/pprof.")) return false;
  if (function.ends_with(".ServeHTTP") || calls_handlers(stacks_.name(caller))) return true;
  if (owner == Owner::user && adapters_.contains(line_of(caller))) return true;
  // Frameworks that calls_handlers() does not list call the user's code with no ServeHTTP between.
  const StackId outer = of(caller).handler;
  return owner == Owner::user && outer != StackId::none &&
         stacks_.guessed_owner(outer) == Owner::dependency &&
         stacks_.guessed_owner(caller) == Owner::dependency && !is_io_method(function);
}

}  // namespace longpole::go
