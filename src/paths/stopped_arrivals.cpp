#include "paths/stopped_arrivals.h"

#include <algorithm>
#include <iterator>
#include <utility>

#include "base/text.h"
#include "model/request_timeline.h"

namespace longpole {
namespace {

constexpr std::uint64_t kFewestForARate = 10;
constexpr std::size_t kMostRemembered = 1000;
// Warn if more than one request in this many has an estimate. Fewer can hardly move p99.
constexpr std::uint64_t kRequestsPerEstimate = 100;

Request with_unseen(Request request, Nanos unseen) {
  request.start -= unseen;
  request.unseen = unseen;
  return request;
}

}  // namespace

bool StoppedArrivals::offer(const Request& request) {
  unseen_ = 0;
  if (request.is_background || !are_from_clients_) return next().offer(request);
  if (stops_.may_touch(ThreadId::none)) {
    stop_ = stops_.just_before(request.start);
    if (stop_ != nullptr && offered_ >= kFewestForARate) unseen_ = estimate_wait(request, *stop_);
    if (stops_.just_before(request.end) != nullptr) ends_.push_back(request.end);
    if (ends_.size() > kMostRemembered) ends_.pop_front();
  }
  ++offered_;
  first_start_ = std::min(first_start_, request.start);
  last_end_ = std::max(last_end_, request.end);
  if (unseen_ == 0) return next().offer(request);
  ++estimated_;
  return next().offer(with_unseen(request, unseen_));
}

bool StoppedArrivals::offer_partial(const Request& request) {
  unseen_ = 0;
  return next().offer_partial(request);
}

// Requests are taken to have come evenly from the stop's start, so only as many are dated back as usually
// come in that time.
Nanos StoppedArrivals::estimate_wait(const Request& request, const Stop& stop) {
  if (crowds_.size() > kMostRemembered) crowds_.erase(crowds_.begin());
  const Nanos spacing =
      (std::min(last_end_, stop.end - stop.length) - first_start_) / static_cast<Nanos>(offered_);
  if (spacing <= 0) return 0;
  Crowd& crowd = crowds_.try_emplace(stop.end, Crowd{spacing}).first->second;
  // A client that waits for each answer sends its next request after the stop, and that one has not queued.
  const auto answered = std::ranges::count_if(
      ends_, [&](Nanos end) { return end > stop.start + stop.length / 2 && end < request.start; });
  if (answered > crowd.successors) {
    ++crowd.successors;
    return 0;
  }

  const Nanos resumed = std::min(request.start, stop.end);
  const Nanos arrival =
      std::max<Nanos>(0, resumed - stop.length + crowd.spacing * crowd.queued++ + crowd.spacing / 2);
  return arrival < resumed ? request.start - arrival : 0;
}

void StoppedArrivals::take(const Request& request, const Path& path, std::vector<Annotation> annotations) {
  RequestTimeline* timeline = std::exchange(timeline_, nullptr);
  const Nanos unseen = std::exchange(unseen_, 0);
  if (timeline != nullptr)
    std::ranges::copy(stops_.overlapping(request.start - unseen, request.end),
                      std::back_inserter(timeline->pauses));
  if (unseen == 0) return next().take(request, path, std::move(annotations));

  Path longer = path;
  write_stop({}, stops_.overlay_of(*stop_, request.start - unseen, request.start), longer.links,
             [](const Link& link, std::vector<Link>& links) { links.push_back(link); });
  longer.segments.insert(longer.segments.begin(),
                         {.start = request.start - unseen,
                          .end = request.start,
                          .first_link = static_cast<std::uint32_t>(path.links.size()),
                          .link_count = static_cast<std::uint32_t>(longer.links.size() - path.links.size())});
  if (timeline != nullptr) timeline->places.insert(timeline->places.begin(), 0);
  next().take(with_unseen(request, unseen), longer, std::move(annotations));
}

void StoppedArrivals::warn_of_estimates(Warnings& warnings, std::uint64_t others) const {
  const std::uint64_t count = std::max(estimated_, others);
  if (kRequestsPerEstimate * count > offered_)
    warnings.add(Warning::arrival_estimated, counted(count, "request"));
}

}  // namespace longpole
