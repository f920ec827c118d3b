#include "output/words/tracing_words.h"

#include <fmt/format.h>

#include <algorithm>

#include "base/text.h"

namespace longpole {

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
      "Request, await, pool, lock and GC events{} were on {}.\n"
      "Cost to the service: about {:.0f}% of a core, {:.0f}% of its throughput, and {:.0f}% of the time in "
      "pauses for samples.{}",
      cost.is_split ? " (most without stacks)" : "", when, 100 * cost.cores, 100 * cost.throughput_lost,
      100 * cost.paused_share,
      cost.throughput_lost == 0
          ? ""
          : "\nTracing slows a busy service, so these requests took longer than its usual ones.");
}

}  // namespace longpole
