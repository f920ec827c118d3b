#include "runtimes/go/requests/http_finder.h"

#include <algorithm>
#include <utility>

namespace longpole::go {
namespace {

// The stack of a goroutine that http.TimeoutHandler starts is short, but its handlers count as deeper
// than all of its creator's.
constexpr int kDelegateDepth = 1000;
constexpr int kDepthOfCutStack = 500;
constexpr int kMaxDepth = 0xfff;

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
        begin_earlier(progress, self.woke_at);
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
      if (progress.serving == Serving::unknown) begin_unseen(self, traits);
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
      if (progress.is_in_request()) outlet_.abandon(self.request_id());
      if (progress.task != 0) tasks_.forget(std::exchange(progress.task, 0));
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

void HttpFinder::begin_earlier(HttpProgress& progress, Nanos known_since) const {
  begin_handling(progress, std::max(epoch_, known_since));
  progress.serving = Serving::began_earlier;
  --progress.ordinal;
}

// The goroutine is in a handler, and no event has shown the request begin.
void HttpFinder::begin_unseen(Goroutine& self, const StackTraits& traits) const {
  const bool may_be_worker = traits.is_rpc && !traits.is_http2_stream;
  if (traits.is_rpc && self.created_at != Goroutine::kUnseen) {
    begin_handling(self.http, self.created_at);
    self.http.is_http2 = true;
  } else {
    begin_earlier(self.http, may_be_worker ? self.woke_at : 0);
  }
}

void HttpFinder::handle(Goroutine& self, Nanos now, StackId stack, bool by_chance) {
  HttpProgress& progress = self.http;
  if (progress.serving == Serving::reading) begin_handling(progress, progress.start);
  if (progress.serving == Serving::awaiting) begin_handling(progress, std::max(progress.start, self.woke_at));
  progress.last_seen = now;
  name(progress, stack, by_chance);
  const StackTraits& traits = traits_.of(stack);
  if (traits.is_flush || traits.is_takeover || progress.has_flushed()) [[unlikely]]
    streams_.saw(progress, now, stack);
}

// The deepest handler wins, since the outer ones are middleware. Of two that one loop calls, the later does.
void HttpFinder::name(HttpProgress& progress, StackId stack, bool by_chance) {
  const StackTraits& traits = traits_.of(stack);
  const StackId handler = traits.handler;
  if (handler == StackId::none) return;
  Handlers& handlers = traits_.handlers();
  const StackId current = traits_.of(progress.sighted).handler;
  if (stacks_.function(handler) == stacks_.function(current)) {
    progress.named_by_chance &= by_chance || is_in_passing(stack);
    return;
  }
  int depth = traits_.of(handler).depth + (traits.http == HttpStep::delegated ? kDelegateDepth : 0);
  if (traits.http == HttpStep::maybe_cut) depth = handlers.is_middleware(handler) ? 1 : kDepthOfCutStack;
  const bool is_next = current != StackId::none && stacks_.caller(handler) == stacks_.caller(current);
  if (is_next && !by_chance && !progress.named_by_chance) handlers.note_succession(current, handler);
  if (is_next ? by_chance && !progress.named_by_chance && !handlers.is_shared(current)
              : depth <= progress.handler_depth)
    return;
  progress.sighted = stack;
  progress.handler_depth = static_cast<std::uint16_t>(std::min(depth, kMaxDepth)) & kMaxDepth;
  progress.named_by_chance = by_chance || is_in_passing(stack);
}

// Middleware takes its locks and writes its logs and responses for every route, so that says nothing of this
// one.
bool HttpFinder::is_in_passing(StackId stack) const {
  const StackTraits& traits = traits_.of(stack);
  return traits_.handlers().is_middleware(traits.handler) && !traits.is_outgoing &&
         traits.wait != Kind::sleep && traits.wait != Kind::channel;
}

ServedRequest HttpFinder::so_far(const Goroutine& goroutine, Nanos now, bool is_unfinished) const {
  const HttpProgress& progress = goroutine.http;
  ServedRequest served{.request = {.id = goroutine.request_id(),
                                   .start = progress.start,
                                   .end = now,
                                   .named_by_chance = progress.named_by_chance,
                                   .began_earlier = progress.serving == Serving::began_earlier,
                                   .is_unfinished = is_unfinished},
                       .trail = goroutine.last,
                       .sighted = progress.sighted,
                       .has_flushed = progress.has_flushed(),
                       .is_taken_over = progress.is_taken_over,
                       .lost_handler = progress.lost_handler};
  tasks_.apply_mark(progress.task, served);
  return served;
}

std::optional<ServedRequest> HttpFinder::queued(const Goroutine& goroutine, Nanos now) const {
  if (goroutine.kind != Kind::runnable || goroutine.http.is_in_request()) return std::nullopt;
  const bool is_new_connection = goroutine.http.serving == Serving::unknown &&
                                 stacks_.name(goroutine.created_by) == "net/http.(*Server).Serve";
  const Nanos start = is_new_connection ? goroutine.created_at : earliest_start(goroutine);
  if (start == kForever) return std::nullopt;
  return ServedRequest{.request = {.id = {index_of(goroutine.id), goroutine.http.ordinal + 1},
                                   .start = start,
                                   .end = now,
                                   .is_unfinished = true}};
}

void HttpFinder::finish(Goroutine& self, Nanos end) {
  HttpProgress& progress = self.http;
  if (progress.is_in_request()) {
    streams_.ended(progress, end);
    if (reports_) report(self, end);
  }
  progress.serving = Serving::idle;
}

void HttpFinder::report(Goroutine& self, Nanos end) {
  const ServedRequest served = so_far(self, end, false);
  if (const std::uint64_t task = std::exchange(self.http.task, 0); task != 0) {
    if (served.task_name) outlet_.abandon(self.request_id());
    if (!tasks_.end_mark(task, served)) return;
  }
  if (!clock_.spoils(served.request.start)) return served_.finished(served);
  endpoints_.count_partial_served();
  outlet_.abandon(served.request.id);
}

// A handler that has flushed its response may finish without an event. Only the next request shows that.
void HttpFinder::finish_quietly(Goroutine& self) {
  if (self.http.is_in_request()) finish(self, self.http.last_seen);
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
