#include "runtimes/dotnet/symbols/call_sites.h"

#include <string_view>

#include "base/text.h"

namespace longpole::dotnet {
namespace {

// A DelegatingHandler or an interceptor, by the names that convention gives them. An async method calls its
// base through a stub.
bool relays_calls(std::string_view function) {
  return function.ends_with("Handler.SendAsync") || contains(function, "Handler.<>n__") ||
         contains(function, "Interceptor.");
}

}  // namespace

StackId CallSites::find_inside(StackId stack) {
  const StackId dispatcher = traits_.of(stack).dispatcher;
  // A caller's id is smaller than its callee's, so a greater id means a frame inside the dispatcher.
  if (!traits_.is_users(stack) || stacks_.best_owned_frame(stack) > dispatcher) return stack;
  StackId inside{};
  for (const StackId prefix : stacks_.outermost_first(stack)) {
    Frame frame = stacks_.frame(prefix);
    frame.caller = inside;
    if (prefix >= dispatcher) inside = stacks_.intern(frame);
  }
  return inside;
}

StackId CallSites::find_outside(StackId stack) const {
  StackId outside = stack;
  while (traits_.is_users(outside) && relays_calls(stacks_.name(stacks_.best_owned_frame(outside)))) {
    outside = stacks_.caller(stacks_.best_owned_frame(outside));
  }
  return outside == stack || traits_.is_users(outside) ? outside : StackId::none;
}

}  // namespace longpole::dotnet
