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

HttpStep step_called_by_serve(std::string_view callee) {
  if (callee == "net/http.(*conn).readRequest" || callee == "bufio.(*Reader).Peek" ||
      callee == "net/http.(*connReader).waitReadable")
    return HttpStep::reading;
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

// gRPC's ServeHTTP runs each call on a goroutine of its own, where it is counted.
bool is_not_a_request(std::string_view function) {
  return grpc_server_method(function) == "ServeHTTP" || function == "net/http/pprof.Trace" ||
         function == "net/http/pprof.Profile" || function == "net/http/pprof.handler.ServeHTTP" ||
         (function.ends_with("serverConn).serve") && contains(function, "http2"));
}

bool flushes_response(std::string_view function) {
  return function.starts_with("net/http.(*response).Flush") || is_http2(function, "responseWriter).Flush");
}

// The hijack itself may lie before the trace, but a WebSocket library or a proxy's tunnel shows it too.
bool takes_connection_over(std::string_view function, Owner owner) {
  return function == "net/http.(*response).Hijack" || function.ends_with(").handleUpgradeResponse") ||
         (owner == Owner::dependency &&
          (contains(function, "/websocket.") || contains(function, "/gobwas/ws")));
}

bool calls_out(std::string_view function) {
  return function.ends_with(".RoundTrip") || function.starts_with("net/http.(*Client).") ||
         function.ends_with("grpc.(*ClientConn).Invoke") ||
         function.ends_with("grpc.(*ClientConn).NewStream") || function.starts_with("database/sql.");
}

// Whether the stack waits for something other than its own client, a mutex or a log.
bool waits_for_work(const StackTraits& traits) {
  if (traits.is_flush || traits.reads_request || traits.signs.io == WaitOn::response_write) return false;
  return traits.is_outgoing || traits.is_wait_group || traits.is_socket_read ||
         traits.wait == Kind::channel || traits.wait == Kind::sleep;
}

bool waits_for_reader(std::string_view function) {
  if (function == "net/http.(*persistConn).roundTrip") return true;
  if (is_http2(function, "ClientConn).RoundTrip") || is_http2(function, "ClientConn).roundTrip")) return true;
  return contains(function, "grpc/internal/transport.") &&
         (function.ends_with(").waitOnHeader") || contains(function, "(*recvBufferReader)."));
}

}  // namespace

void StackTraitsTable::load(const go_trace::Generation& generation, const Symbols& symbols) {
  traits_.resize(stacks_.stack_count());
  for (const go_trace::Generation::Stack& raw : generation.stacks) {
    const StackId stack = symbols.stack(raw.id);
    if (stack == StackId::none || of(stack).depth != 0) continue;
    add(stack);
    handlers_.learn(stack, generation.frames_of(raw), waits_for_work(of(stack)));
    check_server(stack);
  }
  update_handlers();
}

void StackTraitsTable::add(StackId stack) {
  if (stack == StackId::none || of(stack).depth != 0) return;
  add(stacks_.caller(stack));
  traits_[index_of(stack)] = derive(stack);
  loaded_.push_back(stack);
}

void StackTraitsTable::update_handlers() {
  for (const StackId stack : std::span(loaded_).subspan(handlers_.update(loaded_, placed_)))
    place_handler(stack);
  placed_ = loaded_.size();
}

void StackTraitsTable::place_handler(StackId stack) {
  StackTraits& traits = traits_[index_of(stack)];
  const StackTraits& above = of(stacks_.caller(stack));
  if (!pattern_) {
    traits.handler = handlers_.of(stack);
  } else {
    traits.handler =
        above.handler == StackId::none && matches_pattern(stacks_.function(stack)) ? stack : above.handler;
  }
  traits.is_takeover |= above.is_takeover || (traits.may_stream && traits.handler == stack);
  // Generated gRPC code calls the interceptors, and then the method through a closure.
  if (traits.handler == stack || (traits.is_rpc && contains(stacks_.name(stack), "_Handler.func")))
    stacks_.mark_dispatch(stacks_.function(stack));
  const auto is_known = [&](StackId frame) { return stacks_.guessed_owner(frame) >= Owner::dependency; };
  const bool is_job =
      traits.handler == stack || above.job == StackId::none || (is_known(stack) && !is_known(above.job));
  traits.job = is_job ? stack : above.job;
}

// The user's own code may call a handler too, as to warm a cache.
void StackTraitsTable::check_server(StackId stack) {
  if (of(stack).http != HttpStep::none) return;
  StackId root = stack;
  bool serves = false;
  for (StackId at = stack; at != StackId::none; at = stacks_.caller(at)) {
    const std::string_view function = stacks_.name(root = at);
    serves |= function.ends_with(".ServeHTTP") || function.ends_with("fasthttp.(*Server).serveConn") ||
              !grpc_method_of(function).empty();
    if (function == "internal/poll.(*FD).Accept" && !of(at).is_in_listener &&
        stacks_.best_owner(at) >= Owner::dependency)
      unknown_listener_ = stacks_.best_owned_frame(at);
  }
  // A sample can lose its outer frames.
  const bool is_cut =
      stacks_.name(root).starts_with("net/http.") || stacks_.name(root).ends_with(".ServeHTTP");
  if (serves && !is_cut && stacks_.guessed_owner(root) != Owner::user) unknown_server_ = root;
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
  traits.is_empty_select |= function == "runtime.block";
  traits.is_plain_send = function == "runtime.chansend1" ||
                         (traits.is_plain_send && stacks_.guessed_owner(stack) == Owner::runtime);
  traits.is_outgoing |= calls_out(function);
  traits.reads_request |= function.starts_with("net/http.(*body).") && !traits.is_outgoing &&
                          traits.signs.io != WaitOn::http_response;
  traits.is_in_listener |= function == "net/http.(*Server).Serve" || grpc_server_method(function) == "Serve";
  find_step(stack, traits);
  if (pattern_) traits.http = HttpStep::by_pattern;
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
  } else if (grpc == "processRPC" || wraps_unary_call(grpc)) {
    traits.may_stream = grpc == "processRPC";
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
  traits.relays_response |= function.ends_with(").copyResponse");
  // A hijacked connection is still read through the server's reader, which a request's body otherwise wraps.
  const bool reads_hijacked = function == "net/http.(*connReader).Read" &&
                              traits.http == HttpStep::handling && !traits.reads_request &&
                              traits.signs.io != WaitOn::response_write;
  traits.is_takeover |= reads_hijacked || grpc == "processStreamingRPC" ||
                        takes_connection_over(function, stacks_.guessed_owner(stack));
}

bool StackTraitsTable::matches_pattern(FunctionId function) {
  const auto [entry, is_new] = matched_.try_emplace(function);
  if (is_new && pattern_) entry->second = pattern_->matches(stacks_.name(function));
  return entry->second;
}

}  // namespace longpole::go
