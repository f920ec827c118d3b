#include "runtimes/dotnet/wire/request_events.h"

#include <array>
#include <utility>

#include "runtimes/dotnet/wire/runtime_events.h"

namespace longpole::dotnet {
namespace {

using nettrace::FieldKind;

constexpr std::uint32_t kWindowMark = 2;
constexpr std::uint32_t kGapMark = 3;
constexpr std::uint32_t kCostMark = 4;
constexpr double kMaxCores = 1e4;

struct ListedRequestEvent {
  std::string_view provider;
  std::uint32_t id = 0;
  RequestEvent event = RequestEvent::other;
};

constexpr auto kRequestEvents = std::to_array<ListedRequestEvent>({
    {kHostingProvider, 3, RequestEvent::request_start},
    {kHostingProvider, 4, RequestEvent::request_stop},
    {kTaskProvider, 9, RequestEvent::task_completed},
    {kTaskProvider, 10, RequestEvent::wait_begin},
    {kTaskProvider, 11, RequestEvent::wait_end},
    {kTaskProvider, 13, RequestEvent::continuation_end},
    {kPoolProvider, 30, RequestEvent::enqueue},
    {kPoolProvider, 31, RequestEvent::dequeue},
    {kPoolProvider, 150, RequestEvent::timer_set},
    {kPoolProvider, 151, RequestEvent::timer_fired},
    {kRuntimeProvider, 81, RequestEvent::contention_start},
    {kRuntimeProvider, 91, RequestEvent::contention_stop},
    {kRuntimeProvider, 35, RequestEvent::gc_triggered},
    {kRuntimeProvider, 1, RequestEvent::gc_start},
    {kRuntimeProvider, 9, RequestEvent::suspend_begin},
    {kRuntimeProvider, 7, RequestEvent::restart_begin},
    {kSampleProvider, 0, RequestEvent::thread_sample},
    {kOwnProvider, kWindowMark, RequestEvent::window_mark},
    {kOwnProvider, kGapMark, RequestEvent::gap_mark},
    {kOwnProvider, kCostMark, RequestEvent::cost_mark},
});

nettrace::EventType mark_type(std::uint32_t id, std::string name, std::vector<nettrace::Field> fields) {
  return {.provider = std::string(kOwnProvider),
          .id = id,
          .name = std::move(name),
          .level = kInformational,
          .fields = std::move(fields)};
}

}  // namespace

RequestEvent request_event_of(const nettrace::EventType& type) {
  // This provider's event ids change from run to run, so it is matched by name.
  if (type.provider == kDiagnosticProvider && type.name == "Event") return RequestEvent::diagnostic;
  for (const ListedRequestEvent& known : kRequestEvents) {
    if (known.id == type.id && known.provider == type.provider) return known.event;
  }
  return RequestEvent::other;
}

std::uint64_t activity_of(const nettrace::Event& event) {
  ByteCursor halves(event.activity);
  const auto low = halves.fixed<std::uint64_t>();
  const auto high = halves.fixed<std::uint64_t>();
  return (low | high) == 0 ? 0 : scramble(scramble(low) ^ high) | 1;
}

nettrace::EventType window_mark_type() {
  return mark_type(kWindowMark, "TracedWindow", {{"From", FieldKind::int64}, {"Until", FieldKind::int64}});
}

nettrace::EventType gap_mark_type() {
  return mark_type(kGapMark, "EventsLost", {{"From", FieldKind::int64}, {"Until", FieldKind::int64}});
}

nettrace::EventType cost_mark_type() {
  return mark_type(kCostMark, "TracingCost",
                   {{"DurationNs", FieldKind::int64},
                    {"ThroughputLost", FieldKind::float64},
                    {"Cores", FieldKind::float64},
                    {"PausedShare", FieldKind::float64},
                    {"IsSplit", FieldKind::uint8},
                    {"IsUnbroken", FieldKind::uint8}});
}

ByteWriter cost_mark_payload(const TracingCost& cost) {
  ByteWriter payload;
  payload.fixed<Nanos>(cost.duration).fixed<double>(cost.throughput_lost).fixed<double>(cost.cores);
  payload.fixed<double>(cost.paused_share).fixed<bool>(cost.is_split).fixed<bool>(cost.is_unbroken);
  return payload;
}

std::optional<TracingCost> parse_cost_mark(Bytes payload) {
  ByteCursor cursor(payload);
  const TracingCost cost{cursor.fixed<Nanos>(),  cursor.fixed<double>(), cursor.fixed<double>(),
                         cursor.fixed<double>(), cursor.byte() != 0,     cursor.byte() != 0};
  const auto is_within = [](double value, double most) { return value >= 0 && value <= most; };
  const bool is_sane = cost.duration > 0 && is_within(cost.throughput_lost, 1) &&
                       is_within(cost.cores, kMaxCores) && is_within(cost.paused_share, 1);
  return cursor.ok() && is_sane ? std::optional(cost) : std::nullopt;
}

}  // namespace longpole::dotnet
