// The kinds of time on a critical path. All that is known about a kind is in its row of kKinds.
#pragma once

#include <array>
#include <cstdint>
#include <string_view>

#include "base/id.h"

namespace longpole {

enum class Kind : std::uint8_t {
  running,
  runnable,
  syscall,
  network,
  sleep,
  lock,
  channel,
  gc_pause,
  gc_assist,
  throttled,
  preempted,
  paging,
  frozen,
  off_cpu,
  other
};

struct KindTraits {
  // How the page draws it. Each has a texture too, so that nobody must tell colours apart.
  struct Look {
    std::string_view light_colour;
    std::string_view dark_colour;
    std::string_view texture;  // An SVG path on a tile of 8 by 8.
  };

  Kind kind = Kind::other;
  std::string_view name;            // In JSON, metrics and exports.
  std::string_view noun;            // "network wait". A runtime may override the noun and the verb.
  std::string_view verb;            // Follows "the request": "waits for the network".
  std::string_view joint = " in ";  // Between the noun and the function that is blamed.
  std::string_view profile;         // The --type that includes this kind, besides wall and critical-path.
  bool is_on_cpu = false;
  bool is_stop = false;  // The host kept the thread from running.
  // The host can cause it on its own, so a change in it does not prove that the code changed.
  bool host_can_cause = false;
  // Set for a kind that strikes wherever the request happens to be, so that the request's own stack explains
  // nothing. A flame graph ends such stacks in a frame of this name.
  std::string_view chance_frame;
  std::string_view next;  // What to do about it, where the wait is for nothing more particular.
  Look look;

  [[nodiscard]] constexpr bool strikes_by_chance() const { return !chance_frame.empty(); }
};

inline constexpr auto kKinds = std::to_array<KindTraits>({
    {.kind = Kind::running,
     .name = "running",
     .noun = "CPU work",
     .verb = "computes",
     .profile = "cpu",
     .is_on_cpu = true,
     .next = "Make that code do less, or cache its result.",
     .look = {"#74c791", "#2a7a49", ""}},
    {.kind = Kind::runnable,
     .name = "runnable",
     .noun = "wait for a CPU",
     .verb = "is ready, but waits for a CPU",
     .joint = " taken by ",
     .profile = "sched",
     .host_can_cause = true,
     .chance_frame = "(waiting for a CPU)",
     .next = "Limit the work that takes the CPUs, or give the service more of them.",
     .look = {"#f0d264", "#857012", "M-2 10L10 -2M-2 2L2 -2M6 10L10 6"}},
    {.kind = Kind::syscall,
     .name = "syscall",
     .noun = "system call",
     .verb = "is in a system call",
     .profile = "syscall",
     .host_can_cause = true,
     .next = "Find out why that system call is slow, or make it less often.",
     .look = {"#c9a888", "#7d5d3f", "M0 4H8"}},
    {.kind = Kind::network,
     .name = "network",
     .noun = "network wait",
     .verb = "waits for the network",
     .profile = "net",
     .next = "Find out why the other end of that connection is slow.",
     .look = {"#84b8f2", "#2c66ab", "M0 5.5L4 2.5L8 5.5"}},
    {.kind = Kind::sleep,
     .name = "sleep",
     .noun = "timer wait",
     .verb = "waits for a timer",
     .next = "Find the sleep, timeout or rate limit in that call, and shorten it or take it off the request.",
     .look = {"#86d6d6", "#1f7878", "M1.2 2h1.6M5.2 6h1.6"}},
    {.kind = Kind::lock,
     .name = "lock",
     .noun = "lock wait",
     .verb = "waits for a lock",
     .profile = "sync",
     .next = "Find the code that ends this wait, and what it does meanwhile.",
     .look = {"#f5a06c", "#ad5418", "M-2 10L10 -2M-2 2L2 -2M6 10L10 6M-2 -2L10 10M6 -2L10 2M-2 6L2 10"}},
    {.kind = Kind::channel,
     .name = "channel",
     .noun = "channel wait",
     .verb = "waits on a channel",
     .profile = "sync",
     .next = "Find the code that ends this wait, and what it does meanwhile.",
     .look = {"#c4b0f0", "#674cab", "M4 0V8"}},
    {.kind = Kind::gc_pause,
     .name = "gc_pause",
     .noun = "stop-the-world pause",
     .verb = "is paused with all others",
     .joint = " set off by ",
     .host_can_cause = true,
     .chance_frame = "(GC pause)",
     .next = "Allocate less, and force no collections. longpole memory ranks the code that allocates.",
     .look = {"#ee8d98", "#b03a4a", "M-2 -2L10 10M6 -2L10 2M-2 6L2 10"}},
    {.kind = Kind::gc_assist,
     .name = "gc_assist",
     .noun = "GC assist",
     .verb = "is made to help the garbage collector",
     .profile = "cpu",
     .is_on_cpu = true,
     .host_can_cause = true,
     .next = "Allocate less, or give the heap more room. longpole memory ranks the code that allocates.",
     .look = {"#eeaadb", "#994183", "M0 4H8M4 0V8"}},
    {.kind = Kind::throttled,
     .name = "throttled",
     .noun = "CPU throttling",
     .verb = "is stopped by its CPU quota",
     .joint = " set off by ",
     .is_stop = true,
     .host_can_cause = true,
     .chance_frame = "(throttled)",
     .next = "Raise or remove the CPU limit.",
     .look = {"#e5735c", "#c23a1e", "M1 0V8M5 0V8M3 0V8"}},
    {.kind = Kind::preempted,
     .name = "preempted",
     .noun = "preemption by the kernel",
     .verb = "is ready, but the kernel runs something else",
     .is_stop = true,
     .host_can_cause = true,
     .chance_frame = "(preempted)",
     .next = "Find what else runs on that host, and limit it or move it. Or give the service a larger CPU "
             "request.",
     .look = {"#d9a441", "#946200", "M0 2H8M0 6H8"}},
    {.kind = Kind::paging,
     .name = "paging",
     .noun = "paging",
     .verb = "waits for memory to be read in or reclaimed",
     .is_stop = true,
     .host_can_cause = true,
     .chance_frame = "(paging)",
     .next = "Give the service more memory, or have it use less, so that its pages stay in RAM.",
     .look = {"#b5c46a", "#5f6e14", "M0 0H4V4H8V8"}},
    {.kind = Kind::frozen,
     .name = "frozen",
     .noun = "freeze of the whole process",
     .verb = "stands still with the whole process",
     .is_stop = true,
     .host_can_cause = true,
     .chance_frame = "(frozen)",
     .next = "Find what stops the process: a SIGSTOP, a debugger, a container pause or checkpoint, or a "
             "paused machine.",
     .look = {"#a9c4dd", "#3f5f80", "M4 1V7M1 4H7M2 2L6 6M6 2L2 6"}},
    {.kind = Kind::off_cpu,
     .name = "off_cpu",
     .noun = "time off the CPU",
     .verb = "is kept off the CPU by the host",
     .is_stop = true,
     .host_can_cause = true,
     .chance_frame = "(off the CPU)",
     .next = "The code is not at fault: look for a CPU quota, a busy host, paging or steal time.",
     .look = {"#b9a5a0", "#75564f", "M2 2H6V6H2Z"}},
    {.kind = Kind::other,
     .name = "other",
     .noun = "unexplained wait",
     .verb = "waits for something not recorded",
     .host_can_cause = true,
     .next = "Record again for longer, so that the start of these waits is in the recording.",
     .look = {"#c6cbd2", "#59616d", "M2 4H6"}},
});
static_assert(is_indexed_by(kKinds, &KindTraits::kind) && kKinds.back().kind == Kind::other);

constexpr const KindTraits& traits_of(Kind kind) {
  return kKinds[index_of(kind)];
}

constexpr std::string_view name_of(Kind kind) {
  return traits_of(kind).name;
}

constexpr bool is_on_cpu(Kind kind) {
  return traits_of(kind).is_on_cpu;
}

constexpr bool is_stop(Kind kind) {
  return traits_of(kind).is_stop;
}

}  // namespace longpole
