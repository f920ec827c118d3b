#pragma once

#include <array>

#include "model/runtime_traits.h"

namespace longpole::dotnet {

inline constexpr auto kKindWords = std::to_array<RuntimeTraits::KindWords>({
    {.kind = Kind::runnable, .noun = "wait for a pool thread", .verb = "is queued for a pool thread"},
    {.kind = Kind::lock, .verb = "waits for a lock or a semaphore"},
    {.kind = Kind::channel, .verb = "awaits a task"},
    {.kind = Kind::gc_pause, .noun = "GC pause"},
});

inline constexpr std::array kProfileTypes{ProfileType::cpu, ProfileType::wall, ProfileType::critical_path,
                                          ProfileType::alloc_space, ProfileType::gc_triggers};

inline constexpr auto kHandlerCallers = std::to_array<std::string_view>(
    {"Microsoft.AspNetCore.Mvc.Infrastructure.ActionMethodExecutor",
     "Microsoft.AspNetCore.Mvc.Infrastructure.ControllerActionInvoker.InvokeActionMethodAsync",
     "Microsoft.AspNetCore.Routing.EndpointMiddleware", "Microsoft.AspNetCore.Http.RequestDelegateFactory",
     "Grpc.AspNetCore.Server.Internal.CallHandlers"});
inline constexpr auto kJobCallers = std::to_array<std::string_view>(
    {"System.Threading.Thread.StartCallback", "System.Threading.Thread.StartHelper",
     "System.Threading.TimerQueueTimer.CallCallback"});

inline constexpr RuntimeTraits kTraits{
    .name = "dotnet",
    .label = ".NET",
    .trace_extension = ".nettrace",
    .target = "PID",
    .target_in_words = "its process id",
    .async_wait = "await",
    .cpus = "the pool's threads",
    .processors_setting = "DOTNET_PROCESSOR_COUNT",
    .kind_words = kKindWords,
    .request_events = "Microsoft.AspNetCore.Hosting",
    .activity_events = "stack samples (Microsoft-DotNETCore-SampleProfiler)",
    .collection_events = "GCStart",
    .profile_types = kProfileTypes,
    .may_only_time_requests = true,
    .handler_caveat = Warning::async_runs,
    .earlier_requests =
        "Requests that began before tracing did are not seen, unless they block a thread. So more may "
        "be stuck, and for longer; a dump of the process would show them.",
    .has_heap_graph = true,
    .loses_inlined_frames = true,
    .keeps_code_in_shared_memory = true,
    .heap_limit_setting = "the heap's hard limit",
    .native_causes =
        "Look for Marshal.AllocHGlobal or NativeMemory.Alloc without a matching free, and for streams, "
        "images, certificates or other wrappers of native objects that are not disposed.",
    .handler_callers = kHandlerCallers,
    .job_callers = kJobCallers,
    .leaks_file = "leaks.nettrace",
};

}  // namespace longpole::dotnet
