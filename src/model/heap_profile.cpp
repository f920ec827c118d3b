#include "model/heap_profile.h"

#include <fmt/format.h>

#include "base/error.h"

namespace longpole {

std::optional<HeapProfile> heap_difference(const HeapProfile& earlier, const HeapProfile& later,
                                           Nanos window) {
  using Use = HeapProfile::Use;
  if (later.total(&Use::allocated_bytes) < earlier.total(&Use::allocated_bytes)) return std::nullopt;
  HeapProfile difference = later;
  difference.window = std::max<Nanos>(window, 1);
  difference.has_growth = true;
  for (auto& [site, use] : difference.sites) use.grown_bytes = use.in_use_bytes;
  for (const auto& [site, before] : earlier.sites) {
    Use& use = difference.sites[site];
    use.allocated_objects -= before.allocated_objects;
    use.allocated_bytes -= before.allocated_bytes;
    use.grown_bytes -= before.in_use_bytes;
    if (use.allocated_bytes < 0) return std::nullopt;
  }
  return difference;
}

HeapProfile heap_difference_in(const std::string& source, const HeapProfile& earlier,
                               const HeapProfile& later, Nanos window) {
  if (std::optional<HeapProfile> difference = heap_difference(earlier, later, window))
    return std::move(*difference);
  throw Error(fmt::format("the heap profiles of {} are not all from one run of one process", source),
              "It restarted, or the address leads to several. Name one instance, and try again.");
}

}  // namespace longpole
