#include "output/text/watch_text.h"

#include <fmt/format.h>

#include "analysis/blame/blame.h"
#include "base/size.h"
#include "base/text.h"
#include "output/words/memory_words.h"

namespace longpole {
namespace {

std::string columns(std::string_view time, std::string_view reason, std::string_view generation,
                    std::string_view heap, std::string_view pause) {
  return fmt::format("{:12}  {:16}  {:4}  {:>8}  {}  ", time, reason, generation, heap, pad_left(pause, 8));
}

}  // namespace

void WatchText::begin(const RuntimeTraits& runtime, std::optional<WallTime> start) {
  if (!runtime.cost_of_watching.empty()) write_(std::string(runtime.cost_of_watching));
  start_ = start.value_or(wall_now());
  write_(style_.faint(fmt::format("Watching since {}. Ctrl+C stops and ranks.\n{}set off by",
                                  format_rfc3339(start_),
                                  columns("time (UTC)", "reason", "gen", "heap", "pause"))) +
         '\n');
}

std::string WatchText::clock(Nanos time) const {
  return time_of_day(WallTime{static_cast<Nanos>(start_) + time});
}

void WatchText::on_collection(const Collection& collection) {
  const std::string generation =
      collection.generation ? std::to_string(*collection.generation) + (collection.is_background ? " bg" : "")
                            : "-";
  std::string text = columns(clock(collection.time), reason_in_words(collection.reason), generation,
                             format_bytes(collection.heap_bytes), format_duration(collection.pause));
  const StackId blamed = frame_to_blame(collection.stack, stacks_);
  text += style_.strong(place(stacks_, blamed));
  if (const std::string around = surroundings(stacks_, collection.stack, blamed);
      !with_stacks_ && !around.empty()) {
    text += "  " + style_.faint(around);
  }
  text += '\n';
  if (with_stacks_) text += style_.faint(stack_lines(stacks_, collection.stack, "              "));
  write_(text);
}

void WatchText::on_lost(Nanos time, std::uint64_t events) {
  write_(fmt::format("{}  the runtime lost {}\n", clock(time), counted(events, "event")));
}

}  // namespace longpole
