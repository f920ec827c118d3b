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
  if (start.is_background) background_ = {start.number, open_->culprit};
}

void GcPauses::on_end(std::uint32_t number) {
  if (background_ && background_->number == number) background_.reset();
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
  if (reason != kSuspendForGcPreparation) return;
  // The collector also stops the world in this way to change its number of heaps.
  open_->culprit = background_ ? background_->trigger : StackId::none;
  open_->reason = stacks_.intern_text(background_ ? "background gen 2" : "the collector's own upkeep");
}

void GcPauses::on_restart(ThreadId thread, Nanos time) {
  if (other_suspenders_.erase(thread) > 0 || !open_) return;
  open_->end = time;
  all_.add(*open_);
  open_.reset();
}

void GcPauses::abandon() {
  open_.reset();
  trigger_ = StackId::none;
  background_.reset();
  other_suspenders_.clear();
}

}  // namespace longpole::dotnet
