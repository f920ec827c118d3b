#include "runtimes/dotnet/requests/arrival.h"

#include <algorithm>
#include <optional>

namespace longpole::dotnet {
namespace {

constexpr int kMaxSteps = 2000;
constexpr int kMaxQueues = 8;
// The socket thread is among the first to run after a pause.
constexpr Nanos kPollAfterPause = kMillisecond;

// A socket that becomes ready raises no event while the pool or the GC is stalled, so the arrival is
// estimated. One turn of the poller serves, in order, all the sockets that became ready while it was queued,
// so a request is placed by its rank among them. Just after a GC pause, it is placed at the pause's middle.
Arrival within_poll(const History& history, const Step& queued, const Step& poll, std::uint64_t rank) {
  if (const SocketBacklog::Turn* turn = history.sockets.turn_at(poll.time);
      turn != nullptr && turn->delay > poll.time - queued.time)
    return {std::max(turn->since, poll.time - turn->delay), turn->delay};
  const Nanos stall = poll.time - queued.time;
  const std::uint64_t place = history.has_one_poller ? rank + queued.detail : 0;
  const double share =
      static_cast<double>(place) / static_cast<double>(std::max(poll.detail, rank + 1) + queued.detail);
  const Arrival arrival{queued.time + static_cast<Nanos>(share * static_cast<double>(stall)),
                        place == 0 ? 0 : stall};

  const auto after = history.pauses.all().first_starting_from(queued.time);
  if (after == history.pauses.all().list().begin() || arrival.time > after[-1].end + kPollAfterPause)
    return arrival;
  const Nanos pause = after[-1].end - after[-1].start;
  return {std::min(arrival.time, after[-1].start + pause / 2), pause};
}

}  // namespace

Arrival arrival_of(const History& history, const Step& request_start) {
  // Only a chain of queues that leads back to a socket is known to be this request's all the way. Otherwise
  // only the last queue counts.
  std::optional<Arrival> last_queue;
  int queues = 0;
  const Step* step = history.steps.find(request_start.previous);
  for (int taken = 0; step != nullptr && taken < kMaxSteps && queues < kMaxQueues; ++taken) {
    if (step->type == StepType::dequeue) {
      const Step* queued = history.steps.find(step->from);
      if (queued == nullptr) break;
      if (step->source == Kind::network) return within_poll(history, *queued, *step, 0);
      const Step* poll = history.steps.find(queued->from);
      if (const Step* poller = poll == nullptr ? nullptr : history.steps.find(poll->from))
        return within_poll(history, *poller, *poll, queued->detail);
      if (++queues == 1) last_queue = {queued->time};
      step = queued;
    } else if (step->type == StepType::enqueue || step->type == StepType::await_begin ||
               step->type == StepType::await_end) {
      step = history.steps.find(step->previous);
    } else {
      break;
    }
  }
  return last_queue.value_or(Arrival{request_start.time});
}

}  // namespace longpole::dotnet
