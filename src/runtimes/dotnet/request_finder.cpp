#include "runtimes/dotnet/request_finder.h"

#include <algorithm>
#include <utility>

#include "runtimes/dotnet/arrival.h"
#include "runtimes/dotnet/scene_gatherer.h"

namespace longpole::dotnet {
namespace {

constexpr Nanos kNotableDoubt = 10 * kMillisecond;
// Longer than a blocked thread takes to wake, even on a busy host.
constexpr Nanos kWakeUp = 10 * kMillisecond;

}  // namespace

void RequestFinder::on_start(StepId step, std::string method, std::string path) {
  const Step& start = *history_.steps.find(step);
  method.resize(std::min(method.size(), kMaxPathBytes));
  path.resize(std::min(path.size(), kMaxPathBytes));
  Open open{++counts_.started, start.time, start.thread, step, {}, std::move(method), std::move(path)};
  if (start.activity == 0) {
    alone_ = ++open_without_id_ == 1 ? std::optional(std::move(open)) : std::nullopt;
    return;
  }
  ++counts_.with_id;
  if (open_.size() == kMaxOpen) {
    warnings_.add(Warning::too_many_open_tasks);
    counts_.partial += open_.size();
    open_.clear();
  }
  if (!open_.insert_or_assign(start.activity, std::move(open)).second) ++counts_.partial;
}

// An error handler can route a request a second time; the first is what the client asked for.
void RequestFinder::on_routed(std::uint64_t activity, std::string_view values) {
  const auto found = open_.find(activity);
  if (found == open_.end() || found->second.endpoint) return;
  Open& open = found->second;
  // Values cannot be found in a path that was cut.
  if (open.path.size() < kMaxPathBytes) open.endpoint = routes_.routed(open.method, open.path, values);
}

void RequestFinder::on_resumed(StepId step) {
  Step* end = history_.steps.find(step);
  if (end == nullptr) return;
  const bool is_await = end->type == StepType::await_end;
  const Step* begin = history_.steps.find(is_await ? end->from : end->previous);
  const auto open = begin == nullptr ? open_.end() : open_.find(begin->activity);
  if (open == open_.end()) return;
  StepId& last_resumed = open->second.last_resumed;
  if (is_await) {
    if (begin->from == StepId::none) end->detail = index_of(std::exchange(last_resumed, step));
    return;
  }
  // An async method raises no event as it completes, but its last await has just ended.
  const Step* resumed = history_.steps.find(last_resumed);
  if (end->from == StepId::none && resumed != nullptr && resumed->time > begin->time &&
      end->time - resumed->time < kWakeUp) {
    end->from = last_resumed;
  }
}

void RequestFinder::on_stop(StepId step) {
  const std::uint64_t activity = history_.steps.find(step)->activity;
  const auto open = open_.find(activity);
  if (open == open_.end()) {
    on_stop_without_id(step);
    return;
  }
  complete(open->second, step);
  open_.erase(open);
}

void RequestFinder::on_stop_without_id(StepId step) {
  if (alone_ && counts_.with_id == 0 && !window_) {
    complete(*alone_, step);
  } else {
    ++counts_.partial;
  }
  alone_.reset();
  open_without_id_ -= std::min<std::uint64_t>(open_without_id_, 1);
}

void RequestFinder::complete(const Open& open, StepId stop) {
  const Step& last = *history_.steps.find(stop);
  const Step* first = history_.steps.find(open.start);
  const Arrival arrival = first == nullptr ? Arrival{open.started} : arrival_of(history_, *first);
  if (!is_whole(open, arrival.time, last.time)) {
    ++counts_.partial;
    return;
  }
  ++counts_.complete;
  counts_.unrouted += open.endpoint ? 0 : 1;
  counts_.changed_thread += open.thread == last.thread ? 0 : 1;
  counts_.arrived_unseen += arrival.doubt >= kNotableDoubt ? 1 : 0;

  const Request request{endpoint_of(open), {open.number}, arrival.time, last.time};
  if (!sink_.offer(request)) return;
  const RequestSteps steps{arrival.time, open.started, open.start, stop, open.last_resumed};
  const Path& path = walker_.walk(steps, last.time);
  if (Scene* scene = sink_.wanted_scene())
    *scene = gather_scene(history_, steps, path, walker_.resumed_on_path());
  sink_.take(request, path, {});
}

bool RequestFinder::is_whole(const Open& open, Nanos from, Nanos until) const {
  return (!window_ || open.started >= window_->start) && !spans_gap(from, until);
}

EndpointId RequestFinder::endpoint_of(const Open& open) {
  const EndpointId endpoint = open.endpoint ? *open.endpoint : routes_.unrouted(open.method, open.path);
  for (; endpoints_named_ < routes_.endpoints().size(); ++endpoints_named_) {
    sink_.name_endpoint(id_at<EndpointId>(endpoints_named_), routes_.endpoints()[endpoints_named_].name,
                        RequestOrigin::http);
  }
  return endpoint;
}

// One that spans a gap may have stopped in it.
void RequestFinder::offer_overdue(Nanos now, bool trace_has_ended) {
  const Nanos overdue_after = sink_.overdue_after();
  if (overdue_after == kForever) return;
  for (const auto& [activity, open] : open_) {
    if (now - open.started < std::max<Nanos>(overdue_after, 1) || !is_whole(open, open.started, now))
      continue;
    const Request so_far{endpoint_of(open), {open.number}, open.started, now};
    if (!sink_.offer_unfinished(so_far, trace_has_ended)) continue;
    // A path is walked back from its end, and this one has none yet.
    sink_.take(so_far, {{{open.started, now, 0, 1}}, {Link{}}, {kForever}}, {});
  }
}

void RequestFinder::note_gap(Nanos from, Nanos until) {
  until = std::max(from, until);
  for (auto after = gaps_.upper_bound(until); after != gaps_.begin() && std::prev(after)->second >= from;) {
    from = std::min(from, std::prev(after)->first);
    until = std::max(until, std::prev(after)->second);
    after = gaps_.erase(std::prev(after));
  }
  gaps_[from] = until;
  if (gaps_.size() <= kMaxGaps) return;
  const auto second = std::next(gaps_.begin());
  gaps_.begin()->second = second->second;
  gaps_.erase(second);
}

bool RequestFinder::spans_gap(Nanos from, Nanos until) const {
  const auto after = gaps_.upper_bound(until);
  return after != gaps_.begin() && std::prev(after)->second >= from;
}

void RequestFinder::open_window(TracedWindow window) {
  close_window();
  window_ = window;
}

void RequestFinder::close_window() {
  if (!window_) return;
  const Nanos middle = window_->start + (window_->end - window_->start) / 2;
  for (const auto& [activity, open] : open_) {
    outlasted_windows_ += open.started >= window_->start && open.started < middle ? 1 : 0;
  }
}

void RequestFinder::finish(RequestCatalog& catalog) {
  close_window();
  counts_.partial += open_.size() + open_without_id_;
  catalog = {routes_.endpoints(), RequestOrigin::http, counts_.partial};
}

}  // namespace longpole::dotnet
