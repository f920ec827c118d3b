#include "runtimes/dotnet/events/activity_pass.h"

#include <algorithm>
#include <array>
#include <string_view>
#include <vector>

#include "base/text.h"
#include "model/memory.h"
#include "runtimes/dotnet/wire/request_events.h"

namespace longpole::dotnet {
namespace {

// After a longer silence, the sampler was off or the thread was not yet there.
constexpr Nanos kLongestPeriod = 100 * kMillisecond;

// In the innermost named frame, these mean that the thread has nothing to do.
constexpr auto kIdleWords = std::to_array<std::string_view>(
    {"Wait", "Sleep", "Sys.Poll", "Finaliz", ".EventLoop", ".TimerThread", ".GateThread", "TieredCompilation",
     // Windows's completion ports, service dispatcher and message loops.
     "IOCompletionPoller.Poll", "GetQueuedCompletionStatus", "ServiceBase.Run", "StartServiceCtrlDispatcher",
     "Dispatcher.GetMessage", "GetMessageW", "FPushMessageLoop", "SystemEvents.WindowThreadProc"});

// Removes the innermost frames that are not the thread's own work: those where it stopped to be sampled, and
// the stub of a call into native code.
StackId without_stops(StackId stack, bool in_native_code, const StackTable& stacks) {
  const auto is_stop = [&](std::string_view name) {
    return name == kUnnamedFunction || name.starts_with("System.Threading.Thread.PollGC") ||
           (!in_native_code && name.starts_with("System.Threading.Monitor.") && name.ends_with("_Slowpath"));
  };
  while (stacks.caller(stack) != StackId::none && is_stop(stacks.name(stack))) stack = stacks.caller(stack);
  return stack;
}

}  // namespace

ActivityPass::ActivityPass(CodeMap& code, StackTable& stacks, ActivitySink& sink, Warnings& warnings)
    : stacks_(stacks), sink_(sink), namer_(code, stacks, warnings), traits_(stacks) {
  namer_.expect_no_rundown();
}

bool ActivityPass::wants(const nettrace::EventType& type) const {
  const RequestEvent event = request_event_of(type);
  const EventKind kind = kind_of(type);
  return event == RequestEvent::thread_sample || event == RequestEvent::cpu_sample ||
         event == RequestEvent::contention_start || event == RequestEvent::contention_stop ||
         kind == EventKind::method_load || kind == EventKind::method_unload ||
         kind == EventKind::method_rundown;
}

void ActivityPass::on_event(const nettrace::Event& event) {
  now_ = std::max(now_, header_.since_start(event.ticks));
  switch (request_events_(*event.type)) {
    case RequestEvent::contention_start: threads_[event.thread].is_contending = true; break;
    case RequestEvent::contention_stop: threads_[event.thread].is_contending = false; break;
    case RequestEvent::thread_sample:
      if (event.stack.empty()) break;
      on_sample(event.thread, namer_.name(namer_.look_up(event.stack, now_)),
                PayloadCursor(event, header_.pointer_size).u32() == kInNativeCode);
      break;
    case RequestEvent::cpu_sample:
      on_cpu_sample(event.thread, namer_.name_managed_frames(event.stack, now_),
                    std::clamp(ByteCursor(event.payload).fixed<Nanos>(), kMicrosecond, kLongestPeriod));
      break;
    default: namer_.follow(code_events_(*event.type), event, now_);
  }
}

Nanos ActivityPass::longest_gap() const {
  return std::max(kLongestPeriod, 3 * header_.sample_period);
}

// The runtime's sampler sees waiting threads too, so while it is on, the kernel's samples are passed over.
void ActivityPass::on_cpu_sample(ThreadId id, StackId stack, Nanos period) {
  if (stack == StackId::none || (sampled_at_ && now_ - *sampled_at_ <= longest_gap())) return;
  const Nanos last = std::max(cpu_sampled_at_.value_or(now_ - period), sampled_at_.value_or(-kForever));
  sampled_time_ += now_ - last <= kSecond ? now_ - last : period;
  cpu_sampled_at_ = now_;
  Activity& current = threads_[id].current;
  report(current);
  current = {.actor = as_actor(id),
             .start = std::max(now_ - period, current.end),
             .end = now_,
             .kind = Kind::running,
             .stack = stack};
  sink_.on_sample({as_actor(id), now_, current.duration(), stack, true});
}

// The sampler sleeps for a millisecond between rounds, and on a busy host for longer. So a sample stands for
// the time since its thread's previous sample.
void ActivityPass::on_sample(ThreadId id, StackId stack, bool in_native_code) {
  ++samples_;
  samples_with_gaps_ += traits_.of(stack).has_gap ? 1 : 0;
  sampled_time_ +=
      sampled_at_ && now_ - *sampled_at_ <= longest_gap() ? now_ - *sampled_at_ : header_.sample_period;
  sampled_at_ = now_;

  Thread& thread = threads_[id];
  Activity& current = thread.current;
  Kind kind = Kind::running;
  if (in_native_code) kind = thread.is_contending ? Kind::lock : kind_in_native_code(stack);
  running_ += kind == Kind::running ? 1 : 0;
  running_in_native_code_ += kind == Kind::running && in_native_code ? 1 : 0;
  stack = without_stops(stack, in_native_code, stacks_);
  const bool follows = current.duration() > 0 && now_ - current.end <= longest_gap();
  const Nanos from = follows ? current.end : std::max(now_ - header_.sample_period, current.end);
  if (kind == Kind::running) sink_.on_sample({as_actor(id), now_, now_ - from, stack, true});
  if (!follows || current.kind != kind || current.stack != stack) {
    report(current);
    current = {.actor = as_actor(id),
               .start = from,
               .end = now_,
               .kind = kind,
               .stack = stack,
               .wait_on = traits_.of(stack).signs.wait_on(kind)};
  }
  current.end = now_;
}

Kind ActivityPass::kind_in_native_code(StackId stack) {
  const auto [known, is_new] = native_kinds_.try_emplace(stack, traits_.of(stack).in_native_code);
  if (!is_new || (known->second != Kind::running && known->second != Kind::syscall)) return known->second;
  StackId named = stack;
  while (stacks_.name(named) == kUnnamedFunction) named = stacks_.caller(named);
  const auto is_in_name = [&](std::string_view word) { return contains(stacks_.name(named), word); };
  const bool is_frameworks = stacks_.owner(named) < Owner::dependency;
  if (named == StackId::none || (is_frameworks && std::ranges::any_of(kIdleWords, is_in_name)))
    known->second = Kind::other;
  return known->second;
}

void ActivityPass::report(const Activity& activity) {
  if (activity.duration() > 0 && sink_.wants(activity.kind)) sink_.on_activity(activity);
}

void ActivityPass::finish() {
  std::vector<Activity> last;
  for (const auto& entry : threads_) last.push_back(entry.second.current);
  std::ranges::sort(last, {}, &Activity::actor);
  for (const Activity& activity : last) report(activity);
}

double ActivityPass::native_share() const {
  return static_cast<double>(running_in_native_code_) /
         static_cast<double>(std::max<std::uint64_t>(running_, 1));
}

double ActivityPass::unnamed_share() const {
  return static_cast<double>(samples_with_gaps_) / static_cast<double>(std::max<std::uint64_t>(samples_, 1));
}

}  // namespace longpole::dotnet
