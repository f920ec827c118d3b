#include "recorder/memory_history.h"

#include "runtimes/host_watch.h"
#include "runtimes/runtime.h"

namespace longpole {
namespace {

// It goes into a snapshot's summary, which is passed on to others and should stay small.
constexpr std::size_t kStretchesInASnapshot = 40;

}  // namespace

MemoryHistory::MemoryHistory(Target& target, const TargetSettings& settings, bool needs_figures,
                             Warnings& warnings) {
  const TriggerRules& rules = settings.rules;
  Warnings unseen;
  std::optional<Process> process;
  try {
    process = process_to_measure(target, settings.host, unseen);
  } catch (const Error&) {
    // The process that was named may have been replaced, and HostRing says so.
  }
  const bool is_asked = target.runtime().traits().has_own_profiler;
  monitor_ = std::make_shared<MemoryMonitor>(
      process, needs_figures || !is_asked ? target.memory_gauge(process) : MemoryGauge());
  if (!process && (rules.rss_over || rules.rss_share_over))
    warnings.add(Warning::rss_unseen,
                 is_asked ? "--rss-over goes by what the runtime holds" : "--rss-over never triggers");
  if (rules.rss_share_over && monitor_->limit() == 0) warnings.add(Warning::no_memory_limit);
}

RssWatch::Level MemoryHistory::level() const {
  return {monitor_->sees_process() ? monitor_->rss() : monitor_->runtime_bytes(), monitor_->limit(),
          monitor_->sees_process()};
}

ProcessFeed MemoryHistory::feed(bool is_fresh) const {
  if (is_fresh) {
    return [monitor = monitor_] {
      monitor->read_gauge();
      ProcessEvidence evidence = monitor->evidence();
      evidence.thin_to(kStretchesInASnapshot);
      return evidence;
    };
  }
  ProcessEvidence evidence = monitor_->evidence();
  evidence.thin_to(kStretchesInASnapshot);
  return [evidence = std::move(evidence)] { return evidence; };
}

}  // namespace longpole
