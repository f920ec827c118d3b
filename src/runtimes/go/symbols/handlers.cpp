#include "runtimes/go/symbols/handlers.h"

#include <algorithm>
#include <array>
#include <string_view>

#include "base/lower_case.h"
#include "base/text.h"
#include "runtimes/go/symbols/grpc_names.h"

namespace longpole::go {
namespace {

constexpr std::size_t kMaxCalls = 500'000;
constexpr std::uint8_t kMaxStepsInRouter = 2;
// The end of a request can pass unseen, so one handler after another may also be two requests.
constexpr int kTimesFollowedAsMiddleware = 3;

bool is_serve_http(std::string_view function) {
  return function.ends_with(".ServeHTTP");
}

// Gin calls its middleware and handlers in a loop, and not through closures.
bool calls_handlers(std::string_view function) {
  return function.ends_with("HandlerFunc.ServeHTTP") || function.ends_with("/gin.(*Context).Next");
}

// A library that proxies or compresses calls back into the user's wrappers of a response, a body or a
// transport.
bool is_io_method(std::string_view function) {
  constexpr std::array<std::string_view, 8> kMethods{".Write", ".WriteHeader", ".WriteString", ".Flush",
                                                     ".Read",  ".ReadFrom",    ".Close",       ".RoundTrip"};
  return std::ranges::any_of(kMethods, [&](std::string_view method) { return function.ends_with(method); });
}

// Two methods of one name are one step of a route, which an interface lets several types take.
bool are_one_method(std::string_view one, std::string_view other) {
  const std::string_view method = one.substr(one.rfind('.') + 1);
  const std::string name = lower_case(method);
  return other.substr(other.rfind('.') + 1) == method && !contains(name, "handle") &&
         !contains(name, "serve");
}

}  // namespace

void Handlers::learn(StackId stack, std::span<const go_trace::Generation::Frame> frames, bool waits) {
  for (std::size_t outer = 1; outer < frames.size() && stacks_.caller(stack) != StackId::none; ++outer) {
    const StackId caller = stacks_.caller(stack);
    if (stacks_.guessed_owner(caller) >= Owner::dependency) {
      learn_call(stack, frames[outer].program_counter);
      if (waits && waiting_lines_.insert(line_of(caller)).second) {
        waiting_functions_.insert(stacks_.function(caller));
        note_change_to(caller);
      }
    }
    stack = caller;
  }
}

void Handlers::learn_call(StackId callee, std::uint64_t program_counter) {
  const StackId caller = stacks_.caller(callee);
  if (is_serve_http(stacks_.name(callee)) && callers_of_handlers_.insert(stacks_.function(caller)).second)
    note_change_to(caller);
  if (is_users(callee) && is_serve_http(stacks_.name(caller))) {
    const auto [function, line] = line_of(caller);
    std::uint32_t& only = only_lines_.try_emplace(function, line).first->second;
    if (only != line && std::exchange(only, 0) != 0) note_change_to(caller);
  }
  if (stacks_.guessed_owner(callee) < Owner::dependency || first_callees_.size() == kMaxCalls) return;
  const StackId first = first_callees_.try_emplace({line_of(caller), program_counter}, callee).first->second;
  if (stacks_.function(first) == stacks_.function(callee) ||
      (!stacks_.is_closure(callee) && are_one_method(stacks_.name(first), stacks_.name(callee))))
    return;
  varying_calls_.emplace(line_of(caller), stacks_.function(first));
  if (varying_calls_.emplace(line_of(caller), stacks_.function(callee)).second) note_change_to(caller);
}

// A framework runs middleware and then the handler. The user's own loop runs the steps of one route.
void Handlers::note_succession(StackId earlier, StackId later) {
  if (is_users(stacks_.caller(later)) && !is_called_as_handler(later)) {
    is_stale_ |= loops_.insert(line_of(stacks_.caller(later))).second;
  } else if (++times_followed_[stacks_.function(earlier)] == kTimesFollowedAsMiddleware) {
    is_stale_ = true;
  }
}

std::size_t Handlers::update(std::span<const StackId> all, std::size_t known) {
  if (std::exchange(is_stale_, false)) {
    known = 0;
    first_inner_.clear();
    outers_.clear();
    middleware_.clear();
    shared_.clear();
    for (const auto& [function, times] : times_followed_) {
      if (times < kTimesFollowedAsMiddleware) continue;
      middleware_.insert(function);
      shared_.insert(function);
    }
  }
  const std::size_t middleware = middleware_.size();
  places_.resize(stacks_.stack_count());
  for (const StackId stack : all.subspan(known)) places_[index_of(stack)] = derive(stack);
  return middleware_.size() == middleware ? known : 0;
}

// A handler of the user's may end by calling a library's, to render a page or to proxy. It keeps its name.
StackId Handlers::of(StackId stack) const {
  const StackId innermost = place(stack).handler;
  if (place(stack).is_rpc) return innermost;
  StackId own = innermost;
  while (own != StackId::none && !is_users(own)) own = place(stacks_.caller(own)).handler;
  return own == StackId::none || is_middleware(own) ? innermost : own;
}

Handlers::Place Handlers::derive(StackId stack) {
  const std::string_view function = stacks_.name(stack);
  Place own = place(stacks_.caller(stack));
  const bool is_plumbing =
      stacks_.is_closure(stack) || is_serve_http(function) || function.ends_with(".serveHTTP");
  if (grpc_server_method(function) == "handleStream") return {.is_rpc = true};
  if (own.is_rpc ? is_rpc_method(stack) : is_called_as_handler(stack) || is_route(stack)) {
    if (own.handler != StackId::none) link(own.handler, stack);
    own = {stack, 0, is_plumbing || !is_users(stack), own.is_rpc};
  } else if (function == "net/http.(*ServeMux).ServeHTTP" && own.handler != StackId::none) {
    share(stacks_.function(own.handler));
  } else if (own.is_routing && !is_plumbing) {
    own.is_routing = ++own.steps <= kMaxStepsInRouter && stacks_.guessed_owner(stack) >= Owner::dependency;
  }
  if (own.is_routing) routing_.insert(stacks_.function(stack));
  return own;
}

// Apart from its file server, net/http's own handlers only pass a request on, or refuse it.
bool Handlers::is_called_as_handler(StackId stack) const {
  const std::string_view function = stacks_.name(stack);
  if (stacks_.guessed_owner(stack) == Owner::runtime ||
      (function.starts_with("net/http.") && !function.starts_with("net/http.(*fileHandler)")))
    return false;
  return is_serve_http(function) || calls_handlers(stacks_.name(stacks_.caller(stack)));
}

// A function type becomes a handler through a method with a value receiver, which does little but call it.
bool Handlers::is_adapter(StackId frame) const {
  const auto only = only_lines_.find(stacks_.function(frame));
  return only != only_lines_.end() && only->second != 0 && !contains(stacks_.name(frame), ".(*");
}

bool Handlers::is_route(StackId stack) const {
  const StackId caller = stacks_.caller(stack);
  const Place& above = place(caller);
  if (!above.is_routing || stacks_.guessed_owner(stack) < Owner::dependency) return false;
  const std::string_view function = stacks_.name(stack);
  const std::string_view outer = stacks_.name(above.handler);
  const bool is_own_closure =
      function.starts_with(outer) && function.find_first_of(".-", outer.size()) == outer.size();
  if (is_own_closure || is_io_method(function) || loops_.contains(line_of(caller))) return false;

  if (!varying_calls_.contains({line_of(caller), stacks_.function(stack)})) {
    if (is_users(stack) && caller == above.handler && is_adapter(caller)) return true;
    // Otherwise, with one route seen, only a library that calls the user shows a route. One that passes the
    // request on through ServeHTTP calls the user for something else.
    const bool is_generated_closure = !is_users(above.handler) && stacks_.is_closure(above.handler);
    return is_users(stack) && stacks_.guessed_owner(caller) == Owner::dependency &&
           above.steps <= (is_generated_closure ? 1 : 0) &&
           !callers_of_handlers_.contains(stacks_.function(caller));
  }
  if (!is_users(stack)) return above.steps == 0 && !is_users(above.handler);
  if (!is_users(above.handler)) return true;
  // A handler that does its waiting elsewhere only has a callback here.
  return above.steps <= (is_serve_http(outer) ? 1 : 0) &&
         (waiting_lines_.contains(line_of(caller)) ||
          !waiting_functions_.contains(stacks_.function(above.handler)));
}

// The gRPC server calls each method through a separate function, usually a generated one. A unary call's
// interceptors run inside that function, and a stream's around it.
bool Handlers::is_rpc_method(StackId stack) const {
  const std::string_view function = stacks_.name(stack);
  const StackId caller = stacks_.caller(stack);
  const StackId outer = place(caller).handler;
  if (!grpc_method_of(function).empty()) return true;
  if (!is_users(stack)) return false;
  if (outer == StackId::none)
    return calls_grpc_methods(grpc_server_method(stacks_.name(caller))) && !is_grpc_stats_handler(function);
  // Without generated code, one closure may serve every method.
  return stacks_.is_closure(outer) && stacks_.is_closure(caller) && !stacks_.is_closure(stack) &&
         contains(function, ").");
}

void Handlers::link(StackId outer, StackId inner) {
  const FunctionId from = stacks_.function(outer);
  const FunctionId to = stacks_.function(inner);
  if (from == to) return;
  if (Functions& outers = outers_[to]; std::ranges::count(outers, from) == 0) outers.push_back(from);
  if (first_inner_.try_emplace(from, to).first->second != to || shared_.contains(to)) share(from);
  for (StackId at = outer; at != StackId::none; at = place(stacks_.caller(at)).handler) {
    if (is_users(inner) || !is_users(at)) middleware_.insert(stacks_.function(at));
  }
}

void Handlers::share(FunctionId handler) {
  for (std::vector<FunctionId> left{handler}; !left.empty();) {
    const FunctionId next = left.back();
    left.pop_back();
    if (!shared_.insert(next).second) continue;
    middleware_.insert(next);
    if (const auto outers = outers_.find(next); outers != outers_.end())
      left.insert(left.end(), outers->second.begin(), outers->second.end());
  }
}

}  // namespace longpole::go
