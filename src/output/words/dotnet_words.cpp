#include "output/words/dotnet_words.h"

#include <fmt/format.h>

#include <algorithm>
#include <array>

#include "base/text.h"
#include "model/sync_object.h"

namespace longpole {
namespace {

bool blocks_on_task(const Link& link, const StackTable& stacks) {
  return sync_object_of(link.stack, stacks) == SyncObject::task;
}

std::string_view subject_after(const Link& waiter, const StackTable& stacks) {
  return waiter.kind == Kind::lock && !blocks_on_task(waiter, stacks) ? "the holder" : "that task";
}

std::string_view dotnet_action_of(const Link& link, const StackTable& stacks) {
  if (link.kind == Kind::lock && blocks_on_task(link, stacks)) return "blocks its thread on a task";
  constexpr std::array kActions{"computes",
                                "is queued for a pool thread",
                                "is in a system call",
                                "waits for the network",
                                "waits for a timer",
                                "waits for a lock or a semaphore",
                                "awaits a task",
                                "is paused with all others",
                                "is made to help the garbage collector",
                                "waits for something not recorded"};
  return kActions.at(index_of(link.kind));
}

}  // namespace

std::string dotnet_link_in_words(Chain chain, std::size_t index, const StackTable& stacks) {
  return fmt::format("{} {}", index == 0 ? "the request" : subject_after(chain[index - 1], stacks),
                     dotnet_action_of(chain[index], stacks));
}

std::string_view dotnet_hog_in_words(const Link& link) {
  return link.kind == Kind::running ? "meanwhile the pool's threads are busy"
                                    : "meanwhile the pool's threads are blocked";
}

std::string tracing_in_words(const TracingReport& tracing) {
  if (!tracing.cost) return {};
  const TracingCost& cost = *tracing.cost;
  Nanos traced = 0;
  for (const TracedWindow& window : tracing.windows)
    traced += std::min(window.end - window.start, kForever - traced);
  const std::string when =
      cost.is_unbroken ? "throughout"
                       : fmt::format("for {} in {}, and only those requests count", format_duration(traced),
                                     counted(tracing.windows.size(), "window"));
  return fmt::format(
      "Request, task, pool, lock and GC events{} and stack samples were on {}.\n"
      "Estimated cost to the service: {:.0f}% of its throughput, {:.0f}% of a core, and {:.0f}% of the time "
      "in pauses for samples.{}",
      cost.is_split ? " (most without stacks)" : "", when, 100 * cost.throughput_lost, 100 * cost.cores,
      100 * cost.paused_share,
      cost.is_unbroken && cost.throughput_lost == 0
          ? ""
          : "\nTracing slows a busy service, so these requests took longer than its usual ones.");
}

}  // namespace longpole
