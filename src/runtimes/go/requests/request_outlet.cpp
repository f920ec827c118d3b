#include "runtimes/go/requests/request_outlet.h"

#include <algorithm>
#include <functional>

#include "runtimes/go/walk/timeline_gatherer.h"

namespace longpole::go {
namespace {

// Walks are costly once they have taken this many steps, and this many more for each request.
constexpr std::uint64_t kStepsAtFirst = 2'000'000;
constexpr std::uint64_t kStepsPerRequest = 100;
// Few requests are among the slowest so far, unless a queue drains. Their walks count this many times.
constexpr std::uint64_t kWeightOfTheSlowest = 16;
constexpr std::size_t kMostPutOff = 65'536;

}  // namespace

// When a queue drains, each request can be the slowest so far, and have all those before it on its path. An
// analysis would ask for every one. So costly requests are offered in batches, with the slowest first.
void RequestOutlet::finished(const Request& request, Trail trail) {
  if (!request.began_earlier) endpoints_.count_complete(request.endpoint);
  if (put_off_.empty() && walker_.steps_taken() + extra_steps_ < kStepsAtFirst + kStepsPerRequest * offered_)
    return offer(request, trail);
  put_off_.emplace_back(request, trail);
  earliest_put_off_ = std::min(earliest_put_off_, request.start);
  if (put_off_.size() == kMostPutOff) catch_up();
}

void RequestOutlet::catch_up() {
  std::ranges::stable_sort(put_off_, std::greater{}, [](const auto& each) { return each.first.duration(); });
  for (const auto& [request, trail] : put_off_) offer(request, trail);
  put_off_.clear();
  earliest_put_off_ = kForever;
}

void RequestOutlet::offer(const Request& request, Trail trail) {
  ++offered_;
  if (request.began_earlier ? sink_.offer_partial(request) : sink_.offer(request)) {
    const std::uint64_t steps_before = walker_.steps_taken();
    hand_over(request, trail, walker_.walk(trail, request));
    if (Nanos& least = *std::ranges::min_element(slowest_); request.duration() > least) {
      least = request.duration();
      extra_steps_ += (kWeightOfTheSlowest - 1) * (walker_.steps_taken() - steps_before);
    }
  } else {
    abandon(request.id);
  }
}

bool RequestOutlet::offer_unfinished(const Request& request) {
  const bool is_wanted = sink_.offer_partial(request);
  if (!is_wanted) abandon(request.id);
  return is_wanted;
}

void RequestOutlet::walk_unfinished(const Request& request, Trail trail, Standstill& standstill,
                                    Chain known_holders) {
  Path path = walker_.walk(trail, request);
  standstill.add_holders(path, known_holders);
  hand_over(request, trail, path);
}

void RequestOutlet::show_call(SpanPosition wait) {
  const SpanLog& spans = walker_.history().spans;
  const Span& span = *spans.find(wait);
  if (!awaits_answer(span, walker_.traits())) return;
  const std::optional<Nanos> began = start_of_call(spans, walker_.traits(), wait);
  if (!began || !sink_.offer_call(*began)) return;
  // As for a request whose start was not seen, history may not reach that far back, which is no loss.
  const Path& path = walker_.walk(wait, {.start = *began, .end = span.end, .began_earlier = true});
  if (!path.calls.empty()) sink_.take_call(path.calls.back());
}

void RequestOutlet::hand_over(const Request& request, Trail trail, const Path& path) {
  if (RequestTimeline* timeline = sink_.wanted_timeline())
    *timeline = gather_timeline(walker_.history(), walker_.traits(), request, trail.last, path);
  sink_.take(request, path, annotations_.take(request));
}

}  // namespace longpole::go
