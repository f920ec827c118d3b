#include "runtimes/dotnet/requests/request_finder.h"

#include <fmt/format.h>

#include <algorithm>
#include <utility>

#include "base/lower_case.h"
#include "base/text.h"
#include "runtimes/dotnet/requests/arrival.h"
#include "runtimes/dotnet/requests/route_template.h"
#include "runtimes/dotnet/walk/timeline_gatherer.h"

namespace longpole::dotnet {
namespace {

constexpr Nanos kNotableDoubt = 10 * kMillisecond;
// Longer than a blocked thread takes to wake, even on a busy host.
constexpr Nanos kWakeUp = 10 * kMillisecond;
constexpr Nanos kLatestDelivery = kSecond;
constexpr std::size_t kStreamsNamed = 5;
constexpr std::size_t kUsualAwaits = 8;

// Over HTTP/2, a WebSocket opens with CONNECT and keeps the status 200.
bool is_streamed(std::string_view method, std::string_view status, std::string_view content_type) {
  const auto is_of_type = [content_type](std::string_view type) {
    return std::ranges::equal(content_type.substr(0, type.size()), type, {}, lower_case_letter);
  };
  return status == "101" || (method == "CONNECT" && status == "200") || is_of_type("text/event-stream") ||
         is_of_type("multipart/x-mixed-replace");
}

}  // namespace

void RequestFinder::on_start(StepId step, std::string method, std::string path) {
  const Step& start = *history_.steps.find(step);
  if (has_already_stopped(start)) return;
  method.resize(std::min(method.size(), kMaxPathBytes));
  path.resize(std::min(path.size(), kMaxPathBytes));
  ++counts_.started;
  Open* open = start.activity == 0 ? open_without_id() : &open_with_id(start.activity);
  if (open == nullptr) return;
  open->number = counts_.started;
  open->started = start.time;
  open->thread = start.thread;
  open->start = step;
  open->method = std::move(method);
  open->path = std::move(path);
}

// A live session can deliver one thread's events late, so that a start comes after its own stop. The stop has
// been counted as a partial request, and the start would stay open for ever, as if it were stuck.
bool RequestFinder::has_already_stopped(const Step& start) {
  if (unpaired_stops_.empty()) return false;
  if (start.time - last_unpaired_stop_ > kLatestDelivery) unpaired_stops_ = {};
  return unpaired_stops_.erase(start.activity) > 0;
}

RequestFinder::Open* RequestFinder::open_without_id() {
  alone_.reset();
  return ++open_without_id_ == 1 ? &alone_.emplace(Open{}) : nullptr;
}

RequestFinder::Open& RequestFinder::open_with_id(std::uint64_t activity) {
  ++counts_.with_id;
  if (open_.size() == kMaxOpen) shrink_older_half();
  Open& open = open_[activity];
  if (open.number != 0) {
    ++counts_.partial;
    open = {};
  }
  return open;
}

void RequestFinder::shrink_older_half() {
  if (old_.size() >= kMaxOld) {
    warnings_.add(Warning::too_many_open_tasks);
    counts_.partial += std::exchange(old_, {}).size();
  }
  open_.erase_if([this](const auto& entry) {
    const Open& open = entry.second;
    if (open.number + kMaxOpen / 2 > counts_.started) return false;
    old_[entry.first] = {open.number, open.started, endpoint_of(open)};
    return true;
  });
}

// An error handler can route a request a second time; the first is what the client asked for.
void RequestFinder::on_routed(std::uint64_t activity, std::string_view values) {
  Open* found = open_.find(activity);
  if (found == nullptr || found->endpoint) return;
  Open& open = *found;
  // Values cannot be found in a path that was cut.
  if (open.path.size() < kMaxPathBytes)
    open.endpoint = routes_.routed(open.method, rebuild_template(open.path, values));
}

// The response is reported only as it ends, which for a stream may be long after the trace.
void RequestFinder::on_connection_header(std::uint64_t activity, std::string_view value) {
  Open* open = value.empty() ? nullptr : open_.find(activity);
  if (open == nullptr) return;
  const std::string options = lower_case(value);
  open->asks_for_upgrade = contains(options, "upgrade") && !contains(options, "http2-settings");
}

// Without this the route is rebuilt, which can go wrong where one value equals another part of the path.
void RequestFinder::on_template(std::uint64_t activity, std::string_view route_template) {
  Open* found = open_.find(activity);
  if (found == nullptr || route_template.empty() || std::exchange(found->has_template, true)) return;
  Open& open = *found;
  if (open.path.size() < kMaxPathBytes)
    open.endpoint = routes_.routed(open.method, apply_template(open.path, route_template));
}

void RequestFinder::on_response(std::uint64_t activity, std::string_view status,
                                std::string_view content_type, std::string_view trace_id) {
  Open* found = open_.find(activity);
  if (found == nullptr) return;
  Open& open = *found;
  if (trace_id.find_first_not_of('0') != std::string_view::npos)
    open.trace_id = trace_id.substr(0, kMaxPathBytes);
  open.is_stream = is_streamed(open.method, status, content_type);
  if (open.asks_for_upgrade && !*open.is_stream && status.starts_with('2'))
    never_upgraded_.insert(endpoint_of(open));
  if (*open.is_stream) {
    streams_[endpoint_of(open)].are_usual = true;
  } else if (!streams_.empty() && status == "200") {
    if (const auto known = streams_.find(endpoint_of(open)); known != streams_.end())
      known->second.are_usual = false;
  }
}

void RequestFinder::on_streaming_method(std::uint64_t activity) {
  if (const Open* open = open_.find(activity)) streams_[endpoint_of(*open)].are_all = true;
  if (const auto finished = finished_endpoints_.find(activity); finished != finished_endpoints_.end())
    streams_[finished->second].are_all = true;
}

std::span<const StepId> RequestFinder::awaits_of(std::uint64_t activity) const {
  const Open* open = open_.find(activity);
  return open == nullptr ? std::span<const StepId>() : open->awaits;
}

std::uint64_t RequestFinder::endpoint_number(std::uint64_t activity) const {
  if (const auto finished = finished_endpoints_.find(activity); finished != finished_endpoints_.end())
    return 1 + index_of(finished->second);
  const Open* open = open_.find(activity);
  const std::optional<EndpointId> endpoint = open == nullptr ? std::nullopt : open->endpoint;
  return endpoint ? 1 + index_of(*endpoint) : 0;
}

void RequestFinder::on_timed_out(StepId await_begin) {
  hung_children_.on_timed_out(await_begin, awaits_of(history_.steps.find(await_begin)->activity));
}

void RequestFinder::on_await(StepId step) {
  const Step* begin = history_.steps.find(step);
  Open* open = begin == nullptr ? nullptr : open_.find(begin->activity);
  if (open == nullptr) return;
  std::vector<StepId>& awaits = open->awaits;
  if (awaits.size() == kMaxAwaits) {
    std::erase_if(awaits, [this](StepId id) {
      const Step* await = history_.steps.find(id);
      return await == nullptr || await->is_over;
    });
    if (awaits.size() > kMaxAwaits / 2) awaits.erase(awaits.begin(), awaits.end() - kMaxAwaits / 2);
  }
  if (awaits.empty()) awaits.reserve(kUsualAwaits);
  awaits.push_back(step);
}

void RequestFinder::on_resumed(StepId step) {
  Step* end = history_.steps.find(step);
  if (end == nullptr) return;
  const bool is_await = end->type == StepType::await_end;
  const Step* begin = history_.steps.find(is_await ? end->from : end->previous);
  Open* open = begin == nullptr ? nullptr : open_.find(begin->activity);
  if (open == nullptr) return;
  StepId& last_resumed = open->last_resumed;
  if (is_await) {
    if (begin->from == StepId::none) end->detail = index_of(std::exchange(last_resumed, step));
    hung_children_.on_resumed(*end, open->awaits);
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
  last_stop_ = history_.steps.find(step)->time;
  if (const auto old = old_.find(activity); old != old_.end()) {
    Open open{.number = old->second.number, .started = old->second.started, .endpoint = old->second.endpoint};
    old_.erase(old);
    return complete(open, step);
  }
  Open* open = open_.find(activity);
  if (open == nullptr) {
    if (activity != 0 && unpaired_stops_.size() < kMaxOpen) {
      unpaired_stops_.insert(activity);
      last_unpaired_stop_ = last_stop_;
    }
    on_stop_without_id(step);
    return;
  }
  complete(*open, step);
  open_.erase(activity);
}

void RequestFinder::on_stop_without_id(StepId step) {
  if (alone_ && counts_.with_id == 0 && !window_) {
    complete(*alone_, step);
  } else {
    ++counts_.partial;
    if (open_without_id_ == 0) end_late(kUnknownEndpoint, step);
  }
  alone_.reset();
  open_without_id_ -= std::min<std::uint64_t>(open_without_id_, 1);
}

void RequestFinder::complete(Open& open, StepId stop) {
  if (is_stream(open)) {
    leave_out(endpoint_of(open));
    return;
  }
  const Step& last = *history_.steps.find(stop);
  const Step* first = history_.steps.find(open.start);
  const Arrival arrival = first == nullptr ? Arrival{open.started} : arrival_of(history_, *first);
  if (!is_whole(open, arrival.time, last.time)) {
    ++counts_.partial;
    if (window_ && open.started < window_->start) end_late(endpoint_of(open), stop);
    return;
  }
  const EndpointId endpoint = endpoint_of(open);
  if (last.activity != 0) finished_endpoints_[last.activity] = endpoint;
  finished_.emplace_back(Request{endpoint, {open.number}, arrival.time, last.time},
                         RequestSteps{arrival.time, open.started, open.start, stop, open.last_resumed},
                         RequestLabels{std::move(open.trace_id), std::move(open.path)},
                         open.endpoint.has_value(), open.thread != last.thread,
                         arrival.doubt >= kNotableDoubt);
}

void RequestFinder::end_late(EndpointId endpoint, StepId stop) {
  const Nanos end = history_.steps.find(stop)->time;
  const Nanos start = std::min(stretch_start_, end);
  finished_.push_back({{.endpoint = endpoint, .start = start, .end = end, .began_earlier = true},
                       {start, start, stop, stop}});
}

void RequestFinder::walk_finished() {
  for (const Finished& each : finished_) {
    if (each.request.began_earlier) {
      offer_and_walk(each.request, each.steps, history_, walker_, sink_);
      continue;
    }
    if (const auto known = streams_.find(each.request.endpoint);
        known != streams_.end() && known->second.are_all) {
      leave_out(each.request.endpoint);
      continue;
    }
    ++counts_.complete;
    counts_.unrouted += each.is_routed ? 0 : 1;
    counts_.changed_thread += each.changed_thread ? 1 : 0;
    counts_.arrived_unseen += each.arrived_unseen ? 1 : 0;
    sink_.label_next(each.labels);
    if (sink_.wants_calls()) show_calls(each.steps);
    offer_and_walk(each.request, each.steps, history_, walker_, sink_);
  }
  finished_.clear();
  finished_endpoints_.clear();
}

// A call has several awaits, one inside another. The outermost ends last, and so is met first.
void RequestFinder::show_calls(const RequestSteps& request) {
  boost::unordered_flat_set<Nanos> shown;
  StepId id = request.last_resumed;
  for (const Step* end = nullptr; (end = history_.steps.find(id)) != nullptr;
       id = id_at<StepId>(end->detail)) {
    const Step* begin = history_.steps.find(end->from);
    const std::optional<Nanos> began = begin == nullptr ? std::nullopt : walker_.start_of_call(*begin);
    if (!began || !shown.insert(*began).second || !sink_.offer_call(*began)) continue;
    const Path& path = walker_.walk_await(id, begin->time);
    if (!path.calls.empty()) sink_.take_call(path.calls.back());
  }
}

void RequestFinder::begin_own_stall(Nanos time) {
  end_own_stall(time);
  if (own_stalls_.size() == kMaxGaps) own_stalls_.pop_front();
  own_stalls_.emplace_back(time, kForever);
}

void RequestFinder::end_own_stall(Nanos time) {
  if (!own_stalls_.empty()) own_stalls_.back().second = std::min(own_stalls_.back().second, time);
}

bool RequestFinder::is_mostly_stalled(Nanos from, Nanos until) const {
  Nanos stalled = 0;
  for (auto stall = own_stalls_.rbegin(); stall != own_stalls_.rend() && stall->second > from; ++stall) {
    stalled += std::max<Nanos>(0, std::min(until, stall->second) - std::max(from, stall->first));
  }
  return stalled > 0 && 2 * stalled >= until - from;
}

bool RequestFinder::is_whole(const Open& open, Nanos from, Nanos until) const {
  return (!window_ || open.started >= window_->start) && !spans_gap(from, until) &&
         !is_mostly_stalled(from, until);
}

EndpointId RequestFinder::endpoint_of(const Open& open) {
  const EndpointId endpoint = open.endpoint ? *open.endpoint : routes_.unrouted(open.method, open.path);
  name_new_endpoints();
  return endpoint;
}

EndpointId RequestFinder::endpoint_named(std::string_view name) {
  const EndpointId endpoint = routes_.named(name);
  name_new_endpoints();
  return endpoint;
}

void RequestFinder::name_new_endpoints() {
  for (; endpoints_named_ < routes_.endpoints().size(); ++endpoints_named_)
    sink_.name_endpoint(id_at<EndpointId>(endpoints_named_), routes_.endpoints()[endpoints_named_].name);
}

bool RequestFinder::is_stream(const Open& open) {
  const auto known = streams_.empty() ? streams_.end() : streams_.find(endpoint_of(open));
  return known != streams_.end() &&
         (known->second.are_all || open.is_stream.value_or(known->second.are_usual));
}

void RequestFinder::leave_out(EndpointId stream) {
  ++streams_[stream].count;
  ++counts_.streams;
}

// A request that spans a gap is skipped, since it may have stopped in the gap.
void RequestFinder::for_each_unfinished(Nanos from, Nanos until, const OpenRequestVisitor& visit) {
  const auto consider = [&](std::uint64_t activity, const Open& open) {
    if (open.started < from || open.started >= until || spans_gap(open.started, until) ||
        is_mostly_stalled(open.started, until) || is_stream(open))
      return;
    visit({{endpoint_of(open), {open.number}, open.started, until},
           activity,
           open.awaits,
           open.path,
           open.method == "CONNECT" ||
               (open.asks_for_upgrade && !never_upgraded_.contains(endpoint_of(open)))});
  };
  for (const auto& [activity, old] : old_)
    consider(activity, {.number = old.number, .started = old.started, .endpoint = old.endpoint});
  for (const auto& [activity, open] : open_) consider(activity, open);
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
  const Nanos start = window_->start;
  const Nanos middle = start + (window_->end - start) / 2;
  for (const auto& [activity, open] : open_) {
    outlasted_windows_ += open.started >= start && open.started < middle && !is_stream(open) ? 1 : 0;
  }
}

void RequestFinder::warn_of_streams() {
  std::vector<std::string> named;
  named.reserve(streams_.size());
  for (const auto& [endpoint, streams] : streams_) {
    named.push_back(
        fmt::format("{} of {}", with_commas(streams.count), routes_.endpoints()[index_of(endpoint)].name));
  }
  if (named.size() > kStreamsNamed) {
    named.resize(kStreamsNamed);
    named.emplace_back("others");
  }
  if (!named.empty()) warnings_.add(Warning::streams_left_out, fmt::format("{}", fmt::join(named, ", ")));
}

void RequestFinder::finish(RequestCatalog& catalog) {
  close_window();
  counts_.partial += open_without_id_ + old_.size();
  for (const auto& [activity, open] : open_) {
    if (is_stream(open)) {
      leave_out(endpoint_of(open));
    } else {
      ++counts_.partial;
    }
  }
  warn_of_streams();
  catalog = {.endpoints = routes_.endpoints(), .partial_requests = counts_.partial};
}

}  // namespace longpole::dotnet
