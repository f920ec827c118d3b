#include "output/words/footprint_words.h"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <vector>

#include "analysis/blame/blame.h"
#include "analysis/blame/byte_blamer.h"
#include "base/size.h"
#include "base/text.h"
#include "output/text/text_style.h"

namespace longpole {

std::string per_second(double bytes) {
  return format_bytes(static_cast<std::uint64_t>(std::min(std::abs(bytes), 0x1p63))) + "/s";
}

std::string_view part_in_words(MemoryPart part, const MemoryReport& report) {
  switch (part) {
    case MemoryPart::live_heap:
      return report.process && report.process->is_heap_split ? "live heap"
                                                             : "heap, live or not (no collection was seen)";
    case MemoryPart::garbage: return "garbage, not yet collected";
    case MemoryPart::free_heap: return "free heap that the runtime keeps";
    case MemoryPart::stacks: return report.counts.goroutines > 0 ? "goroutine stacks" : "stacks";
    case MemoryPart::runtime: return "the runtime's own";
    case MemoryPart::native: return "native memory";
    case MemoryPart::files: break;
  }
  return "mapped files";
}

std::string short_type(std::string_view name) {
  std::string text;
  while (!name.empty()) {
    std::string_view word = name.substr(0, std::min(name.find_first_of("<>,( "), name.size() - 1) + 1);
    name.remove_prefix(word.size());
    if (word.starts_with("System.") || word.starts_with("Microsoft."))
      word.remove_prefix(word.rfind('.') + 1);
    text += word;
  }
  return printable(text);
}

std::string goroutines_in_words(const GoroutineRow& row, const StackTable& stacks) {
  std::string text = fmt::format("{} {} in {}", counted(row.count, "goroutine"),
                                 row.count == 1 ? "waits" : "wait", place(stacks, row.blamed));
  if (row.creator != StackId::none)
    text += ", started by " + place(stacks, frame_to_blame(row.creator, stacks));
  if (row.longest_wait > 0)
    text += ", for up to " + counted(static_cast<std::uint64_t>(row.longest_wait / kSecond / 60), "minute");
  if (!row.is_growing) return text;
  if (row.per_s <= 0)
    return text + fmt::format("; {} of them are new since the first dump",
                              with_commas(static_cast<std::uint64_t>(std::max<std::int64_t>(row.gained, 0))));
  return text + (row.per_s >= 2 ? fmt::format("; {:.0f} more come each second", row.per_s)
                                : fmt::format("; {:.0f} more come each minute", 60 * row.per_s));
}

std::string runtime_counts_in_words(const RuntimeCounts& counts) {
  const auto with_new = [](const std::string& all, std::uint64_t fresh) {
    return fresh == 0 ? all : all + " (" + with_commas(fresh) + " new)";
  };
  std::vector<std::string> facts{with_new(counted(counts.threads, "thread"), counts.threads_gained)};
  if (counts.goroutines > 0) facts.push_back(counted(counts.goroutines, "goroutine"));
  if (counts.assemblies > 0) {
    facts.push_back(with_new(with_commas(counts.assemblies) + " assemblies", counts.assemblies_loaded));
    facts.push_back(counted(counts.finalizers_waiting, "object") + " waiting for a finalizer");
  }
  return fmt::format("It has {}.", fmt::join(facts, ", "));
}

std::string entry_clause(StackId stack, StackId blamed, const StackTable& stacks,
                         const RuntimeTraits& runtime) {
  const UserCalls calls = user_calls_in(stack, stacks, runtime);
  if (calls.entry == UserCalls::Entry::unknown ||
      stacks.function(calls.frames.front()) == stacks.function(blamed))
    return "";
  return fmt::format(", under the {} {}", calls.entry == UserCalls::Entry::handler ? "handler" : "job",
                     short_function(stacks.name(calls.frames.front())));
}

std::string user_calls_in_words(StackId stack, const StackTable& stacks, const RuntimeTraits& runtime) {
  constexpr std::size_t kMostShown = 8;
  std::vector<std::string> names;
  for (const StackId frame : user_calls_in(stack, stacks, runtime).frames)
    names.push_back(short_function(stacks.name(frame)));
  if (names.size() > kMostShown) *names.erase(names.begin() + 2, names.end() - (kMostShown - 2)) = "…";
  return names.size() < 2 ? "" : fmt::to_string(fmt::join(names, " → "));
}

}  // namespace longpole
