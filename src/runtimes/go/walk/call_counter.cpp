#include "runtimes/go/walk/call_counter.h"

#include <utility>

namespace longpole::go {
namespace {

// A client can wait twice for one call, as for its request to be written and then for the response. Returns
// the wait before this one, if the goroutine did nothing between them but compute.
SpanPosition earlier_wait_of_call(const SpanLog& spans, SpanPosition position) {
  const Span* span = spans.find(position);
  for (int events = 0; events < 2;) {
    position = step_back(position, span->previous);
    span = spans.find(position);
    if (span == nullptr) break;
    if (span->kind == Kind::channel) return position;
    events += span->kind == Kind::runnable || span->evidence == Evidence::sampled ? 0 : 1;
  }
  return kNoSpan;
}

}  // namespace

std::optional<Nanos> start_of_call(const SpanLog& spans, const StackTraitsTable& traits,
                                   SpanPosition position) {
  constexpr int kMostSpansOfABody = 256;
  constexpr int kMostWaits = 4;
  const auto awaits_peer = [&](const Span* span) {
    return span != nullptr && span->kind != Kind::running && traits.of(span->stack).awaits_peer &&
           awaits_answer(*span, traits);
  };
  const Span* span = spans.find(position);
  for (int searched = 0; !awaits_peer(span); ++searched) {
    if (span == nullptr || searched == kMostSpansOfABody) return std::nullopt;
    span = spans.find(position = step_back(position, span->previous));
  }
  for (int waits = 1; waits < kMostWaits; ++waits) {
    position = earlier_wait_of_call(spans, position);
    if (!awaits_peer(spans.find(position))) break;
    span = spans.find(position);
  }
  return span->start;
}

// On a socket, a call is counted as it is sent, since its answer may take any number of reads, or come before
// the first. One query can take two round trips, which the driver sends from different places.
bool CallCounter::counts(SpanPosition position, const Span& span) {
  if (is_on_cpu(span.kind) || span.kind == Kind::runnable || span.kind == Kind::network) return false;
  const StackTraits& at = traits_.of(span.stack);
  const StackTable& stacks = traits_.stacks();
  // Opening one connection takes many system calls.
  if (at.is_socket_read || at.signs.io >= WaitOn::connect ||
      stacks.best_owner(span.stack) < Owner::dependency)
    return false;
  if (at.awaits_peer) return std::exchange(same_call_, earlier_wait_of_call(spans_, position)) != position;
  if (!at.is_socket_write) return span.kind != Kind::channel || at.signs.channel != WaitOn::unknown;
  if (span.stack != last_sent_ && stacks.best_owned_frame(span.stack) == stacks.best_owned_frame(last_sent_))
    return false;
  last_sent_ = span.stack;
  return true;
}

}  // namespace longpole::go
