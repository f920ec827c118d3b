#include "runtimes/go/memory/heap_profiles.h"

#include <charconv>

namespace longpole::go {
namespace {

std::optional<std::uint64_t> number_after(std::string_view text, std::string_view lead) {
  const std::size_t at = text.rfind(lead);
  if (at == std::string_view::npos) return std::nullopt;
  std::uint64_t number = 0;
  const bool is_number =
      std::from_chars(text.begin() + at + lead.size(), text.end(), number).ec == std::errc{};
  return is_number ? std::optional(number) : std::nullopt;
}

}  // namespace

void drop_profiler_sites(HeapProfile& profile, const StackTable& stacks) {
  std::erase_if(profile.sites, [&](const auto& site) {
    for (StackId at = site.first.first; at != StackId::none; at = stacks.caller(at)) {
      if (stacks.name(at).starts_with("runtime/pprof.writeHeap")) return true;
    }
    return false;
  });
}

std::optional<CollectorTotals> parse_collector_totals(std::string_view text) {
  const auto collections = number_after(text, "\n# NumGC = ");
  const auto heap_bytes = number_after(text, "\n# HeapAlloc = ");
  if (!collections || !heap_bytes) return std::nullopt;
  return CollectorTotals{*collections, *heap_bytes};
}

}  // namespace longpole::go
