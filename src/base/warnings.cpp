#include "base/warnings.h"

#include "base/secrets.h"
#include "base/text.h"

namespace longpole {

WarningDeclaration declaration_of(Warning warning) {
  switch (warning) {
    case Warning::truncated:
      return {"truncated", "the recording is cut short, so the answer covers only its whole parts"};
    case Warning::damaged: return {"damaged", "part of the recording could not be read and is left out"};
    case Warning::generation_gap:
      return {"generation_gap", "generations are missing, so requests that span the gap count as partial"};
    case Warning::generation_too_large:
      return {"generation_too_large", "a generation over the size limit is left out"};
    case Warning::newer_format:
      return {"newer_format", "the trace's format is newer than this longpole knows"};
    case Warning::interrupted:
      return {"interrupted", "reading was stopped early, so the answer covers only what was whole by then"};
    case Warning::fell_behind:
      return {"fell_behind", "disconnected early, because a Go service buffers all trace data not yet read"};
    case Warning::cpu_profiler_unavailable:
      return {"cpu_profiler_unavailable",
              "the CPU profiler could not be started, so short computations may go unnamed"};
    case Warning::save_failed: return {"save_failed", "the capture was not saved"};
    case Warning::history_dropped:
      return {"history_dropped",
              "a long request outlived the history kept in memory, so part of its path is 'other' or stops "
              "at its own wait"};
    case Warning::path_too_complex:
      return {"path_too_complex", "a path passed the limit on its size, so some waits were not followed"};
    case Warning::too_many_endpoints:
      return {"too_many_endpoints",
              "requests past the limit on distinct names are pooled as '(other endpoints)'; name tasks by "
              "route, not by URL"};
    case Warning::too_many_stacks:
      return {"too_many_stacks", "stacks past the limit on distinct stacks lose their inner frames"};
    case Warning::too_many_chains:
      return {"too_many_chains",
              "waits past the limit on distinct chains keep their cause but not who led to it"};
    case Warning::too_many_open_tasks:
      return {"too_many_open_tasks", "too many tasks never ended, so the oldest count as partial"};
    case Warning::annotations_dropped:
      return {"annotations_dropped", "regions and logs past the limit are not shown"};
    case Warning::tasks_ignored:
      return {"tasks_ignored",
              "the trace has far fewer tasks than HTTP requests, so the requests are shown; --requests tasks "
              "shows the tasks"};
    case Warning::borrowed_baseline:
      return {"borrowed_baseline",
              "a handler that rarely leaves its name is compared with the requests that left none, which may "
              "belong to other handlers; one trace task a request settles it"};
    case Warning::cpu_time_unnamed:
      return {
          "cpu_time_unnamed",
          "no CPU sample shows where the first cause ran, so its function is a guess from the calls around "
          "it, "
          "and the host may only have paused the thread; a longer capture from the service gets more "
          "samples"};
    case Warning::events_lost:
      return {"events_lost",
              "the runtime dropped events that it could not send in time, so counts are too low and shares "
              "may be off"};
    case Warning::events_unordered:
      return {"events_unordered",
              "too many events were waiting to be sorted, so some were taken out of order"};
    case Warning::unnamed_frames:
      return {"unnamed_frames", "some stack frames have no name, and the blame for them goes to a caller"};
    case Warning::dynamic_names_unsure:
      return {"dynamic_names_unsure",
              "the file was recorded without JIT events, so a dynamic method may bear the name of a later "
              "one at its address"};
    case Warning::callers_dropped:
      return {"callers_dropped",
              "stacks past the limit on distinct stacks keep only the function that they blame"};
    case Warning::trigger_stacks_only:
      return {"trigger_stacks_only",
              "this ranks trigger stacks alone, which cannot prove who allocates the most bytes: blame can "
              "slide to the code that allocates next, or lock onto one step of a regular pattern; allocation "
              "samples settle it"};
    case Warning::few_samples:
      return {"few_samples", "the ranking rests on little evidence; record for longer"};
    case Warning::sampling_missed:
      return {"sampling_missed",
              "allocation samples miss most of the bytes that the collector counted, and their shares are "
              "only of the rest; see the trigger stacks too, or use --allocations on"};
    case Warning::retention_unconfirmed:
      return {"retention_unconfirmed",
              "no full collection examined the retained objects, so they may be garbage that waits for one; "
              "record for longer"};
    case Warning::survivors_lost:
      return {"survivors_lost", "a collection's events are missing, so some followed objects were forgotten"};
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
              "sampling and naming were paused for a while, because a session could not be started"};
    case Warning::log_failed:
      return {"log_failed", "lines could not be written to the log; its earlier lines are intact"};
    case Warning::bad_log_lines:
      return {"bad_log_lines", "lines of the log that longpole cannot read are left out"};
    case Warning::no_collection:
      return {"no_collection",
              "Go's heap profile advances only at collections, and none ran, so only what was in use at an "
              "earlier one is known; use --force-gc, or a longer --max-wait"};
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
              "the snapshot alone is near or over --max-disk, so it holds only its last seconds"};
    case Warning::end_lost:
      return {"end_lost",
              "the last moments before the trigger never arrived whole, and are not in the snapshot"};
    case Warning::target_not_recorded: return {"target_not_recorded", "a target was never recorded"};
    case Warning::duplicate_requests:
      return {"duplicate_requests", "the files overlap in time; a request that several hold counts once"};
    case Warning::mixed_requests:
      return {"mixed_requests",
              "some files have tasks and others only HTTP requests, which are left out; --requests http "
              "pools them all"};
    case Warning::file_skipped: return {"file_skipped", "a file gave no answer and is left out"};
    case Warning::events_missing:
      return {"events_missing", "the recording lacks events that are needed to explain requests"};
    case Warning::routes_guessed:
      return {
          "routes_guessed",
          "requests without a routing event are grouped by their paths; they matched no route, or the event "
          "was not recorded, or another tool's DiagnosticSource session turned it off"};
    case Warning::arrival_estimated:
      return {"arrival_estimated",
              "requests reached the socket at an unrecorded time in a stall, so each one's share of it is an "
              "estimate"};
    case Warning::long_requests_cut:
      return {"long_requests_cut",
              "requests outlasted a traced window and are not ranked, so the real tail is longer; raise "
              "--max-overhead or --duration for longer windows"};
    case Warning::capture_full: return {"capture_full", "the capture reached its size limit and ended early"};
    case Warning::cpu_time_guessed:
      return {"cpu_time_guessed",
              "the trace has few or no CPU samples, so running time is put down to the call that ended it, "
              "which may be innocent; a trace that longpole takes from the service has samples"};
    case Warning::samples_dropped: return {"samples_dropped", "CPU samples past the limit are left out"};
    case Warning::files_overlap:
      return {"files_overlap",
              "some files cover the same time, which counts twice if they are of one process"};
    case Warning::lengths_unknown:
      return {"lengths_unknown",
              "the profiles do not say how much time they cover; for ones of a known length, use longpole "
              "profile with --duration and --save"};
    case Warning::export_shortened:
      return {"export_shortened", "the export leaves out what its format or a viewer cannot take"};
    case Warning::streams_left_out:
      return {"streams_left_out",
              "streamed responses and upgraded or hijacked connections last as long as their clients like, "
              "so they are not counted as requests"};
    case Warning::handler_runs:
      return {"handler_runs",
              "--handler sees a function only when it blocks, makes a system call or is sampled: time in a "
              "queue before it is missed, a run includes the work around it, and runs with no wait between "
              "them count as one; one trace task a job is exact"};
    case Warning::stacks_cut:
      return {"stacks_cut",
              "the runtime keeps only the innermost frames of a deep stack, and some lost your code, so "
              "requests may be unnamed or blamed on another function"};
    case Warning::clock_stepped_back:
      return {"clock_stepped_back",
              "the trace's clock went back, so the requests under way then count as partial"};
    case Warning::native_time_unsure:
      return {"native_time_unsure",
              "time counted as on CPU was outside managed code, where the runtime cannot tell work from "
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
              "some profiles are of one process, and a later one already holds what an earlier one does, so "
              "only the latest counts"};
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
              "a --slower-than limit names an endpoint that no request has had, so it cannot fire; use a "
              "name as latency prints it"};
    case Warning::target_silent:
      return {"target_silent",
              "the target accepts connections but sends no trace, so nothing is being recorded; check "
              "whether it is frozen or stopped"};
    case Warning::keep_too_short:
      return {"keep_too_short",
              "--keep is shorter than a --slower-than limit, so a snapshot cannot hold the start of such a "
              "request; raise --keep or leave it out"};
    case Warning::count_: break;
  }
  return {};
}

void Warnings::add(Warning warning, std::string_view detail) {
  Seen& seen = seen_[warning];
  if (seen.count++ == 0) seen.detail = without_secrets(detail);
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
