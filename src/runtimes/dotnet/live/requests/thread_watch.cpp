#include "runtimes/dotnet/live/requests/thread_watch.h"

#include <algorithm>
#include <array>
#include <cerrno>
#include <utility>

#include "host/counter_file.h"

namespace longpole::dotnet {
namespace {

constexpr Nanos kTimeBetweenLooks = 250 * kMillisecond;
// The kernel sets a timer whenever a sampled thread gets a CPU, and in a virtual machine that costs more than
// the samples do. docs/performance.md says how it was fitted.
constexpr Nanos kCostOfSampledSwitch = 8 * kMicrosecond;
// Each thread that is sampled takes a file descriptor and some locked memory.
constexpr std::size_t kMaxWatchedThreads = 500;

std::uint64_t turns_on_cpu(const Process& process, const std::string& thread) {
  return number_at(process.read("task/" + thread + "/schedstat"), 2);
}

bool runs_no_managed_code(std::string_view thread) {
  constexpr std::array kNames{".NET Server GC",  ".NET BGC",    ".NET EventPipe", ".NET Debug",
                              ".NET SynchManag", ".NET Tiered", ".NET SigHandler"};
  return std::ranges::any_of(kNames, [thread](const char* name) { return thread.starts_with(name); });
}

}  // namespace

int ThreadWatch::look_for_threads() {
  next_look_ = merger_.now() + kTimeBetweenLooks;
  std::vector<std::string> ids = process_.list("task");
  ids.resize(std::min(ids.size(), kMaxWatchedThreads));
  charge_for_switches();
  std::erase_if(known_, [&](const auto& each) { return std::ranges::count(ids, each.first) == 0; });
  int refusal = ESRCH;
  for (const std::string& id : ids) {
    const std::optional<Process> thread =
        !known_.try_emplace(id).second ? std::nullopt : find_process(ProcessId{std::stoi(id)});
    if (!thread) continue;
    if (thread->name == ".NET Sockets")
      merger_.add({.kind = MarkKind::socket_thread,
                   .ticks = merger_.ticks_at(merger_.now()),
                   .thread = ThreadId{static_cast<std::uint64_t>(thread->inner_pid)}});
    if (!sampler_ || runs_no_managed_code(thread->name)) continue;
    const int error = sampler_->follow(*thread);
    if (error == 0) known_[id] = turns_on_cpu(process_, id);
    if (refusal != 0 && error != ESRCH) refusal = error;
  }

  return refusal;
}

void ThreadWatch::charge_for_switches() {
  for (auto& [id, turns] : known_) {
    if (!turns) continue;
    const std::uint64_t now = std::max(*turns, turns_on_cpu(process_, id));
    merger_.add_burst_cost(kCostOfSampledSwitch * static_cast<Nanos>(now - *turns));
    turns = sampler_ ? std::optional(now) : std::nullopt;
  }
}

void ThreadWatch::poll() {
  if (process_.pid == ProcessId::none || !merger_.has_clock()) return;
  if (merger_.now() >= next_look_) look_for_threads();
  if (!sampler_) return;
  sampler_->drain([this](const KernelSample& sample) {
    merger_.add({MarkKind::cpu_sample,
                 merger_.ticks_at(merger_.time_of(sample.time)),
                 ByteWriter().fixed<Nanos>(period_),
                 sample.thread,
                 {sample.stack.begin(), sample.stack.end()}});
  });
}

bool ThreadWatch::start_sampling(Nanos period) {
  if (sampler_ || !refusal_.empty() || !may_use_perf_) return is_sampling();
  if (process_.pid == ProcessId::none) {
    refusal_ = "longpole cannot see the process";
    return false;
  }
  period_ = period;
  sampler_.emplace(process_.pid, period);
  known_.clear();
  if (const int error = look_for_threads(); error != 0) {
    sampler_.reset();
    refusal_ = describe_errno(error) + "; " + PerfEvent::kWhatItNeeds;
  }
  return is_sampling();
}

void ThreadWatch::stop_sampling() {
  poll();
  sampler_.reset();
  charge_for_switches();
}

void ThreadWatch::warn_of_refusal(Warnings& warnings) {
  if (!refusal_.empty() && !std::exchange(has_warned_, true))
    warnings.add(Warning::cpu_sampler_refused, refusal_);
}

}  // namespace longpole::dotnet
