#include "runtimes/dotnet/wire/marks.h"

#include <algorithm>

#include "base/id.h"
#include "base/utf16.h"
#include "runtimes/dotnet/wire/runtime_events.h"

namespace longpole::dotnet {
namespace {

constexpr double kMaxCores = 1e4;

template <class Row>
void write_counted(ByteWriter& out, const std::vector<Row>& rows) {
  out.fixed<std::uint32_t>(static_cast<std::uint32_t>(rows.size()));
  for (const Row& row : rows) out.fixed<Row>(row);
}

template <class Row>
std::vector<Row> read_counted(ByteCursor& cursor) {
  std::vector<Row> rows;
  for (auto count = cursor.fixed<std::uint32_t>(); count > 0 && cursor.ok(); --count)
    rows.push_back(cursor.fixed<Row>());
  return rows;
}

}  // namespace

nettrace::EventType mark_type(MarkKind kind) {
  using enum nettrace::FieldKind;
  const auto type = [kind](std::string name, std::vector<nettrace::Field> fields = {}) {
    return nettrace::EventType{.provider = std::string(kOwnProvider),
                               .id = static_cast<std::uint32_t>(kind),
                               .name = std::move(name),
                               .level = kInformational,
                               .fields = std::move(fields)};
  };
  switch (kind) {
    case MarkKind::window: return type("TracedWindow", {{"From", int64}, {"Until", int64}});
    case MarkKind::gap: return type("EventsLost", {{"From", int64}, {"Until", int64}});
    case MarkKind::cost:
      return type("TracingCost", {{"DurationNs", int64},
                                  {"ThroughputLost", float64},
                                  {"Cores", float64},
                                  {"PausedShare", float64},
                                  {"IsSplit", uint8},
                                  {"IsUnbroken", uint8}});
    case MarkKind::on_demand: return type("SampledOnDemand");
    case MarkKind::socket_thread: return type("SocketThread");
    case MarkKind::cpu_sample: return type("CpuSample", {{"PeriodNs", int64}});
    case MarkKind::method_lines:
      return type("MethodLines",
                  {{"MethodStartAddress", uint64}, {"MethodSize", uint32}, {"File", utf16_string}});
    case MarkKind::burst_begin: return type("SamplingBegin");
    case MarkKind::burst_end: return type("SamplingEnd", {{"DurationNs", int64}, {"IsRegular", uint8}});
    case MarkKind::heap_graph: return type("HeapGraph");
    case MarkKind::stall_begin: return type("OwnStallBegin");
    case MarkKind::stall_end: break;
  }
  return type("OwnStallEnd");
}

ByteWriter interval_payload(nettrace::Ticks from, nettrace::Ticks until) {
  return ByteWriter().fixed<nettrace::Ticks>(from).fixed<nettrace::Ticks>(until);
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

// The call is the instruction before its return address.
std::uint32_t MethodLines::line_of_call(nettrace::Address return_address) const {
  const auto after =
      std::ranges::partition_point(rows, [&](Row row) { return row.offset < return_address - start; });
  return after == rows.begin() ? 0 : after[-1].line;
}

ByteWriter method_lines_payload(const MethodLines& lines) {
  ByteWriter payload;
  write_utf16(payload.fixed<nettrace::Address>(lines.start).fixed<std::uint32_t>(lines.size), lines.file);
  write_counted(payload, lines.await_lines);
  write_counted(payload, lines.rows);
  return payload;
}

std::optional<MethodLines> parse_method_lines(Bytes payload) {
  ByteCursor cursor(payload);
  MethodLines lines{cursor.fixed<nettrace::Address>(), cursor.fixed<std::uint32_t>(), read_utf16(cursor),
                    read_counted<std::uint32_t>(cursor), read_counted<MethodLines::Row>(cursor)};
  if (!cursor.ok() || !std::ranges::is_sorted(lines.rows, {}, &MethodLines::Row::offset)) return std::nullopt;
  return lines;
}

}  // namespace longpole::dotnet
