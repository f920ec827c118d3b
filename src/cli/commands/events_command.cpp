#include <memory>

#include "cli/command.h"
#include "cli/options/options.h"
#include "cli/terminal/console.h"
#include "output/listings/event_lines.h"
#include "queries/sources/input_file.h"

namespace longpole {
namespace {

constexpr const char* kEventsExamples = R"(Examples:
  longpole events app.trace --goroutine 42 | less
  longpole events app.trace --since 2.5s --until 2.6s --no-stacks)";

struct EventsArguments {
  SourceOptions source;
  EventFilter filter;
  bool without_stacks = false;
  bool json = false;
};

int run(const EventsArguments& arguments, Warnings& warnings) {
  check_order(arguments.filter.since, arguments.filter.until);
  StackTable stacks;
  const TextStyle style = output_style();
  const auto print_event = [&](const ListedEvent& event) {
    print(arguments.json ? event_json(event, stacks, !arguments.without_stacks)
                         : event_text(event, stacks, !arguments.without_stacks, style));
  };
  // Events are printed as they are read, so Ctrl+C has nothing to wait for.
  InputFile input({arguments.source.source}, {kNeverStop, warnings});
  input.runtime_of_trace().list_events(input, arguments.filter, stacks, print_event);
  if (arguments.json && !warnings.entries().empty()) print(warnings_json(warnings));
  return 0;
}

}  // namespace

Command events_command() {
  const auto arguments = std::make_shared<EventsArguments>();
  EventFilter& filter = arguments->filter;
  return {"events",
          "List a trace's events in order, with their stacks",
          kEventsExamples,
          {file_argument(arguments->source),
           number_option("--goroutine", "ID", "Only events by this goroutine, or that act on it",
                         [&filter](std::uint64_t id) { filter.goroutine = GoroutineId{id}; }),
           number_option("--thread", "ID", "Only events on this thread",
                         [&filter](std::uint64_t id) { filter.thread = ThreadId{id}; }),
           moment_option("--since", "From this offset (2.5s) or RFC 3339 time", filter.since),
           moment_option("--until", "Up to this offset or time", filter.until),
           switch_option("--no-stacks", "Leave out the stacks", arguments->without_stacks),
           json_option(arguments->json)},
          [arguments](Warnings& warnings) { return run(*arguments, warnings); }};
}

}  // namespace longpole
