// Everything that the walker needs to know about a process's recent past.
#pragma once

#include <utility>

#include "paths/stops.h"
#include "runtimes/dotnet/symbols/call_sites.h"
#include "runtimes/dotnet/symbols/stack_traits.h"
#include "runtimes/dotnet/walk/gc_pauses.h"
#include "runtimes/dotnet/walk/lock_owners.h"
#include "runtimes/dotnet/walk/runtime_work.h"
#include "runtimes/dotnet/walk/sample_inference.h"
#include "runtimes/dotnet/walk/socket_backlog.h"
#include "runtimes/dotnet/walk/step_log.h"
#include "runtimes/dotnet/walk/thread_states.h"

namespace longpole::dotnet {

struct History {
  History(StackTable& stacks, std::size_t max_steps, HostFeed host)
      : traits(stacks),
        sites(stacks, traits),
        steps(max_steps),
        states(traits),
        inference(states, traits),
        pauses(stacks),
        stops(std::move(host), stacks, states),
        calls(stacks) {}

  // A semaphore shows only in the stack of whoever releases it.
  [[nodiscard]] bool is_ended_by_release(const Step& await_end) {
    return traits.of(stack_that_queued(await_end)).releases_semaphore;
  }
  [[nodiscard]] StackId stack_that_queued(const Step& await_end) {
    const Step* item = steps.find(await_end.previous);
    const Step* enqueue =
        item != nullptr && item->type == StepType::dequeue ? steps.find(item->from) : nullptr;
    return enqueue == nullptr ? StackId::none : enqueue->stack;
  }

  StackTraitsTable traits;
  CallSites sites;
  StepLog steps;
  ThreadStates states;
  SampleInference inference;
  LockOwners owners;
  GcPauses pauses;
  Stops stops;
  ClientCalls calls;
  RuntimeWork runtime_work;
  SocketBacklog sockets;
  // One work item serves all the sockets that are ready. Otherwise each is queued as it becomes ready.
  bool has_one_poller = true;
};

}  // namespace longpole::dotnet
