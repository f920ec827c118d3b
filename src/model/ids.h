// The ids of goroutines, threads, processes and services. They are distinct types, so that they cannot be
// mixed up.
#pragma once

#include <cstdint>

namespace longpole {

enum class GoroutineId : std::uint64_t { none };
enum class ThreadId : std::uint64_t { none };
enum class ProcessId : std::int32_t { none };

// One of the services that a path runs through. `own` is the one that the answer is about.
enum class ServiceId : std::uint32_t { own };

// A goroutine or a thread, whichever the runtime schedules requests on.
enum class ActorId : std::uint64_t { none };

constexpr ActorId as_actor(GoroutineId goroutine) {
  return ActorId{static_cast<std::uint64_t>(goroutine)};
}

constexpr ActorId as_actor(ThreadId thread) {
  return ActorId{static_cast<std::uint64_t>(thread)};
}

// With these, fmt prints each as its number.
constexpr std::uint64_t format_as(GoroutineId goroutine) {
  return static_cast<std::uint64_t>(goroutine);
}

constexpr std::uint64_t format_as(ThreadId thread) {
  return static_cast<std::uint64_t>(thread);
}

constexpr std::uint64_t format_as(ActorId actor) {
  return static_cast<std::uint64_t>(actor);
}

constexpr std::int32_t format_as(ProcessId process) {
  return static_cast<std::int32_t>(process);
}

}  // namespace longpole
