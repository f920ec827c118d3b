// Every loss, repair or guess that an answer can rest on. All outputs show those that happened.
#pragma once

#include <cstdint>
#include <map>
#include <string>
#include <string_view>
#include <vector>

namespace longpole {

enum class Warning : std::uint8_t {
  truncated,
  damaged,
  generation_gap,
  generation_too_large,
  newer_format,
  interrupted,
  fell_behind,
  cpu_profiler_unavailable,
  save_failed,
  history_dropped,
  path_too_complex,
  paths_sampled,
  too_many_endpoints,
  too_many_stacks,
  too_many_chains,
  too_many_open_tasks,
  annotations_dropped,
  tasks_ignored,
  borrowed_baseline,
  cpu_time_unnamed,
  events_lost,
  events_unordered,
  unnamed_frames,
  dynamic_names_unsure,
  callers_dropped,
  trigger_stacks_only,
  few_samples,
  sampling_missed,
  retention_unconfirmed,
  survivors_lost,
  leaks_not_recorded,
  target_gone,
  stop_unanswered,
  session_refused,
  log_failed,
  bad_log_lines,
  no_collection,
  profile_lags,
  ring_too_small,
  snapshot_failed,
  snapshot_over_limit,
  end_lost,
  target_not_recorded,
  duplicate_requests,
  server_unknown,
  long_polls_left_out,
  file_skipped,
  events_missing,
  routes_guessed,
  arrival_estimated,
  long_requests_cut,
  capture_full,
  cpu_time_guessed,
  samples_dropped,
  files_overlap,
  lengths_unknown,
  export_shortened,
  streams_left_out,
  handler_runs,
  stacks_cut,
  clock_stepped_back,
  native_time_unsure,
  on_snapshot_failed,
  token_missing,
  metrics_incomplete,
  tracing_may_queue,
  log_replaced,
  log_trimmed,
  service_skipped,
  heap_profile_unavailable,
  growth_unknown,
  cache_evicted,
  same_process,
  over_limit,
  snapshot_removed,
  snapshot_not_passed_on,
  endpoint_not_seen,
  target_silent,
  keep_too_short,
  cpu_sampler_refused,
  stacks_stay_on,
  names_clash,
  lock_holder_unknown,
  awaits_unseen,
  async_runs,
  tracing_backed_off,
  native_aot,
  host_unseen,
  host_evidence_partial,
  host_evidence_unusable,
  host_evidence_not_saved,
  tracing_may_throttle,
  heap_graph_partial,
  rss_unseen,
  no_memory_limit,
  downstream_unreachable,
  downstream_other_seconds,
  downstream_not_called,
  downstream_repeated,
  downstream_incomplete,
  count_
};

struct WarningDeclaration {
  std::string_view code;  // Scripts match on this.
  std::string_view meaning;
};

WarningDeclaration declaration_of(Warning warning);

class Warnings {
 public:
  struct Entry {
    std::string_view code;
    std::string message;
    std::uint64_t count = 0;
  };

  // Of a repeated warning, the first detail is kept and the rest are counted.
  void add(Warning warning, std::string_view detail = {});

  // For a warning that must name each thing that it is about.
  void extend(Warning warning, std::string_view detail);
  void extend_all(const Warnings& others);

  // For a condition that is met over and over, where a count would mean nothing.
  void add_once(Warning warning) {
    if (!has(warning)) add(warning);
  }
  void add_all(const Warnings& others);
  void remove(Warning warning) { seen_.erase(warning); }

  // The warnings here that are not in `known`.
  [[nodiscard]] Warnings without(const Warnings& known) const;

  [[nodiscard]] bool has(Warning warning) const { return seen_.contains(warning); }
  [[nodiscard]] std::vector<Entry> entries() const;

 private:
  struct Seen {
    std::string detail;
    std::uint64_t count = 0;
  };

  std::map<Warning, Seen> seen_;
};

}  // namespace longpole
