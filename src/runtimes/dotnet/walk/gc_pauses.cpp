#include "runtimes/dotnet/walk/gc_pauses.h"

#include <fmt/format.h>

#include <algorithm>
#include <utility>

#include "runtimes/dotnet/wire/runtime_events.h"

namespace longpole::dotnet {
namespace {

constexpr std::size_t kMaxSuspenders = 1000;

std::string describe(const GcStart& start) {
  std::string reason(name_of(start.reason));
  std::ranges::replace(reason, '_', ' ');
  return fmt::format("{}gen {}, {}", start.is_background ? "background " : "",
                     std::min(start.generation, kOldestGeneration), reason);
}

}  // namespace

void GcPauses::on_start(const GcStart& start) {
  if (!open_ || std::exchange(has_started_, true)) return;
  open_->culprit = std::exchange(trigger_, {});
  open_->reason = stacks_.intern_text(describe(start));
  if (start.is_background) background_trigger_ = open_->culprit;
}

void GcPauses::on_suspend(ThreadId thread, std::uint32_t reason, Nanos time) {
  if (other_suspenders_.size() >= kMaxSuspenders) other_suspenders_.clear();
  if (reason != kSuspendForGc && reason != kSuspendForGcPreparation) {
    other_suspenders_.insert(thread);
    return;
  }
  other_suspenders_.erase(thread);
  // The next suspension can be logged before the previous collection's restart.
  if (open_) {
    const ThreadId late = suspender_;
    on_restart(thread, time);
    if (late != thread) other_suspenders_.insert(late);
  }
  suspender_ = thread;
  open_ = {time, time};
  has_started_ = false;
  if (reason == kSuspendForGcPreparation)
    open_ = {time, time, Kind::gc_pause, background_trigger_, stacks_.intern_text("background gen 2")};
}

void GcPauses::on_restart(ThreadId thread, Nanos time) {
  if (other_suspenders_.erase(thread) > 0 || !open_) return;
  open_->end = time;
  all_.add(*open_);
  open_.reset();
}

void GcPauses::abandon() {
  open_.reset();
  trigger_ = background_trigger_ = StackId::none;
  other_suspenders_.clear();
}

}  // namespace longpole::dotnet
