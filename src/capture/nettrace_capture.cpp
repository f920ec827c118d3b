#include "capture/nettrace_capture.h"

#include <fmt/format.h>

#include <filesystem>
#include <optional>

#include "base/text.h"
#include "runtimes/dotnet/event_lister.h"
#include "runtimes/dotnet/in_order.h"
#include "runtimes/dotnet/method_scan.h"
#include "runtimes/dotnet/summarizer.h"
#include "sources/spool.h"

namespace longpole {
namespace {

constexpr const char* kHowToGetOne = "Record one: longpole memory PID --save app.nettrace";

// Reads to the end, and accounts for all that could not be read.
TraceExtent read_whole(Input& input, nettrace::Reader& reader, Spool* spool) {
  while (reader.framing_error().empty()) {
    const Bytes chunk = input.next();
    if (chunk.empty()) break;
    if (spool != nullptr) spool->write(chunk);
    reader.feed(chunk);
  }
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
    warnings.add(Warning::damaged,
                 fmt::format("{}, the first at byte {}", counted(reader.damaged_blocks(), "block"),
                             reader.first_damage_offset()));
  }
  if (!error.empty()) {
    warnings.add(Warning::damaged, error + "; nothing after it was read");
  } else if (!reader.ended() && !warnings.has(Warning::interrupted)) {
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

// A file names its methods at its end, so it is read once for those and again for the answer.
class NamedFile {
 public:
  explicit NamedFile(Input& input) : input_(input), path_(input.file()) {
    std::error_code ignored;
    if (path_ == "-" || !std::filesystem::is_regular_file(path_, ignored)) path_ = spool_.emplace().path();
    dotnet::MethodScan scan(code_);
    dotnet::InOrder in_order(scan);
    nettrace::Reader reader(types_, in_order);
    is_cut_ = read_whole(input, reader, spool_ ? &*spool_ : nullptr).truncated;
    in_order.finish();
    sources_ = scan.sources();
    whole_bytes_ = reader.whole_bytes();
    lost_events_ = reader.lost_events();
    if (reader.events() > 0 && reader.header()) end_ = reader.header()->since_start(reader.latest());
  }

  // Reads exactly what the first pass did, even if the file has grown or that pass was interrupted.
  void replay(dotnet::EventPass& pass) {
    const StopFlag never;
    Warnings already_given;
    Input again({.source = path_}, {never, already_given});
    dotnet::InOrder in_order(pass);
    nettrace::Reader reader(types_, in_order);
    for (std::uint64_t left = whole_bytes_; left > 0;) {
      const Bytes chunk = again.next();
      if (chunk.empty()) throw Error(input_.name() + " shrank while it was read", "Run the command again.");
      const Bytes wanted = chunk.first(std::min<std::uint64_t>(left, chunk.size()));
      reader.feed(wanted);
      left -= wanted.size();
    }
    if (!in_order.finish()) input_.warnings().add(Warning::events_unordered);
  }

  [[nodiscard]] std::string why_unnamed() const {
    if (!sources_.has_whole_rundown) {
      return is_cut_ ? "the file is cut before the end of its rundown, the list of method names"
                     : "the file was recorded without a whole rundown, the list of method names";
    }
    if (lost_events_ > 0) return "events that name them may be among those lost";
    return sources_.follows_code ? "that code first ran after the last rundown, or is not a managed method"
                                 : "that code was freed before the rundown, or is not a managed method";
  }

  [[nodiscard]] dotnet::CodeMap& code() { return code_; }
  [[nodiscard]] bool follows_code() const { return sources_.follows_code; }
  [[nodiscard]] std::uint64_t lost_events() const { return lost_events_; }
  [[nodiscard]] Nanos end() const { return end_; }

 private:
  Input& input_;
  std::string path_;
  std::optional<Spool> spool_;
  nettrace::TypeTable types_;
  dotnet::CodeMap code_;
  dotnet::NameSources sources_;
  bool is_cut_ = false;
  std::uint64_t whole_bytes_ = 0;
  std::uint64_t lost_events_ = 0;
  Nanos end_ = 0;
};

}  // namespace

NettraceInfo summarize_nettrace(Input& input) {
  NettraceInfo info;
  nettrace::TypeTable types;
  dotnet::Summarizer summarizer(info);
  nettrace::Reader reader(types, summarizer);
  info.extent = read_whole(input, reader, nullptr);
  info.events_lost = reader.lost_events();
  warn_of_losses(info.events_lost, input.warnings());
  return info;
}

void list_nettrace_events(Input& input, const EventFilter& filter, StackTable& stacks,
                          const std::function<void(const ListedEvent&)>& on_event) {
  if (filter.goroutine) throw UsageError("a .NET trace has no goroutines", "Pick a thread with --thread.");
  NamedFile file(input);
  dotnet::StackNamer namer(file.code(), stacks, input.warnings());
  namer.expect_no_rundown();
  dotnet::EventLister lister(filter, namer, on_event);
  file.replay(lister);
  warn_of_losses(file.lost_events(), input.warnings());
  if (stacks.find_function(kUnnamedFunction) != FunctionId::none) {
    input.warnings().add(Warning::unnamed_frames, file.why_unnamed());
  }
}

MemoryOrigin read_nettrace_memory(Input& input, dotnet::MemoryPass::Options options, StackTable& stacks,
                                  MemorySink& sink) {
  NamedFile file(input);
  Warnings& warnings = input.warnings();
  dotnet::MemoryPass pass(file.code(), stacks, options, warnings);
  pass.namer().expect_no_rundown();
  pass.add_sink(sink, 0);
  file.replay(pass);
  if (file.lost_events() > 0) pass.on_lost(file.lost_events());
  pass.advance_to(file.end());
  pass.finish();

  if (pass.namer().named_dynamic_method() && !file.follows_code())
    warnings.add(Warning::dynamic_names_unsure);
  return {.name = input.name(),
          .file = input.file(),
          .why_unnamed = file.why_unnamed(),
          .followed_objects = pass.could_follow_objects()};
}

}  // namespace longpole
