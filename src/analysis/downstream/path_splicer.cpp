#include "analysis/downstream/path_splicer.h"

#include <algorithm>
#include <iterator>
#include <map>

#include "analysis/downstream/callee_rows.h"
#include "analysis/downstream/common_path.h"

namespace longpole {
namespace {

constexpr std::size_t kMostHops = 8;
// Once this many of its callees' segments have been read, a request's further calls are not followed.
constexpr std::size_t kMostSplicedSegments = 100'000;

}  // namespace

// Writes the segments that take the place of one that waited for a call.
class PathSplicer::Writer {
 public:
  // The caller's chain ends at `wait`. What follows that is only a library reading the socket.
  Writer(Path& spliced, const Path& path, const Segment& segment, const Link& wait)
      : spliced_(spliced),
        segment_(segment),
        caller_(path.chain(segment).data(), &wait + 1),
        reached_(segment.start) {
    caller_.back().kind = Kind::network;
    caller_.back().release = StackId::none;
  }

  void add_until(Nanos end, Chain rest, std::uint32_t slack, std::uint32_t calls, ActorId actor) {
    end = std::min(end, segment_.end);
    if (end <= reached_) return;
    spliced_.segments.push_back(
        {std::exchange(reached_, end), end, static_cast<std::uint32_t>(spliced_.links.size()),
         static_cast<std::uint32_t>(caller_.size() + rest.size()), slack, calls, actor});
    spliced_.links.insert(spliced_.links.end(), caller_.begin(), caller_.end());
    spliced_.links.insert(spliced_.links.end(), rest.begin(), rest.end());
  }

  // The call is counted in the first stretch that is the caller's, since the callee's have counts of their
  // own.
  void add_own_until(Nanos end, Chain rest) {
    if (std::min(end, segment_.end) > reached_)
      add_until(end, rest, segment_.slack, std::exchange(calls_, 0), segment_.actor);
  }

  // `before` is for the time before the callee's path, and `unknown` for its segments without links.
  void add_callee(const Path& callee, Nanos offset, const Link& before, const Link& unknown) {
    if (callee.segments.empty()) return;
    add_own_until(std::max(callee.segments.front().start - offset, reached_ + (calls_ > 0 ? 1 : 0)),
                  {&before, 1});
    std::map<std::uint32_t, std::uint32_t> slacks;
    for (auto each = std::ranges::upper_bound(callee.segments, reached_ + offset, {}, &Segment::end);
         each != callee.segments.end() && reached_ < segment_.end; ++each) {
      if (each->link_count == 0) {
        add_own_until(each->end - offset, {&unknown, 1});
        continue;
      }
      const auto [slack, is_new] = slacks.try_emplace(each->slack, segment_.slack);
      if (is_new && callee.slacks[each->slack] < spliced_.slacks[segment_.slack]) {
        slack->second = static_cast<std::uint32_t>(spliced_.slacks.size());
        spliced_.slacks.push_back(callee.slacks[each->slack]);
      }
      add_until(each->end - offset, callee.chain(*each), slack->second, each->calls, each->actor);
    }
  }

 private:
  Path& spliced_;
  const Segment& segment_;
  std::vector<Link> caller_;
  Nanos reached_;
  std::uint32_t calls_ = segment_.calls;
};

PathSplicer::PathSplicer(const ServiceGraph& graph, StackTable& stacks, RequestSink& next)
    : ForwardingSink(next), graph_(graph), stacks_(stacks) {
  for (const SurveyedService& service : graph.services()) {
    const auto id = id_at<ServiceId>(adoptions_.size());
    adoptions_.push_back(graph.is_called(id) ? stacks.adopt(service.survey->stacks(), id, service.name)
                                             : StackTable::Adoption{});
  }
}

void PathSplicer::set_origin(Nanos origin) {
  origin_ = origin;
  next().set_origin(origin);
}

// Snapshots of one stream can share their origin.
std::optional<std::size_t> PathSplicer::log_of(const Request& request) const {
  std::optional<std::size_t> found;
  for (std::size_t number = 0; number < graph_.matcher().log_count(); ++number) {
    const TrafficLog& log = graph_.matcher().log(number);
    if (log.service != ServiceId::own || log.origin != origin_) continue;
    if (log.window_at(request.start) != nullptr && log.window_at(request.end) != nullptr) return number;
    found = found.value_or(number);
  }
  return found;
}

void PathSplicer::take(const Request& request, const Path& path, std::vector<Annotation> annotations) {
  RequestTimeline* timeline = std::exchange(timeline_, nullptr);
  const std::optional<std::size_t> log = path.calls.empty() ? std::nullopt : log_of(request);
  if (!log) return next().take(request, path, std::move(annotations));
  std::vector<std::size_t> sources;
  segments_read_ = 0;
  const Path spliced = splice(path, {*log, {request.id.subject, request.id.ordinal}},
                              request.is_unfinished ? request.end : kForever, &sources);
  if (timeline != nullptr && !timeline->actors.empty()) add_callee_rows(*timeline, spliced, sources, stacks_);
  next().take(request, spliced, std::move(annotations));
}

void PathSplicer::adopt_links(std::span<Link> links, ServiceId service) const {
  const StackTable::Adoption& ids = adoptions_[index_of(service)];
  for (Link& link : links) {
    link.service = service;
    link.detail = ids.of(link.detail);
    for (StackId* stack : {&link.stack, &link.before, &link.release}) *stack = ids.of(*stack);
  }
}

Path PathSplicer::stored_path_of(const TrafficLog& log, const IncomingRequest& request) {
  const StackTable::Adoption& ids = adoptions_[index_of(log.service)];
  Path path = graph_.services()[index_of(log.service)].survey->paths().get(request.path);
  adopt_links(path.links, log.service);
  const std::string& name = log.endpoints[index_of(request.endpoint)];
  const TextId endpoint = stacks_.intern_text(name.empty() ? "(unnamed)" : name);
  for (const Segment& segment : path.segments) {
    path.links[segment.first_link].role = Role::called;
    path.links[segment.first_link].callee = endpoint;
  }
  for (OutgoingCall& call : path.calls) {
    call.stack = ids.of(call.stack);
    call.text = ids.of(call.text);
  }
  return path;
}

PathSplicer::Continuation PathSplicer::continue_call(std::size_t log, const OutgoingCall& call,
                                                     bool is_open) {
  const CallMatch match = graph_.matcher().match(log, call, is_open, stacks_);
  if (!match.has_callee() || !graph_.is_called(graph_.matcher().log(match.log).service)) return {};
  if (match.outcome == CallMatch::Outcome::matched) return {match, path_of(match.log, match.request)};
  std::vector<Path> paths;
  for (const std::uint32_t request : match.witnesses) {
    if (paths.emplace_back(path_of(match.log, request)).segments.empty()) return {match};
  }
  return {match, paths.empty() ? Path{} : common_path(paths, stacks_)};
}

Path PathSplicer::path_of(std::size_t log, std::size_t number) {
  const TrafficLog& callee = graph_.matcher().log(log);
  const IncomingRequest& request = callee.requests[number];
  const Place place{log, request.id};
  if (request.path == StoredPathId::none || on_the_way_.size() > kMostHops ||
      std::ranges::count(on_the_way_, place) > 0)
    return {};
  const Path stored = stored_path_of(callee, request);
  segments_read_ += stored.segments.size();
  return splice(stored, place, request.is_open ? request.end : kForever, nullptr);
}

Path PathSplicer::splice(const Path& path, Place place, Nanos open_at, std::vector<std::size_t>* sources) {
  on_the_way_.push_back(place);
  Path spliced{.slacks = path.slacks, .calls = path.calls};
  const OutgoingCall* current = nullptr;
  Continuation onward;
  for (const Segment& segment : path.segments) {
    const Link* wait = segments_read_ < kMostSplicedSegments ? path.link_awaiting_answer(segment) : nullptr;
    const OutgoingCall* call = wait == nullptr ? nullptr : path.call_around(segment);
    if (call != nullptr && std::exchange(current, call) != call)
      onward = continue_call(place.log, *call, call->answered == open_at);
    if (call != nullptr && onward.match.has_callee() && segment.end > call->sent) {
      Writer writer(spliced, path, segment, *wait);
      write_onward(writer, *call, *wait, onward);
    } else {
      spliced.segments.push_back(segment);
      spliced.segments.back().first_link = static_cast<std::uint32_t>(spliced.links.size());
      std::ranges::copy(path.chain(segment), std::back_inserter(spliced.links));
    }
    if (sources != nullptr) sources->resize(spliced.segments.size(), &segment - path.segments.data());
  }
  on_the_way_.pop_back();
  return spliced;
}

void PathSplicer::write_onward(Writer& writer, const OutgoingCall& call, const Link& wait,
                               const Continuation& onward) {
  const CallMatch& match = onward.match;
  const TrafficLog& callee = graph_.matcher().log(match.log);
  const Link unfollowed{.role = Role::waited_for,
                        .kind = Kind::network,
                        .wait_on = wait.wait_on,
                        .service = callee.service,
                        .callee = stacks_.intern_text(stacks_.service(callee.service).label)};
  Link transit = unfollowed;
  transit.wait_on = WaitOn::transit;
  if (match.pause != nullptr) {
    Path paused{.links = match.pause->chain, .slacks = {kForever}};
    adopt_links(paused.links, callee.service);
    paused.links.front().role = Role::called;
    paused.links.front().callee = stacks_.intern_text("the request");
    paused.segments = {
        {match.pause->start, match.pause->end, 0, static_cast<std::uint32_t>(paused.links.size())}};
    writer.add_callee(paused, match.offset, transit, unfollowed);
  }
  if (match.outcome == CallMatch::Outcome::matched) {
    const IncomingRequest& request = callee.requests[match.request];
    writer.add_own_until(request.start - match.offset, {&transit, 1});
    writer.add_callee(onward.path, match.offset, transit, unfollowed);
    // What an open request did after its recording ended is not known.
    writer.add_own_until(request.is_open ? kForever : request.end - match.offset, {&unfollowed, 1});
    return writer.add_own_until(kForever, {&transit, 1});
  }
  if (match.outcome == CallMatch::Outcome::in_transit)
    writer.add_own_until(call.answered - match.at_most, {&transit, 1});
  writer.add_callee(onward.path, match.offset, unfollowed, unfollowed);
  writer.add_own_until(kForever, {&unfollowed, 1});
}

}  // namespace longpole
