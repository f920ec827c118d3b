#include "runtimes/dotnet/live/sessions/memory_sessions.h"

#include "runtimes/dotnet/wire/runtime_events.h"

namespace longpole::dotnet {
namespace {

// These are limits: the runtime takes memory only for the events that it has not yet sent.
constexpr std::uint32_t kQuietMegabytes = 16;
constexpr std::uint32_t kBusyMegabytes = 64;
constexpr std::uint32_t kRundownMegabytes = 512;  // All of a rundown must fit at once.

EventProvider runtime_provider(std::uint64_t keywords, std::uint32_t level) {
  return {std::string(kRuntimeProvider), keywords, level};
}

// .NET 10 samples at random. A regular pattern of allocation can bias the older
// allocation ticks, but not that.
EventProvider sampling_provider(std::string_view runtime_version) {
  return major_version(runtime_version) >= 10 ? runtime_provider(kAllocationSamplingKeyword, kInformational)
                                              : runtime_provider(kGcKeyword, kVerbose);
}

}  // namespace

SessionRequest code_session() {
  return {{runtime_provider(kJitKeyword | kNativeOffsetsKeyword, kVerbose)}, kQuietMegabytes};
}

SessionRequest collections_session(std::string_view runtime_version, MemoryQuery query) {
  if (!query.leaks && query.allocations != Allocations::on) {
    return {{runtime_provider(kGcKeyword | kLoaderKeyword, kInformational)}, kQuietMegabytes};
  }
  EventProvider provider = sampling_provider(runtime_version);
  provider.keywords |= kGcKeyword | kLoaderKeyword | (query.leaks ? kSurvivalKeyword : 0);
  return {{provider}, kBusyMegabytes};
}

SessionRequest samples_session(std::string_view runtime_version) {
  return {{sampling_provider(runtime_version)}, kQuietMegabytes};
}

SessionRequest reset_session() {
  constexpr std::uint32_t kCritical = 1;
  return {{runtime_provider(0, kCritical)}, 1};
}

SessionRequest thread_starts_session() {
  return {{runtime_provider(kThreadingKeyword, kInformational)}, kQuietMegabytes};
}

SessionRequest heap_graph_session(std::uint64_t buffer_bytes, Nanos longest_pause) {
  return {.providers = {runtime_provider(kGcKeyword | kHeapGraphKeywords, kVerbose)},
          .buffer_megabytes = static_cast<std::uint32_t>((buffer_bytes >> 20) + 1),
          .time_to_start = longest_pause};
}

SessionRequest forget_types_session() {
  constexpr std::uint64_t kTypeKeyword = 0x80000;
  return {{runtime_provider(kTypeKeyword, kInformational)}, 1};
}

SessionRequest rundown_session() {
  return {{{"Longpole-Rundown", 0, kInformational}}, kRundownMegabytes, true};
}

}  // namespace longpole::dotnet
