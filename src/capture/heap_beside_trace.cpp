#include "capture/heap_beside_trace.h"

#include <algorithm>
#include <memory>
#include <utility>

#include "capture/go_heap_capture.h"

namespace longpole {

HeapBesideTrace::HeapBesideTrace(const GoEndpoint& endpoint, const std::vector<std::string>& app_prefixes,
                                 const StopFlag& stop)
    : stop_(&stop), findings_(std::async(std::launch::async, [this, endpoint, app_prefixes] {
        const MemoryQuery query{
            .leaks = true,
            .max_wait = std::min(endpoint.duration.value_or(kDefaultDuration), kDefaultDuration),
            .is_beside_trace = true};
        const auto stacks = std::make_shared<StackTable>(app_prefixes);
        Warnings warnings;
        auto [report, origin] = profile_go_heap(endpoint, "", query, *stacks, {stop_, warnings});
        return MemoryFindings{stacks, std::move(report), std::move(origin), warnings};
      })) {}

std::optional<MemoryFindings> HeapBesideTrace::finish(Warnings& warnings) {
  try {
    return findings_.get();
  } catch (const Error& error) {
    warnings.add(Warning::heap_profile_unavailable, error.what());
    return std::nullopt;
  }
}

}  // namespace longpole
