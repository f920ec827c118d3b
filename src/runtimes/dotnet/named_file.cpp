#include "runtimes/dotnet/named_file.h"

#include <fmt/format.h>

#include <array>
#include <filesystem>

#include "base/text.h"
#include "runtimes/dotnet/wire/in_order.h"

namespace longpole::dotnet {
namespace {

constexpr const char* kHowToGetOne = "Record one: longpole memory PID --save app.nettrace";

}  // namespace

TraceExtent read_whole(Input& input, nettrace::Reader& reader) {
  while (reader.ended() || !reader.has_stopped()) {
    const Bytes chunk = input.next();
    if (chunk.empty()) break;
    reader.feed(chunk);
  }
  reader.finish();
  const std::string& error = reader.framing_error();
  const auto& header = reader.header();
  if (!header) {
    throw Error(fmt::format("{} is a .NET trace that cannot be read: {}", input.name(),
                            error.empty() ? "its header is cut short or damaged" : error),
                kHowToGetOne);
  }
  input.keep();

  Warnings& warnings = input.warnings();
  if (reader.damaged_blocks() > 0) {
    const std::string& limit = reader.limit_passed();
    const std::string& cause = limit.empty() ? reader.first_framing_error() : limit;
    warnings.add(limit.empty() ? Warning::damaged : Warning::over_limit,
                 fmt::format("{}, the first at byte {}{}{}", counted(reader.damaged_blocks(), "block"),
                             reader.first_damage_offset(), cause.empty() ? "" : ": ", cause));
  }
  if (!error.empty()) {
    warnings.add(Warning::damaged, error + "; nothing after it was read");
  } else if (!reader.ended() && !input.ended_by(Warning::interrupted)) {
    warnings.add(Warning::truncated, fmt::format("{} of its bytes", with_commas(reader.whole_bytes())));
  }
  const bool has_events = reader.events() > 0;
  return {.version = std::to_string(reader.version()),
          .duration =
              has_events ? header->since_start(reader.latest()) - header->since_start(reader.earliest()) : 0,
          .start = header->start,
          .bytes = input.bytes_read(),
          .truncated = !reader.ended()};
}

void warn_of_losses(std::uint64_t events, Warnings& warnings) {
  if (events > 0) warnings.add(Warning::events_lost, counted(events, "event"));
}

NamedFile::NamedFile(Input& input) : input_(input), path_(input.file()) {
  std::error_code ignored;
  if (path_ == "-" || !std::filesystem::is_regular_file(path_, ignored)) {
    input.copy_to(spool_.emplace());
    path_ = spool_->path();
  }
  MethodScan scan(code_.front());
  InOrder in_order(types_, std::array<EventPass*, 1>{&scan});
  nettrace::Reader& reader = in_order.reader();
  extent_ = read_whole(input, reader);
  in_order.finish();
  sources_ = scan.sources();
  if (sources_.is_machine_wide) {
    throw Error(input.name() +
                    " is from dotnet-trace collect-linux, whose kernel stacks and many processes longpole "
                    "does not read",
                "Record one process with: longpole latency PID --save app.nettrace, or with dotnet-trace "
                "collect. longpole info lists this file's events.");
  }
  whole_bytes_ = reader.whole_bytes();
  lost_events_ = reader.lost_events();
  const nettrace::TraceHeader header = reader.header().value_or(nettrace::TraceHeader{});
  if (reader.events() > 0) end_ = header.since_start(reader.latest());
  for (const nettrace::Gap gap : reader.gaps())
    gaps_.emplace_back(header.since_start(gap.from), header.since_start(gap.until));
}

CodeMap& NamedFile::code_for_pass() {
  return std::exchange(is_first_code_taken_, true) ? code_.emplace_back(code_.front()) : code_.front();
}

void NamedFile::replay(std::span<EventPass* const> passes) {
  Input again({path_});
  InOrder in_order(types_, passes);
  nettrace::Reader& reader = in_order.reader();
  for (std::uint64_t left = whole_bytes_; left > 0;) {
    const Bytes chunk = again.next();
    if (chunk.empty()) throw Error(input_.name() + " shrank while it was read", "Run the command again.");
    const Bytes wanted = chunk.first(std::min<std::uint64_t>(left, chunk.size()));
    reader.feed(wanted);
    left -= wanted.size();
  }
  reader.finish();
  if (!in_order.finish()) input_.warnings().add(Warning::events_unordered);
}

std::string NamedFile::why_unnamed() const {
  if (!sources_.has_whole_rundown) {
    return extent_.truncated ? "the file is cut before the end of its rundown, the list of method names"
                             : "the file was recorded without a whole rundown, the list of method names";
  }
  if (lost_events_ > 0) return "events that name them may be among those lost";
  return sources_.follows_code ? "that code first ran after the last rundown, or is not a managed method"
                               : "that code was freed before the rundown, or is not a managed method";
}

}  // namespace longpole::dotnet
