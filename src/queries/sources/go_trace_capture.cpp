#include "queries/sources/go_trace_capture.h"

#include <fmt/format.h>

#include "base/error.h"
#include "queries/sources/legacy_go_capture.h"
#include "runtimes/go/wire/reader.h"

namespace longpole {
namespace {

constexpr std::uint64_t kGenerationWorthReadingAhead = std::uint64_t{4} << 20;
constexpr const char* kHowToGetATrace =
    "Let longpole fetch one: longpole latency HOST:6060 --save app.trace\n"
    "Or save one unchanged: curl -o app.trace 'http://HOST:6060/debug/pprof/trace?seconds=10'";

[[noreturn]] void explain_nothing_read(const Input& input, const go_trace::Reader& reader) {
  const Warnings& warnings = input.warnings();
  const std::string& damage = reader.first_damage();
  if (!reader.first_limit_passed().empty()) {
    throw Error(
        fmt::format("{} is past one of longpole's limits: {}", input.name(), reader.first_limit_passed()),
        "Trace a replica with less load, or open the file with `go tool trace`.");
  }
  if (reader.version() > go_trace::kNewestVersion) {
    throw Error(
        fmt::format("{} is in the Go 1.{} trace format, and could not be read as 1.{}, the newest that this "
                    "longpole knows{}",
                    input.name(), reader.version(), go_trace::kNewestVersion,
                    damage.empty() ? "" : " (" + damage + ")"),
        "Upgrade longpole.");
  }
  if (!damage.empty()) {
    throw Error(fmt::format("{} is a damaged Go trace: {}", input.name(), damage),
                std::string("If it passed through a text tool or a terminal, copy it again as binary.\n") +
                    kHowToGetATrace);
  }
  if (warnings.has(Warning::interrupted)) {
    throw Error("stopped before the trace's first generation was whole", "Let it run for a few seconds.");
  }
  if (warnings.has(Warning::fell_behind)) {
    throw Error(fmt::format("disconnected from {} before the first generation was whole", input.name()),
                "Run longpole closer to the service, on a link that can carry its trace.");
  }
  throw Error(
      fmt::format("the trace from {} is cut short before the end of its first generation", input.name()),
      input.is_live() ? "Check that the service is still running." : kHowToGetATrace);
}

void feed_all(Input& input, go_trace::Reader& reader) {
  for (Bytes chunk = input.next(); !chunk.empty(); chunk = input.next()) {
    reader.feed(chunk);
    input.note_clock(reader.clock());
    if (input.bytes_read() - reader.framed_bytes() > kGenerationWorthReadingAhead) input.read_ahead();
    if (input.is_live() && reader.lost_framing()) break;
  }
  reader.finish();
}

}  // namespace

TraceExtent read_go_trace(Input& input, go::TracePass& pass) {
  if (input.format() != Format::go_trace) input.refuse(kHowToGetATrace);
  if (input.is_legacy_go()) return read_legacy_go_trace(input, pass);
  Warnings& warnings = input.warnings();
  go_trace::Reader reader(pass, warnings, go_trace::Framer::kMaxGenerationBytes,
                          input.is_live() ? OnDamage::stop : OnDamage::skip);
  try {
    feed_all(input, reader);
  } catch (const std::exception&) {
    // Memory or TMPDIR may run out. That costs the answer, but a live capture cannot be taken again.
    if (input.is_live() && reader.generations() > 0) input.keep(reader.whole_bytes());
    throw;
  }
  if (reader.generations() == 0) explain_nothing_read(input, reader);
  input.keep(reader.whole_bytes());
  pass.finish();

  const bool is_explained = warnings.has(Warning::truncated) || warnings.has(Warning::interrupted) ||
                            warnings.has(Warning::fell_behind);
  if (reader.truncated() && !is_explained) {
    warnings.add(Warning::truncated, fmt::format("the first {}", format_duration(pass.clock().now())));
  }
  return {.version = fmt::format("1.{}", reader.version()),
          .duration = pass.clock().now(),
          .start = pass.clock().start(),
          .bytes = input.bytes_read(),
          .generations = reader.generations(),
          .cpu_samples = pass.cpu_samples(),
          .truncated = reader.truncated() || reader.lost_framing() || warnings.has(Warning::truncated)};
}

}  // namespace longpole
