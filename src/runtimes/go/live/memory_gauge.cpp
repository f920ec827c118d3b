#include "runtimes/go/live/memory_gauge.h"

#include <algorithm>

#include "host/counter_file.h"
#include "runtimes/go/live/answers.h"
#include "runtimes/go/live/trace_stream.h"
#include "runtimes/go/memory/creator_finder.h"
#include "runtimes/go/memory/goroutine_dump.h"
#include "runtimes/go/memory/heap_profiles.h"
#include "runtimes/go/trace_input.h"
#include "runtimes/go/wire/header.h"

namespace longpole::go {
namespace {

constexpr Nanos kGaugeTimeout = 5 * kSecond;
constexpr Nanos kLeakCheckTimeout = 60 * kSecond;
constexpr std::size_t kTotalsTail = std::size_t{32} * 1024;
constexpr std::uint64_t kGoroutinesWorthATrace = 30;

// False if the service did not give it.
template <class Ask>
bool if_served(Ask ask) {
  try {
    ask();
    return true;
  } catch (const Error&) {
    return false;
  } catch (const HttpCancelled&) {
    return false;
  }
}

std::string tail_of_heap_text(const PprofEndpoint& endpoint, const StopFlag& stop) {
  const auto page = open_page(endpoint, "heap", "debug=1", kGaugeTimeout, stop);
  std::string tail;
  for (Bytes chunk = page->next(); !chunk.empty(); chunk = page->next())
    tail.erase(0, tail.size() - std::min(tail.size(), kTotalsTail)).append(as_text(chunk));
  return tail;
}

}  // namespace

MemoryGauge memory_gauge_at(const PprofEndpoint& endpoint, const std::optional<Process>& process) {
  const auto variable = [&](std::string_view name) {
    return process ? process->environment(name).value_or("") : "";
  };
  const std::uint64_t limit = parse_memory_limit(variable("GOMEMLIMIT"));
  const auto percent = static_cast<std::uint64_t>(std::max<std::int64_t>(number_at(variable("GOGC"), 0), 0));
  const auto read = [endpoint, limit, percent](ProcessReading& reading, std::vector<GoroutineDump>& dumps,
                                               const StopFlag& stop) {
    const bool has_dump = if_served([&] {
      auto dump = read_goroutine_dump(fetch_pprof(endpoint, "goroutine", "", kGaugeTimeout, stop).profile);
      if (!dump) return;
      dump->time = wall_now();
      keep_largest_groups(dumps.emplace_back(std::move(*dump)));
    });
    // A service that let one request time out is not kept waiting for with another.
    if (!has_dump && static_cast<Nanos>(wall_now()) - static_cast<Nanos>(reading.time) >= kGaugeTimeout)
      return;
    if_served([&] { read_runtime_totals(tail_of_heap_text(endpoint, stop), reading); });
    reading.heap_limit = limit;
    reading.heap_percent = percent;
  };
  return {read, 2 * kSecond, 30 * kSecond, 300 * kSecond};
}

void add_goroutine_creators(ProcessEvidence& evidence, const PprofEndpoint& endpoint, const StopFlag& stop) {
  if (evidence.dumps.empty() ||
      evidence.dumps.back().total < evidence.dumps.front().total + kGoroutinesWorthATrace)
    return;
  if_served([&] {
    Warnings unheeded;  // Without the trace, the creators are only left out.
    const TraceRequest request{.duration = kSecond, .is_legacy = go_trace::is_legacy};
    Input input(
        Input::Stream{endpoint.base.authority(),
                      {},
                      [&] { return std::make_unique<TraceStream>(endpoint, request, stop, unheeded); }},
        {stop, unheeded});
    if (type_of_answer(endpoint, input.start()).format != Format::trace) return;
    Sequencer sequencer(find_creators(evidence.dumps.back(), unheeded));
    feed_trace(input, sequencer);
  });
}

void add_leaked_goroutines(ProcessEvidence& evidence, const PprofEndpoint& endpoint, const StopFlag& stop) {
  if (evidence.dumps.empty()) return;
  if_served([&] {
    if (const auto leaked =
            read_goroutine_dump(fetch_pprof(endpoint, "goroutineleak", "", kLeakCheckTimeout, stop).profile))
      mark_leaked(evidence.dumps.back(), *leaked);
  });
}

}  // namespace longpole::go
