// Some of the user's code only passes a call on, and is in every stack without being the cause of any wait:
//
//   middleware ── ASP.NET Core ── the user's call ── HttpClient ── message handler ── socket
#pragma once

#include <boost/unordered/unordered_flat_map.hpp>

#include "runtimes/dotnet/symbols/stack_traits.h"

namespace longpole::dotnet {

class CallSites {
 public:
  CallSites(StackTable& stacks, StackTraitsTable& traits) : stacks_(stacks), traits_(traits) {}

  // If the user's frames only handed the request on down the pipeline, returns the part of
  // the stack inside them.
  StackId inside_middleware(StackId stack);
  // If the user's innermost frames only relay an outgoing call, returns the part of the stack outside them,
  // or none if that part has no code of the user's.
  [[nodiscard]] StackId outside_relays(StackId stack) const;

 private:
  StackTable& stacks_;
  StackTraitsTable& traits_;
  boost::unordered_flat_map<StackId, StackId> inside_;
};

}  // namespace longpole::dotnet
