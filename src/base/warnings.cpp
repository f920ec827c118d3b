#include "base/warnings.h"

#include "base/secrets.h"
#include "base/text.h"

namespace longpole {

WarningDeclaration declaration_of(Warning warning) {
  switch (warning) {
    case Warning::truncated:
      return {"truncated", "the recording is cut short, so the answer covers only the part before the cut"};
    case Warning::damaged: return {"damaged", "part of the recording could not be read and is left out"};
    case Warning::generation_gap:
      return {"generation_gap",
              "parts of the trace are missing, so requests that span the gap are not counted"};
    case Warning::generation_too_large:
      return {"generation_too_large",
              "about a second of the trace (one generation) is over the size limit and is left out"};
    case Warning::newer_format:
      return {"newer_format", "the trace's format is newer than this longpole knows"};
    case Warning::interrupted:
      return {"interrupted", "reading was stopped early, so the answer covers only what had arrived by then"};
    case Warning::fell_behind:
      return {"fell_behind",
              "disconnected early to protect the service, which keeps in memory all trace data not yet read"};
    case Warning::cpu_profiler_unavailable:
      return {"cpu_profiler_unavailable",
              "the CPU profiler could not be started, so short computations may go unnamed"};
    case Warning::save_failed: return {"save_failed", "the capture was not saved"};
    case Warning::history_dropped:
      return {"history_dropped",
              "a request was too long for the history kept in memory, so part of its time is shown as "
              "'other', or without what it waited for"};
    case Warning::paths_sampled:
      return {"paths_sampled",
              "the requests' paths are far larger than the trace, so only a sample is walked"};
    case Warning::path_too_complex:
      return {"path_too_complex",
              "a request's critical path is over the size limit, so some of its waits were not followed"};
    case Warning::too_many_endpoints:
      return {"too_many_endpoints",
              "there are too many distinct endpoint names, so the rest are counted as '(other endpoints)'; "
              "name tasks by route, not by URL"};
    case Warning::too_many_stacks:
      return {"too_many_stacks", "there are too many distinct stacks, so the rest lose their inner frames"};
    case Warning::too_many_chains:
      return {"too_many_chains",
              "there are too many distinct chains of waits, so the rest show their cause but not the waits "
              "that led to it"};
    case Warning::too_many_open_tasks:
      return {"too_many_open_tasks", "too many tasks never ended, so the oldest are not counted"};
    case Warning::annotations_dropped:
      return {"annotations_dropped", "there are too many regions and logs, so some are not shown"};
    case Warning::tasks_ignored:
      return {"tasks_ignored",
              "tasks outside any HTTP or gRPC request are taken to be background jobs; --requests tasks "
              "shows them"};
    case Warning::borrowed_baseline:
      return {"borrowed_baseline",
              "most of this handler's fast requests show no handler name, so it is compared with the unnamed "
              "requests, which may belong to other handlers; to name every request, start a runtime/trace "
              "task in your middleware"};
    case Warning::cpu_time_unnamed:
      return {"cpu_time_unnamed",
              "no CPU sample shows where the first cause ran, so its function is guessed from the calls "
              "around it, and the host may only have paused the thread; trace the service for longer to get "
              "more samples"};
    case Warning::events_lost:
      return {"events_lost",
              "the runtime dropped events that it could not send in time, so counts are too low and shares "
              "may be off"};
    case Warning::events_unordered:
      return {"events_unordered",
              "too many events were waiting to be sorted, so some were taken out of order"};
    case Warning::unnamed_frames:
      return {"unnamed_frames", "some stack frames have no name, so their callers are blamed instead"};
    case Warning::dynamic_names_unsure:
      return {"dynamic_names_unsure",
              "the file was recorded without JIT events, so a dynamic method may be shown under the name of "
              "a later one at the same address"};
    case Warning::callers_dropped:
      return {"callers_dropped",
              "there are too many distinct stacks, so the rest keep only the blamed function"};
    case Warning::trigger_stacks_only:
      return {"trigger_stacks_only",
              "this ranks only the stacks that set off collections, and those need not allocate the most "
              "bytes: blame can fall on the code that allocates next, or on one step of a regular pattern; "
              "to be sure, record allocation samples"};
    case Warning::few_samples:
      return {"few_samples", "the ranking rests on little evidence; record for longer"};
    case Warning::sampling_missed:
      return {"sampling_missed",
              "allocation samples miss most of the bytes that the collector counted, so the shares are only "
              "of the sampled part; see the trigger stacks too, or use --allocations on"};
    case Warning::retention_unconfirmed:
      return {"retention_unconfirmed",
              "no full collection examined the retained objects, so they may be garbage that is not yet "
              "collected; record for longer"};
    case Warning::survivors_lost:
      return {"survivors_lost",
              "the events of a collection are missing, so some objects could not be followed through it"};
    case Warning::leaks_not_recorded:
      return {"leaks_not_recorded",
              "this source does not follow objects through collections, so nothing is listed as retained; "
              "record with --leaks"};
    case Warning::target_gone:
      return {"target_gone", "the process exited or hung up, so the answer covers only the time before"};
    case Warning::stop_unanswered:
      return {"stop_unanswered",
              "the process did not answer a request to stop tracing, so longpole hung up, which ends the "
              "session once it runs again"};
    case Warning::session_refused:
      return {"session_refused",
              "the process refused a tracing session, so sampling and the naming of methods were paused for "
              "a while"};
    case Warning::log_failed:
      return {"log_failed", "lines could not be written to the log; its earlier lines are intact"};
    case Warning::bad_log_lines:
      return {"bad_log_lines", "lines of the log that longpole cannot read are left out"};
    case Warning::no_collection:
      return {"no_collection",
              "Go updates its heap profile only at collections, and none ran, so this shows only what was in "
              "use at an earlier one; use --force-gc, or a longer --max-wait"};
    case Warning::profile_lags:
      return {"profile_lags",
              "Go's heap profile lags by up to two collections, and too few ran, so the bytes allocated and "
              "grown are partly from before the capture; use --force-gc, or a longer --max-wait"};
    case Warning::ring_too_small:
      return {"ring_too_small",
              "about a second of trace did not fit in the ring and was dropped; raise --max-memory"};
    case Warning::snapshot_failed:
      return {"snapshot_failed", "a snapshot was not written; earlier ones are kept, and recording goes on"};
    case Warning::snapshot_over_limit:
      return {"snapshot_over_limit",
              "this snapshot alone would fill --max-disk, so it holds only its last seconds"};
    case Warning::end_lost:
      return {"end_lost",
              "the last moments before the trigger did not arrive in time, and are not in the snapshot"};
    case Warning::target_not_recorded: return {"target_not_recorded", "a target was never recorded"};
    case Warning::duplicate_requests:
      return {"duplicate_requests",
              "the files overlap in time; a request that is in several of them counts once"};
    case Warning::server_unknown:
      return {"server_unknown",
              "a server that longpole does not know runs handlers here, so its requests are not counted; "
              "name the "
              "function that handles one with --handler, or start a runtime/trace task for each"};
    case Warning::long_polls_left_out:
      return {"long_polls_left_out",
              "some requests have waited long for an event, as long polls do, and are not counted as stuck; "
              "if they "
              "should have ended, look at where they wait"};
    case Warning::file_skipped: return {"file_skipped", "a file gave no answer and is left out"};
    case Warning::events_missing:
      return {"events_missing", "the recording lacks events that are needed to explain requests"};
    case Warning::routes_guessed:
      return {"routes_guessed",
              "some requests have no routing event, so they are grouped by URL path; they matched no route, "
              "or the event was not recorded, or another tool's DiagnosticSource session turned it off"};
    case Warning::arrival_estimated:
      return {"arrival_estimated",
              "some requests arrived during a stall, at a time that is not recorded, so their share of the "
              "stall is an estimate"};
    case Warning::host_unseen:
      return {"host_unseen",
              "the service's process cannot be seen, so the kernel gives no evidence of throttling or a busy "
              "host; run as its user or as root, in its PID namespace, or give --host-pid"};
    case Warning::host_evidence_partial:
      return {"host_evidence_partial",
              "the kernel's evidence is incomplete, so a stop by the host is placed less exactly, or missed"};
    case Warning::host_evidence_unusable:
      return {"host_evidence_unusable",
              "the kernel's evidence was left out, so a stop by the host may look like slow code"};
    case Warning::host_evidence_not_saved:
      return {"host_evidence_not_saved",
              "the trace is saved without the kernel's evidence, so a later answer from it may be weaker"};
    case Warning::tracing_may_throttle:
      return {"tracing_may_throttle",
              "tracing spent some of the CPU quota, so the service is throttled less without longpole"};
    case Warning::heap_graph_partial:
      return {"heap_graph_partial",
              "the heap graph is not whole, so the holders and their sizes may be wrong; take it again"};
    case Warning::no_memory_limit:
      return {"no_memory_limit",
              "--rss-over is a share of the container's memory limit, and no limit can be seen, so it never "
              "triggers; give a size"};
    case Warning::downstream_unreachable:
      return {"downstream_unreachable",
              "a downstream service could not be recorded or read, so no call is followed into it"};
    case Warning::downstream_other_seconds:
      return {
          "downstream_other_seconds",
          "a downstream recording covers other seconds than its caller's, so no call is followed into it; "
          "record the services together, in one command"};
    case Warning::downstream_not_called:
      return {
          "downstream_not_called",
          "no HTTP or gRPC call in these recordings lines up with a downstream service's requests, so none "
          "is followed into it; it may be the wrong instance, or too busy for its requests to be told apart"};
    case Warning::downstream_repeated:
      return {"downstream_repeated", "a service was given more than once, and is read once"};
    case Warning::downstream_incomplete:
      return {
          "downstream_incomplete",
          "a downstream service's recording has warnings of its own; longpole latency on it alone explains "
          "them"};
    case Warning::rss_unseen:
      return {"rss_unseen",
              "the service's process cannot be seen, so its RSS and its container's limit are unknown; run "
              "longpole on its host, as its user or as root, or give --host-pid"};
    case Warning::long_requests_cut:
      return {"long_requests_cut",
              "some requests lasted longer than a traced window and are not ranked, so the real tail is "
              "longer; for longer windows, raise --max-overhead or --duration"};
    case Warning::capture_full: return {"capture_full", "the capture reached its size limit and ended early"};
    case Warning::cpu_time_guessed:
      return {"cpu_time_guessed",
              "the trace has few or no CPU samples, so running time is blamed on the call that ended it, "
              "which may be innocent; to get samples, let longpole take the trace from the service"};
    case Warning::samples_dropped:
      return {"samples_dropped", "there are too many CPU samples, so some are left out"};
    case Warning::files_overlap:
      return {"files_overlap",
              "some files cover the same time; if they are of one process, that time counts twice"};
    case Warning::lengths_unknown:
      return {"lengths_unknown",
              "the profiles do not say how much time they cover; for ones of a known length, use longpole "
              "profile with --duration and --save"};
    case Warning::export_shortened:
      return {"export_shortened", "the export leaves out what its format or a viewer cannot take"};
    case Warning::streams_left_out:
      return {"streams_left_out",
              "streamed responses and upgraded or hijacked connections are not counted as requests, since "
              "their clients decide how long they last"};
    case Warning::handler_runs:
      return {"handler_runs",
              "--handler sees a function only when it blocks, makes a system call or is sampled: time in a "
              "queue before it is missed, a run includes the work around it, and runs with no wait between "
              "them count as one; for exact figures, start a runtime/trace task for each job"};
    case Warning::stacks_cut:
      return {"stacks_cut",
              "the runtime keeps only the innermost frames of a deep stack, and some lost your code, so "
              "requests may be unnamed or blamed on another function"};
    case Warning::clock_stepped_back:
      return {"clock_stepped_back",
              "the trace's clock went back, so the requests under way at that moment are not counted"};
    case Warning::native_time_unsure:
      return {"native_time_unsure",
              "much of the CPU time was outside managed code, where the runtime cannot tell work from "
              "waiting for a collection, a lock or a native call"};
    case Warning::on_snapshot_failed:
      return {"on_snapshot_failed",
              "the --on-snapshot program failed; the snapshot is kept, and recording goes on"};
    case Warning::token_missing:
      return {
          "token_missing",
          "the address is not loopback and there is no --token-file, so the snapshot routes refuse everyone"};
    case Warning::metrics_incomplete:
      return {"metrics_incomplete",
              "some seconds could not be read, so the metrics lack their causes and collections"};
    case Warning::tracing_may_queue:
      return {"tracing_may_queue",
              "slow requests mostly waited for a pool thread, but tracing stopped or slowed the service "
              "enough to have caused that; if its CPUs are busy without longpole too, it needs more of them"};
    case Warning::log_replaced:
      return {"log_replaced",
              "the log was deleted or moved while it was being written, so a new one was started"};
    case Warning::log_trimmed:
      return {"log_trimmed",
              "the log is full, so its oldest file is deleted at each rotation from now on; raise --log-keep "
              "or --log-size to keep more"};
    case Warning::service_skipped:
      return {"service_skipped", "a service's files gave no answer and are left out"};
    case Warning::heap_profile_unavailable:
      return {
          "heap_profile_unavailable",
          "the heap profile could not be read, so the page has only the collections that the trace holds"};
    case Warning::growth_unknown:
      return {"growth_unknown",
              "too few collections ran for Go's heap profile to catch up, so only what is in use is shown; "
              "longpole memory waits for more, or forces them with --force-gc"};
    case Warning::cache_evicted:
      return {"cache_evicted",
              "an older capture was deleted from the cache to make room; use --save FILE to keep one"};
    case Warning::same_process:
      return {"same_process",
              "some profiles are of one process, and each includes the ones before it, so only the latest "
              "counts"};
    case Warning::over_limit:
      return {"over_limit", "part of the input is past one of longpole's limits and is left out"};
    case Warning::snapshot_removed:
      return {"snapshot_removed",
              "older snapshots were deleted to stay within --max-disk; raise it, or rename a snapshot to "
              "keep it"};
    case Warning::snapshot_not_passed_on:
      return {"snapshot_not_passed_on", "a snapshot was never given to the --on-snapshot program"};
    case Warning::endpoint_not_seen:
      return {"endpoint_not_seen",
              "no request has had the endpoint that a --slower-than limit names, so that limit cannot fire; "
              "use a name as longpole latency prints it"};
    case Warning::target_silent:
      return {"target_silent",
              "the target accepts connections but sends no trace, so nothing is being recorded; check "
              "whether it is frozen or stopped"};
    case Warning::keep_too_short:
      return {"keep_too_short",
              "--keep is shorter than a --slower-than limit, so a snapshot cannot hold the start of such a "
              "request; raise --keep or leave it out"};
    case Warning::cpu_sampler_refused:
      return {"cpu_sampler_refused",
              "the kernel's CPU sampler (perf_event_open) is not available, so computation is named only by "
              "short bursts of the runtime's own sampler, which costs more"};
    case Warning::stacks_stay_on:
      return {"stacks_stay_on",
              "this runtime takes a stack for every event, which is costly, so longpole traces less"};
    case Warning::names_clash:
      return {"names_clash",
              "some async methods share a name, and no stack showed which of them ran, so all are shown, "
              "joined by 'or'; a longer --duration may settle it"};
    case Warning::lock_holder_unknown:
      return {"lock_holder_unknown",
              "requests waited for a lock, but only .NET 8 to 10 say which thread holds one, so the method "
              "that waited is named and not the holder; longpole profile --type wall shows what the other "
              "threads did"};
    case Warning::awaits_unseen:
      return {"awaits_unseen",
              "requests changed thread with no event for an await, so their waits lack a method; code built "
              "with .NET 11's runtime-async=on raises none, so build the service without it to name them"};
    case Warning::async_runs:
      return {"async_runs",
              "--handler sees a method only in runs where it awaits: time in a queue before it is missed, "
              "and so are runs that finish without waiting"};
    case Warning::tracing_backed_off:
      return {"tracing_backed_off",
              "tracing cost the service more than is allowed, so longpole did less of it"};
    case Warning::native_aot:
      return {"native_aot",
              "the process is a NativeAOT program, which cannot list its methods or sample its threads, so "
              "requests can be timed but no code can be named; run it on the usual .NET runtime for that"};
    case Warning::count_: break;
  }
  return {};
}

void Warnings::add(Warning warning, std::string_view detail) {
  Seen& seen = seen_[warning];
  if (seen.count++ == 0) seen.detail = without_secrets(detail);
}

void Warnings::extend(Warning warning, std::string_view detail) {
  if (!has(warning)) return add(warning, detail);
  seen_[warning].detail += "; " + without_secrets(detail);
}

void Warnings::extend_all(const Warnings& others) {
  for (const auto& [warning, seen] : others.seen_) extend(warning, seen.detail);
}

void Warnings::add_all(const Warnings& others) {
  for (const auto& [warning, seen] : others.seen_) {
    add(warning, seen.detail);
    seen_[warning].count += seen.count - 1;
  }
}

Warnings Warnings::without(const Warnings& known) const {
  Warnings rest = *this;
  for (const auto& [warning, seen] : known.seen_) rest.remove(warning);
  return rest;
}

std::vector<Warnings::Entry> Warnings::entries() const {
  std::vector<Entry> entries;
  for (const auto& [warning, seen] : seen_) {
    const WarningDeclaration declared = declaration_of(warning);
    std::string message(declared.meaning);
    if (!seen.detail.empty()) message += " (" + seen.detail + ")";
    if (seen.count > 1) message += " [" + counted(seen.count, "time") + "]";
    entries.push_back({declared.code, std::move(message), seen.count});
  }
  return entries;
}

}  // namespace longpole
