#include "runtimes/go/requests/streams.h"

#include <algorithm>

namespace longpole::go {
namespace {

// Flushes that are closer together count as one.
constexpr Nanos kBetweenFlushes = 10 * kMillisecond;
constexpr int kFlushesOfAStream = 5;
// A response that waits for news after a flush needs only one of: that many flushes, or this long.
constexpr Nanos kIdleStream = kSecond;
// One that waits for another service may just be slow. It needs that many flushes over this long, or ten
// seconds.
constexpr Nanos kRelayedStream = 2 * kSecond;
constexpr Nanos kAnyStream = 10 * kSecond;
// A handler that has mostly ended its flushed responses soon does not turn into a stream by becoming slow.
constexpr std::uint64_t kPlainToSettle = 10;

}  // namespace

void Streams::saw(HttpProgress& progress, Nanos now, StackId stack) {
  const StackTraits& traits = traits_.of(stack);
  progress.is_taken_over |= traits.is_takeover;
  progress.streams_since = std::min(progress.streams_since, now);
  if (!traits.is_flush) {
    progress.has_idled |=
        traits.wait == Kind::sleep ||
        (traits.wait == Kind::channel && traits.signs.wait_on(Kind::channel) == WaitOn::channel &&
         traits.signs.io == WaitOn::unknown);
  } else if (progress.flushes == 0 || now - progress.last_flush >= kBetweenFlushes) {
    if (progress.flushes < kFlushesOfAStream) ++progress.flushes;
    progress.last_flush = now;
  }
  check(progress, now);
}

void Streams::check(HttpProgress& progress, Nanos now) {
  if (!progress.has_flushed() || progress.is_taken_over || progress.looks_like_stream) return;
  const bool flushes_on = progress.flushes == kFlushesOfAStream;
  const Nanos length = now - progress.streams_since;
  progress.looks_like_stream = progress.has_idled ? flushes_on || length >= kIdleStream
                                                  : length >= (flushes_on ? kRelayedStream : kAnyStream);
  if (progress.looks_like_stream) ++by_handler_[handler_in(progress.sighted)].streams;
}

void Streams::ended(HttpProgress& progress, Nanos now) {
  check(progress, now);
  // Of a response that began earlier, only the end was seen.
  if (!progress.has_flushed() || progress.is_taken_over || progress.looks_like_stream ||
      progress.serving != Serving::handling)
    return;
  Tally& tally = by_handler_[handler_in(progress.sighted)];
  ++tally.plain;
  tally.is_settled |= tally.plain >= kPlainToSettle && tally.plain > tally.streams;
}

Streams::Tally Streams::tally_of(StackId sighted) const {
  const auto known = by_handler_.find(handler_in(sighted));
  return known == by_handler_.end() ? Tally{} : known->second;
}

bool Streams::are_streams(StackId sighted) const {
  const Tally tally = tally_of(sighted);
  return !tally.is_settled && tally.streams > tally.plain;
}

}  // namespace longpole::go
