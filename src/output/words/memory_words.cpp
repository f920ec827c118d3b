#include "output/words/memory_words.h"

#include <algorithm>

#include "output/text/text_style.h"

namespace longpole {
namespace {

constexpr std::size_t kCallersShown = 2;

// The function that the blamed code called, which says more than the helper that finally allocated.
StackId callee_of(const StackTable& stacks, StackId stack, StackId blamed) {
  StackId callee = StackId::none;
  for (; stack != blamed; stack = stacks.caller(stack)) {
    if (stacks.owner(stack) != Owner::runtime && stacks.function(stack) != stacks.function(blamed))
      callee = stack;
  }
  return callee;
}

}  // namespace

std::string reason_in_words(GcReason reason) {
  std::string words(name_of(reason));
  std::ranges::replace(words, '_', ' ');
  return words;
}

bool is_growing(const MemoryReport& report) {
  if (report.heap.empty()) return false;
  const double rise = report.heap_growth_bytes_per_s * in_seconds(report.trend_span);
  return rise > std::max(1e6, 0.05 * static_cast<double>(report.heap.back().last_bytes));
}

std::string time_of_day(WallTime time) {
  return format_rfc3339(time).substr(11, 12);
}

std::string surroundings(const StackTable& stacks, StackId stack, StackId blamed) {
  const StackId callee = callee_of(stacks, stack, blamed);
  std::string text = callee == StackId::none ? "" : "in " + short_function(stacks.name(callee));
  std::size_t shown = 0;
  FunctionId previous = stacks.function(blamed);
  for (StackId frame = blamed; frame != StackId::none && shown < kCallersShown;
       frame = stacks.caller(frame)) {
    // An async method appears twice in a row, as its state machine and as its stub.
    if (stacks.owner(frame) < stacks.owner(blamed) || stacks.function(frame) == previous) continue;
    previous = stacks.function(frame);
    if (shown++ > 0) {
      text += " ← ";
    } else {
      text += text.empty() ? "from " : ", from ";
    }
    text += short_function(stacks.name(frame));
  }
  return text;
}

}  // namespace longpole
