#include "runtimes/go/http_finder.h"

#include <algorithm>

namespace longpole::go {
namespace {

constexpr int kMaxAncestors = 8;
// A delegate's stack starts afresh, but its handlers lie inside all of its creator's.
constexpr int kDelegateDepth = 1000;

}  // namespace

void HttpFinder::advance(Goroutine& self, Nanos now, const StackTraits& traits, bool by_chance) {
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
    case HttpStep::dispatching:
      // Being caught on the way to the dispatch and the dispatch itself are one step.
      if (progress.last_seen > progress.start) finish_quietly(self);
      if (progress.serving == Serving::handling) break;
      begin_handling(progress, progress.serving == Serving::reading ? progress.start : now);
      break;
    case HttpStep::handling:
      if (progress.serving == Serving::unknown) progress.serving = Serving::began_earlier;
      if (progress.serving == Serving::reading) begin_handling(progress, progress.start);
      if (progress.serving == Serving::idle && !traits.is_http2_stream) begin_handling(progress, now);
      progress.last_seen = now;
      name(progress, traits.handler, 0, by_chance);
      break;
    case HttpStep::finishing:
      if (progress.serving == Serving::reading) begin_handling(progress, progress.start);
      finish(self, now);
      break;
    case HttpStep::delegated:
      if (Goroutine* creator = self.creator(); creator != nullptr && creator->http.start <= self.created_at) {
        name(creator->http, traits.handler, kDelegateDepth, by_chance);
      }
      break;
    case HttpStep::handshake:
    case HttpStep::not_a_request:
      if (progress.serving == Serving::handling) outlet_.abandon({self.id, progress.ordinal});
      progress.serving = traits.http == HttpStep::handshake ? Serving::idle : Serving::ignored;
      break;
    case HttpStep::none: break;
  }
}

void HttpFinder::begin_handling(HttpProgress& progress, Nanos start) {
  progress = {
      .start = start, .last_seen = start, .ordinal = progress.ordinal + 1, .serving = Serving::handling};
}

// The deepest handler wins: the outer ones are middleware.
void HttpFinder::name(HttpProgress& progress, StackId handler, int depth_offset, bool by_chance) const {
  if (handler == StackId::none) return;
  const auto depth = static_cast<std::uint16_t>(traits_.of(handler).depth + depth_offset);
  if (depth == progress.handler_depth) progress.named_by_chance &= by_chance;
  if (depth <= progress.handler_depth) return;
  progress.handler = handler;
  progress.handler_depth = depth;
  progress.named_by_chance = by_chance;
}

Request HttpFinder::so_far(const Goroutine& goroutine, Nanos now) {
  const HttpProgress& progress = goroutine.http;
  return {endpoint_for(progress.handler),
          {goroutine.id, progress.ordinal},
          progress.start,
          now,
          progress.named_by_chance};
}

void HttpFinder::finish(Goroutine& self, Nanos end) {
  HttpProgress& progress = self.http;
  if (progress.serving == Serving::handling) {
    outlet_.complete(so_far(self, end), self.last);
  } else {
    abandon(self);
  }
  progress.serving = Serving::idle;
}

// A handler that has flushed its response may finish without an event. The next request gives it away.
void HttpFinder::finish_quietly(Goroutine& self) {
  const Serving serving = self.http.serving;
  if (serving == Serving::handling || serving == Serving::began_earlier) finish(self, self.http.last_seen);
}

void HttpFinder::abandon(Goroutine& goroutine) {
  HttpProgress& progress = goroutine.http;
  if (progress.serving != Serving::handling && progress.serving != Serving::began_earlier) return;
  endpoints_.count_nameless_partial(RequestOrigin::http);
  outlet_.abandon({goroutine.id, progress.ordinal});
  progress.serving = Serving::idle;
}

EndpointId HttpFinder::endpoint_for(StackId handler) {
  if (const auto known = endpoint_by_handler_.find(handler); known != endpoint_by_handler_.end())
    return known->second;
  const auto intern = [&](StackId frame) {
    return endpoints_.intern(RequestOrigin::http, frame == StackId::none ? "(unnamed)" : stacks_.name(frame));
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
    if (ancestor->http.serving == Serving::handling) return RequestId{ancestor->id, ancestor->http.ordinal};
    const Goroutine* creator = ancestor->creator();
    // One left over from an earlier request on the connection is not part of this one.
    if (creator != nullptr && creator->http.start > ancestor->created_at) break;
    ancestor = creator;
  }
  return std::nullopt;
}

Nanos HttpFinder::earliest_start(const Goroutine& goroutine) {
  const HttpProgress& progress = goroutine.http;
  if (progress.serving == Serving::handling) return progress.start;
  const bool has_headers_coming = progress.serving == Serving::reading && goroutine.kind != Kind::network;
  return has_headers_coming ? std::max(progress.start, goroutine.network_ready_at) : kForever;
}

}  // namespace longpole::go
