#include "runtimes/go/requests/http_finder.h"

#include <algorithm>
#include <string>

#include "runtimes/go/symbols/grpc_names.h"

namespace longpole::go {
namespace {

constexpr int kMaxAncestors = 8;
// The stack of a goroutine that http.TimeoutHandler starts is short, but its handlers count as deeper
// than all of its creator's.
constexpr int kDelegateDepth = 1000;
constexpr int kDepthOfCutStack = 500;

// A response is a stream once it has been flushed this often over this long, or open this long after a flush.
// Proxies flush ordinary responses too.
constexpr int kFlushesOfAStream = 3;
constexpr Nanos kShortestStream = 50 * kMillisecond;
constexpr Nanos kIdleStream = kSecond;
// Events closer together are parts of one flush.
constexpr Nanos kBetweenFlushes = kMillisecond;

bool is_in_request(const HttpProgress& progress) {
  return progress.serving == Serving::handling || progress.serving == Serving::began_earlier;
}

void note_streaming(HttpProgress& progress, Nanos now, const StackTraits& traits) {
  progress.streams_since = std::min(progress.streams_since, now);
  progress.is_taken_over |= traits.is_takeover;
  const bool is_another = progress.flushes == 0 || now - progress.last_flush >= kBetweenFlushes;
  if (is_another && progress.flushes < kFlushesOfAStream) ++progress.flushes;
  progress.last_flush = now;
}

}  // namespace

void HttpFinder::saw(Goroutine& self, Nanos now, StackId stack, bool by_chance) {
  const StackTraits& traits = traits_.of(stack);
  HttpProgress& progress = self.http;
  switch (traits.http) {
    case HttpStep::reading:
      finish_quietly(self);
      if (progress.serving != Serving::reading) {
        const bool just_woke = progress.serving == Serving::unknown && self.woke_at != Goroutine::kUnseen;
        progress.start = just_woke ? self.woke_at : now;
        progress.serving = Serving::reading;
      }
      progress.start = std::max(progress.start, self.network_ready_at);
      break;
    case HttpStep::awaiting_call:
      if (by_chance) break;
      // The worker may have served a call that left no event.
      if (progress.serving == Serving::awaiting && self.woke_at > progress.start)
        begin_handling(progress, self.woke_at);
      // The worker's first wake-up may have been for a new call, or for a step of one already under way.
      if (progress.serving == Serving::unknown && self.woke_at != Goroutine::kUnseen)
        progress.serving = Serving::began_earlier;
      finish(self, now);
      progress.serving = Serving::awaiting;
      progress.start = now;
      break;
    case HttpStep::dispatching:
      // Being caught just before the dispatch is part of the same step, so it does not start another request.
      if (progress.last_seen > progress.start) finish_quietly(self);
      if (progress.serving == Serving::handling) break;
      begin_handling(progress, progress.serving == Serving::reading ? progress.start : now);
      break;
    case HttpStep::handling:
      if (progress.serving == Serving::unknown) progress.serving = Serving::began_earlier;
      if (progress.serving == Serving::idle && !traits.is_http2_stream) begin_handling(progress, now);
      handle(self, now, stack, by_chance);
      break;
    case HttpStep::maybe_cut:
      // Only a handler goes this deep in a server's goroutine.
      if (progress.serving == Serving::unknown) break;
      handle(self, now, stack, by_chance);
      progress.lost_handler |= traits.handler == StackId::none;
      break;
    case HttpStep::finishing:
      if (progress.serving == Serving::reading) begin_handling(progress, progress.start);
      finish(self, now);
      break;
    case HttpStep::delegated:
      if (Goroutine* creator = self.creator(); creator != nullptr && creator->http.start <= self.created_at) {
        name(creator->http, stack, by_chance);
      }
      break;
    case HttpStep::handshake:
    case HttpStep::not_a_request:
      if (progress.serving == Serving::handling) outlet_.abandon({index_of(self.id), progress.ordinal});
      progress.serving = traits.http == HttpStep::handshake ? Serving::idle : Serving::ignored;
      break;
    case HttpStep::by_pattern:
    case HttpStep::none: break;
  }
}

void HttpFinder::begin_handling(HttpProgress& progress, Nanos start) {
  progress = {
      .start = start, .last_seen = start, .ordinal = progress.ordinal + 1, .serving = Serving::handling};
}

void HttpFinder::handle(Goroutine& self, Nanos now, StackId stack, bool by_chance) {
  HttpProgress& progress = self.http;
  if (progress.serving == Serving::reading) begin_handling(progress, progress.start);
  if (progress.serving == Serving::awaiting) begin_handling(progress, std::max(progress.start, self.woke_at));
  progress.last_seen = now;
  name(progress, stack, by_chance);
  const StackTraits& traits = traits_.of(stack);
  if (traits.is_flush || traits.is_takeover) [[unlikely]]
    note_streaming(progress, now, traits);
}

// The deepest handler wins: the outer ones are middleware.
void HttpFinder::name(HttpProgress& progress, StackId stack, bool by_chance) const {
  const StackTraits& traits = traits_.of(stack);
  const StackId handler = traits.handler;
  if (handler == StackId::none) return;
  if (stacks_.function(handler) == stacks_.function(progress.handler)) {
    progress.named_by_chance &= by_chance;
    return;
  }
  int depth = traits_.of(handler).depth + (traits.http == HttpStep::delegated ? kDelegateDepth : 0);
  if (traits.http == HttpStep::maybe_cut) depth = traits_.is_middleware(handler) ? 1 : kDepthOfCutStack;
  if (depth <= progress.handler_depth) return;
  // Every request passes through middleware, so the few caught there, or seen at a lock there,
  // must not form an endpoint.
  if ((by_chance || stacks_.name(stack).starts_with("sync.")) && traits_.is_middleware(handler)) return;
  progress.handler = handler;
  progress.handler_depth = static_cast<std::uint16_t>(depth);
  progress.named_by_chance = by_chance;
}

bool HttpFinder::is_stream(const HttpProgress& progress, Nanos now) {
  if (progress.streams_since == kForever || !is_in_request(progress)) return false;
  const bool flushes_on = progress.flushes == kFlushesOfAStream &&
                          progress.last_flush - progress.streams_since >= kShortestStream;
  return progress.is_taken_over || flushes_on || now - progress.streams_since >= kIdleStream;
}

Request HttpFinder::so_far(const Goroutine& goroutine, Nanos now) {
  const HttpProgress& progress = goroutine.http;
  return {endpoint_for(progress.handler),
          {index_of(goroutine.id), progress.ordinal},
          progress.start,
          now,
          progress.named_by_chance};
}

void HttpFinder::finish(Goroutine& self, Nanos end) {
  HttpProgress& progress = self.http;
  if (progress.serving == Serving::handling && reports_ && !is_stream(progress, end) &&
      !clock_.spoils(progress.start)) {
    if (progress.lost_handler &&
        (progress.handler == StackId::none || traits_.is_middleware(progress.handler)))
      endpoints_.count_lost_handler();
    outlet_.complete(so_far(self, end), self.last);
  } else {
    abandon(self, end);
  }
  progress.serving = Serving::idle;
}

// A handler that has flushed its response may finish without an event. Only the next request shows that.
void HttpFinder::finish_quietly(Goroutine& self) {
  if (is_in_request(self.http)) finish(self, self.http.last_seen);
}

void HttpFinder::abandon(Goroutine& goroutine, Nanos now) {
  HttpProgress& progress = goroutine.http;
  if (!is_in_request(progress)) return;
  if (reports_ && is_stream(progress, now)) {
    endpoints_.count_stream(endpoint_for(progress.handler));
  } else if (reports_) {
    endpoints_.count_nameless_partial(RequestOrigin::http);
  }
  outlet_.abandon({index_of(goroutine.id), progress.ordinal});
  progress.serving = Serving::idle;
}

EndpointId HttpFinder::endpoint_for(StackId handler) {
  if (const auto known = endpoint_by_handler_.find(handler); known != endpoint_by_handler_.end())
    return known->second;
  const auto intern = [&](StackId frame) {
    const std::string_view function = frame == StackId::none ? "(unnamed)" : stacks_.name(frame);
    const std::string method = grpc_method_of(function);
    return endpoints_.intern(RequestOrigin::http, method.empty() ? function : method);
  };
  const EndpointId endpoint = intern(handler);
  for (StackId outer = handler; outer != StackId::none;) {
    outer = traits_.of(stacks_.caller(outer)).handler;
    endpoints_.add_fallback(endpoint, intern(outer));
  }
  endpoint_by_handler_.emplace(handler, endpoint);
  return endpoint;
}

std::optional<RequestId> HttpFinder::request_of(const Goroutine& goroutine) {
  const Goroutine* ancestor = &goroutine;
  for (int steps = 0; ancestor != nullptr && steps < kMaxAncestors; ++steps) {
    if (ancestor->http.serving == Serving::handling)
      return RequestId{index_of(ancestor->id), ancestor->http.ordinal};
    const Goroutine* creator = ancestor->creator();
    // A goroutine left over from an earlier request on the connection is not part of this one.
    if (creator != nullptr && creator->http.start > ancestor->created_at) break;
    ancestor = creator;
  }
  return std::nullopt;
}

Nanos HttpFinder::earliest_start(const Goroutine& goroutine) {
  const HttpProgress& progress = goroutine.http;
  if (progress.serving == Serving::handling) return progress.start;
  if (progress.serving == Serving::awaiting) {
    const bool is_awake = goroutine.kind == Kind::running || goroutine.kind == Kind::runnable;
    return is_awake ? std::max(progress.start, goroutine.woke_at) : kForever;
  }
  const bool has_headers_coming = progress.serving == Serving::reading && goroutine.kind != Kind::network;
  return has_headers_coming ? std::max(progress.start, goroutine.network_ready_at) : kForever;
}

}  // namespace longpole::go
