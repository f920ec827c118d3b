// Everything that the walker needs to know about a process's recent past.
#pragma once

#include "runtimes/dotnet/symbols/call_sites.h"
#include "runtimes/dotnet/symbols/stack_traits.h"
#include "runtimes/dotnet/walk/gc_pauses.h"
#include "runtimes/dotnet/walk/lock_owners.h"
#include "runtimes/dotnet/walk/step_log.h"
#include "runtimes/dotnet/walk/thread_states.h"

namespace longpole::dotnet {

struct History {
  History(StackTable& stacks, std::size_t max_steps)
      : traits(stacks), sites(stacks, traits), steps(max_steps), states(traits), pauses(stacks) {}

  StackTraitsTable traits;
  CallSites sites;
  StepLog steps;
  ThreadStates states;
  LockOwners owners;
  GcPauses pauses;
};

}  // namespace longpole::dotnet
