#include "runtimes/go/memory/heap_profiles.h"

#include <algorithm>
#include <array>
#include <charconv>

namespace longpole::go {
namespace {

template <class Number = std::uint64_t>
Number total_named(std::string_view text, const std::string& name) {
  const std::string lead = "\n# " + name + " = ";
  const std::size_t at = text.rfind(lead);
  Number number = 0;
  if (at != std::string_view::npos) std::from_chars(text.begin() + at + lead.size(), text.end(), number);
  return std::min<Number>(number, std::uint64_t{1} << 56);
}

}  // namespace

void drop_profiler_sites(HeapProfile& profile, const StackTable& stacks) {
  std::erase_if(profile.sites, [&](const auto& site) {
    for (StackId at = site.first.first; at != StackId::none; at = stacks.caller(at)) {
      if (stacks.name(at).starts_with("runtime/pprof.writeHeap") ||
          stacks.name(at).starts_with("runtime/pprof.writeGoroutine"))
        return true;
    }
    return false;
  });
}

void read_runtime_totals(std::string_view text, ProcessReading& reading) {
  const auto total = [text](const std::string& name) { return total_named(text, name); };
  const std::uint64_t heap = total("HeapSys");
  if (heap == 0 || total("HeapReleased") > heap || total("Sys") < heap + total("Stack")) return;
  reading.heap = heap - total("HeapReleased");
  reading.objects = total("HeapAlloc");
  reading.stacks = total("Stack");
  reading.overhead = total("Sys") - heap - reading.stacks;
  reading.collections = total("NumGC");
  reading.forced_collections = total("NumForcedGC");
  reading.allocated = total("TotalAlloc");
  const double share = total_named<double>(text, "GCCPUFraction");
  reading.collector_ppm = share > 0 && share <= 1 ? static_cast<std::uint64_t>(1e6 * share) : 0;
  reading.peak_rss = std::max(reading.peak_rss, total("MaxRSS"));
}

std::uint64_t parse_memory_limit(std::string_view text) {
  constexpr std::array<std::string_view, 5> kUnits{"B", "KiB", "MiB", "GiB", "TiB"};
  std::uint64_t number = 0;
  const std::string_view unit(std::from_chars(text.begin(), text.end(), number).ptr, text.end());
  const auto* known = std::ranges::find(kUnits, unit.empty() ? "B" : unit);
  return known == kUnits.end() ? 0 : number << (10 * (known - kUnits.begin()));
}

}  // namespace longpole::go
