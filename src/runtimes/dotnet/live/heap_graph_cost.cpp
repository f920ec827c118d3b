#include "runtimes/dotnet/live/heap_graph_cost.h"

#include <fcntl.h>
#include <fmt/format.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <optional>

#include "base/error.h"
#include "base/file_descriptor.h"
#include "base/hash.h"
#include "base/size.h"
#include "base/text.h"
#include "runtimes/dotnet/live/heap_layout.h"

namespace longpole::dotnet {
namespace {

// The pause errs on the long side, since a busy machine takes several times as long as an idle one.
constexpr double kPauseOfAnyGraph = 100.0 * kMillisecond;
constexpr double kPausePerObject = 350;
constexpr double kPausePerReference = 50;
constexpr double kBytesOfAnyGraph = 4e6;
constexpr double kBytesPerObject = 32;
constexpr double kBytesPerReference = 12;
// The estimate may be low, and the service goes on allocating.
constexpr std::uint64_t kHeadroomPerByte = 2;

// What is assumed of a heap that cannot be read, and the most that any heap can have.
constexpr double kUsualObjectSize = 48;
constexpr double kSmallestObjectSize = 24;
constexpr std::uint64_t kPagesLookedAt = 512;

struct Density {
  double objects = 0;  // Both are per byte.
  double references = 0;
};

// Each object starts with the address of its type, which lies outside the heap. So a look at some pages tells
// a few large arrays from millions of small objects. Only the two counts are kept.
std::optional<Density> density_of(const Process& process, const std::vector<Mapping>& heap,
                                  std::uint64_t heap_bytes) {
  const FileDescriptor memory(::open(process.path("mem").c_str(), O_RDONLY | O_CLOEXEC));
  const std::vector<Mapping> all = parse_mappings(process.read("maps"));
  std::array<std::uint64_t, 512> words{};
  Density density;
  auto region = heap.begin();
  std::uint64_t passed = 0;
  for (std::uint64_t page = 0; page < kPagesLookedAt; ++page) {
    const std::uint64_t stride = heap_bytes / kPagesLookedAt;
    const std::uint64_t offset =
        (page * stride + scramble(page) % std::max<std::uint64_t>(stride, 1)) / sizeof words * sizeof words;
    for (; offset >= passed + region->size(); ++region) passed += region->size();
    if (::pread(memory.get(), words.data(), sizeof words,
                static_cast<off_t>(region->start + offset - passed)) <= 0)
      return std::nullopt;
    for (const std::uint64_t word : words) {
      const auto mapping = std::ranges::upper_bound(all, word, {}, &Mapping::end);
      if (word % sizeof word != 0 || mapping == all.end() || word < mapping->start) continue;
      (word >= heap.front().start && word < heap.back().end ? density.references : density.objects) +=
          1.0 / kPagesLookedAt / sizeof words;
    }
  }
  return density;
}

}  // namespace

std::string HeapGraphCost::in_words() const {
  return fmt::format(
      "Taking a heap graph of about {}. That pauses the service for about {}, and takes {} of its memory for "
      "a moment.",
      counted(objects, "object"), format_duration(pause), format_bytes(bytes));
}

void HeapGraphCost::check(const std::string& who, Nanos max_pause, std::uint64_t headroom) const {
  if (pause > max_pause) {
    throw Error(
        fmt::format("a heap graph would pause {} for about {}, which is more than the --max-pause of {}", who,
                    format_duration(pause), format_duration(max_pause)),
        fmt::format(
            "Take it out of the load balancer and give --max-pause {}s, or use --leaks, which samples.",
            2 * pause / kSecond + 1));
  }
  if (kHeadroomPerByte * bytes > headroom) {
    throw Error(
        fmt::format("a heap graph would take about {} in {}, which has only {} left before its memory limit",
                    format_bytes(bytes), who, format_bytes(headroom)),
        "Raise the limit, take the graph earlier in the service's life, or use --leaks, which samples.");
  }
}

HeapGraphCost heap_graph_cost(double objects, double references) {
  constexpr std::uint64_t kRoundedTo = 10'000;
  return {(static_cast<std::uint64_t>(objects) / kRoundedTo + 1) * kRoundedTo,
          static_cast<Nanos>(kPauseOfAnyGraph + kPausePerObject * objects + kPausePerReference * references),
          static_cast<std::uint64_t>(kBytesOfAnyGraph + kBytesPerObject * objects +
                                     kBytesPerReference * references)};
}

HeapGraphCost estimate_heap_graph_cost(const Process& process, std::uint64_t live_bytes) {
  const std::vector<Mapping> heap = heap_mappings_in(parse_mappings(process.read("maps")));
  std::uint64_t committed = 0;
  for (const Mapping& region : heap) committed += region.size();
  const auto bytes = static_cast<double>(live_bytes > 0  ? live_bytes
                                         : committed > 0 ? committed
                                                         : process.resident_bytes());
  if (bytes == 0) {
    throw Error(
        "the size of the heap is unknown, so the pause of a heap graph is too: no collection ran, and the "
        "process cannot be seen",
        "Give a longer --duration, or run longpole in the service's PID namespace.");
  }
  const std::optional<Density> density = heap.empty() ? std::nullopt : density_of(process, heap, committed);
  if (!density) return heap_graph_cost(bytes / kUsualObjectSize, 2 * bytes / kUsualObjectSize);
  // The pages hold dead objects too, which the graph will not have.
  const double objects = density->objects * static_cast<double>(committed);
  const double alive = std::min(1.0, bytes / kSmallestObjectSize / std::max(objects, 1.0));
  return heap_graph_cost(alive * objects, alive * density->references * static_cast<double>(committed));
}

}  // namespace longpole::dotnet
