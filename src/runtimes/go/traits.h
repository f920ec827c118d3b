#pragma once

#include <array>

#include "model/runtime_traits.h"

namespace longpole::go {

inline constexpr std::array kProfileTypes{
    ProfileType::cpu,     ProfileType::wall,  ProfileType::sync,          ProfileType::net,
    ProfileType::syscall, ProfileType::sched, ProfileType::critical_path, ProfileType::gc_triggers};

inline constexpr auto kHandlerCallers = std::to_array<std::string_view>(
    {"net/http.HandlerFunc.ServeHTTP", "net/http.(*ServeMux).ServeHTTP", "net/http.serverHandler.ServeHTTP",
     "github.com/gin-gonic/gin.(*Context).Next", "github.com/labstack/echo",
     "google.golang.org/grpc.(*Server).process"});

inline constexpr RuntimeTraits kTraits{
    .name = "go",
    .label = "Go",
    .trace_extension = ".trace",
    .target = "HOST:6060",
    .target_in_words = "the address of its net/http/pprof pages",
    .actor = "goroutine",
    .actors_title = "Goroutines",
    .timeline_row = "goroutine",
    .http_grouping = "handler",
    .waker = "the goroutine that will wake it",
    .timed_out_waker = "the goroutine that it gave up on",
    .processors_setting = "GOMAXPROCS",
    .request_events = "trace tasks or net/http",
    .activity_events = "goroutine states",
    .collection_events = "GCBegin",
    .profile_types = kProfileTypes,
    .has_annotations = true,
    .has_library_actors = true,
    .has_stacks_while_running = false,
    .lists_stacks_ahead = true,
    .has_allocation_samples = false,
    .triggers_sample_bytes = true,
    .paces_by_growth = true,
    .heap_limit_setting = "GOMEMLIMIT",
    .native_causes = "Look for memory from cgo or syscall.Mmap that is never freed or unmapped.",
    .handler_callers = kHandlerCallers,
    .has_own_profiler = true,
    .why_heap_profile_is_empty = "the heap is tiny, or runtime.MemProfileRate is 0",
    .leaks_file = "heap.pprof",
    .cost_of_watching =
        "This keeps Go's execution trace on, which can cost a busy service a tenth of its CPU or more.\n"
        "Nobody else can trace it meanwhile. `longpole memory` needs no trace.\n",
};

}  // namespace longpole::go
