#include "queries/sources/nettrace_capture.h"

#include "queries/sources/named_nettrace.h"
#include "runtimes/dotnet/events/event_lister.h"
#include "runtimes/dotnet/events/summarizer.h"

namespace longpole {
NettraceInfo summarize_nettrace(Input& input) {
  NettraceInfo info;
  nettrace::TypeTable types;
  dotnet::Summarizer summarizer(info);
  nettrace::Reader reader(types, summarizer, OnDamage::skip);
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
