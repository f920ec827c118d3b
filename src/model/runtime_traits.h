// What the analyses and the outputs may know about a runtime: its words, and what its recordings can show.
// Each runtime fills in one of these, so that no code above it asks which runtime it is.
#pragma once

#include <array>
#include <span>
#include <string_view>

#include "base/warnings.h"
#include "model/kind.h"
#include "model/profile_type.h"

namespace longpole {

// The profile types that any trace with requests can give.
inline constexpr std::array kPathProfileTypes{ProfileType::critical_path};

struct RuntimeTraits {
  // Overrides a kind's words in kKinds. An empty word keeps the default.
  struct KindWords {
    Kind kind = Kind::other;
    std::string_view noun;
    std::string_view verb;
  };

  std::string_view name;               // In JSON and in watch logs: "dotnet".
  std::string_view label;              // For a person: ".NET".
  std::string_view trace_extension;    // ".nettrace".
  std::string_view target = "TARGET";  // Stands for a running service in a suggested command: "PID".
  std::string_view target_in_words = "its address";

  // Words for a request's path.
  std::string_view actor = "thread";  // What an ActorId is the id of.
  std::string_view actors_title = "Threads";
  std::string_view timeline_row = "task";  // What one row of a request's timeline shows.
  std::string_view async_wait;  // The noun for a wait for another such row, if the runtime has one.
  std::string_view http_grouping = "route";  // What gives an HTTP endpoint its name.
  std::string_view waker = "that task";      // Whoever ends a wait that has no holder.
  std::string_view timed_out_waker = "that task";
  std::string_view cpus = "the CPUs";   // What a runnable request competes for.
  std::string_view processors_setting;  // Tells the runtime how many CPUs to use: "GOMAXPROCS".
  std::span<const KindWords> kind_words;

  // Names the events that each part of an answer needs, for the message about a recording that lacks them.
  std::string_view request_events = "none recorded";
  std::string_view activity_events = "thread states";
  std::string_view collection_events = "none recorded";

  // What the runtime's traces show.
  std::span<const ProfileType> profile_types = kPathProfileTypes;  // The usual one comes first.
  bool has_annotations = false;                                    // Regions and logs.
  bool has_library_actors = false;       // Libraries run actors of their own, such as a connection's reader.
  bool has_stacks_while_running = true;  // If not, running time has the stack of the event that ended it.
  bool lists_stacks_ahead = false;       // Every reading interns the same stacks, whatever its sinks.
  bool may_only_time_requests = false;   // A trace can have requests but lack what explains them.
  Warning handler_caveat = Warning::handler_runs;  // What --handler cannot see.
  // Set if a request that began before the trace is not in it. It says so, in whole sentences.
  std::string_view earlier_requests;
  bool has_allocation_samples = true;
  bool triggers_sample_bytes = false;  // The stacks that set off collections are a fair sample of the bytes.

  // Its collector starts when the heap has grown by a set share, and has no young generation.
  bool paces_by_growth = false;
  bool has_heap_graph = false;
  bool loses_inlined_frames = false;
  bool keeps_code_in_shared_memory = false;
  std::string_view heap_limit_setting = "its memory limit";
  std::string_view native_causes;  // A sentence on what usually takes memory that the runtime does not see.
  // The starts of the names of functions that call a request's handler, and of those that call a job.
  std::span<const std::string_view> handler_callers;
  std::span<const std::string_view> job_callers;

  // A service serves pprof profiles of itself, and its heap profile counts from the process's start.
  bool has_own_profiler = false;
  std::string_view why_heap_profile_is_empty;  // Shown when that heap profile is empty.
  std::string_view leaks_file;                 // A name for what `memory --leaks --save` writes.
  std::string_view cost_of_watching;           // Whole lines, printed as `watch` starts.
};

// For a source that does not say which runtime it is from.
inline constexpr RuntimeTraits kUnknownRuntime;

}  // namespace longpole
