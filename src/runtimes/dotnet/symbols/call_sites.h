// Some of the user's code only passes a call on, and is in every stack without being the cause of any wait:
//
//   middleware ── ASP.NET Core ── the user's call ── HttpClient ── message handler ── socket
#pragma once

#include <optional>
#include <vector>

#include "runtimes/dotnet/symbols/stack_traits.h"

namespace longpole::dotnet {

class CallSites {
 public:
  CallSites(StackTable& stacks, StackTraitsTable& traits) : stacks_(stacks), traits_(traits) {}

  // If the user's frames only handed the request on down the pipeline, returns the part of
  // the stack inside them.
  StackId inside_middleware(StackId stack) { return answer<&CallSites::find_inside>(inside_, stack); }
  // If the user's innermost frames only relay an outgoing call, returns the part of the stack outside them,
  // or none if that part has no code of the user's.
  StackId outside_relays(StackId stack) { return answer<&CallSites::find_outside>(outside_, stack); }

 private:
  using Answers = std::vector<std::optional<StackId>>;  // By stack, since every await asks.

  template <auto kFind>
  StackId answer(Answers& answers, StackId stack) {
    if (index_of(stack) >= answers.size()) answers.resize(stacks_.stack_count());
    std::optional<StackId>& known = answers[index_of(stack)];
    if (!known) known = (this->*kFind)(stack);
    return *known;
  }

  StackId find_inside(StackId stack);
  [[nodiscard]] StackId find_outside(StackId stack) const;

  StackTable& stacks_;
  StackTraitsTable& traits_;
  Answers inside_;
  Answers outside_;
};

}  // namespace longpole::dotnet
