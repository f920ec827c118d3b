#include "runtimes/go/trace_input.h"

#include <fmt/format.h>

#include "base/error.h"
#include "runtimes/go/legacy_input.h"
#include "runtimes/go/wire/reader.h"

namespace longpole::go {
namespace {

constexpr std::uint64_t kGenerationWorthReadingAhead = std::uint64_t{4} << 20;

[[noreturn]] void explain_nothing_read(const Input& input, const go_trace::Reader& reader) {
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
  if (input.ended_by(Warning::interrupted)) {
    throw Error("stopped before the trace's first generation was whole", "Let it run for a few seconds.");
  }
  if (input.ended_by(Warning::fell_behind)) {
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

TraceExtent feed_trace(Input& input, Sequencer& sequencer) {
  if (go_trace::is_legacy(input.start())) return feed_legacy_trace(input, sequencer);
  Warnings& warnings = input.warnings();
  go_trace::Reader reader(sequencer, warnings, go_trace::Framer::kMaxGenerationBytes,
                          input.is_live() ? OnDamage::stop : OnDamage::skip);
  try {
    feed_all(input, reader);
  } catch (const std::exception&) {
    // Memory or TMPDIR may run out. The answer is then lost, but the copy is kept, since a live capture
    // cannot be taken again.
    if (input.is_live() && reader.generations() > 0) input.keep(reader.whole_bytes());
    throw;
  }
  if (reader.generations() == 0) explain_nothing_read(input, reader);
  input.keep(reader.whole_bytes());
  sequencer.finish();

  const bool is_explained = input.ended_by(Warning::truncated) || input.ended_by(Warning::interrupted) ||
                            input.ended_by(Warning::fell_behind);
  if (reader.truncated() && !is_explained) {
    warnings.add(Warning::truncated, fmt::format("the first {}", format_duration(sequencer.clock().now())));
  }
  return {.version = fmt::format("1.{}", reader.version()),
          .duration = sequencer.clock().now(),
          .start = sequencer.clock().start(),
          .bytes = input.bytes_read(),
          .generations = reader.generations(),
          .cpu_samples = sequencer.cpu_samples(),
          .truncated = reader.truncated() || reader.lost_framing() || input.ended_by(Warning::truncated)};
}

}  // namespace longpole::go
