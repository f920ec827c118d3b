#include "output/words/dotnet_words.h"

#include <fmt/format.h>

#include <algorithm>
#include <array>

#include "base/text.h"

namespace longpole {
namespace {

std::string_view dotnet_action_of(const Link& link) {
  if (link.wait_on != WaitOn::unknown) return traits_of(link.wait_on).verb;
  if (link.kind == Kind::runnable) return "is queued for a pool thread";
  if (link.kind == Kind::lock) return "waits for a lock or a semaphore";
  return link.kind == Kind::channel ? "awaits a task" : traits_of(link.kind).verb;
}

}  // namespace

std::string dotnet_link_in_words(Chain chain, std::size_t index) {
  const char* waker = index > 0 && chain[index - 1].waits_for_holder() ? "the holder" : "that task";
  return fmt::format("{} {}", index == 0 ? "the request" : waker, dotnet_action_of(chain[index]));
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
