// Decides which of a path's waits stand for one call each, so that sixty quick queries can be told from one
// slow one. It must see the spans in the order of the walk, latest first.
#pragma once

#include <optional>

#include "runtimes/go/symbols/stack_traits.h"
#include "runtimes/go/walk/span_log.h"

namespace longpole::go {

// Whether the span waits for another service's answer, or for the rest of its body.
inline bool awaits_answer(const Span& span, const StackTraitsTable& traits) {
  if (span.kind != Kind::channel && span.kind != Kind::network && span.kind != Kind::sleep) return false;
  const StackTraits& at = traits.of(span.stack);
  return at.awaits_peer || at.signs.io == WaitOn::http_response;
}

// When the goroutine first waited for the call that this span awaits. Nothing if history lacks that.
std::optional<Nanos> start_of_call(const SpanLog& spans, const StackTraitsTable& traits,
                                   SpanPosition position);

class CallCounter {
 public:
  CallCounter(const SpanLog& spans, const StackTraitsTable& traits) : spans_(spans), traits_(traits) {}

  void begin_path() {
    last_sent_ = StackId::none;
    same_call_ = kNoSpan;
  }

  bool counts(SpanPosition position, const Span& span);

 private:
  const SpanLog& spans_;
  const StackTraitsTable& traits_;
  StackId last_sent_{};               // The write to a socket that was last counted.
  SpanPosition same_call_ = kNoSpan;  // An earlier wait for the call that was last counted.
};

}  // namespace longpole::go
