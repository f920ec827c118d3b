#include "analysis/latency/stretch_record.h"

#include <algorithm>
#include <utility>

#include "analysis/ranking_thresholds.h"

namespace longpole {
namespace {

// Past this many places of waiting, each endpoint's further ones count as one.
constexpr std::size_t kMaxPlaces = 2000;
constexpr std::size_t kWaitersSampled = 16;
// Beyond that number, one is sampled only if it is the oldest so far.
constexpr std::size_t kMostWaitersSampled = 48;

}  // namespace

StretchRecord::Flow& StretchRecord::add_to_flow(const Request& request) {
  while (bin_at(request.end) >= kMaxBins) widen_bins();
  if (place_of(request.endpoint) >= flows_.size()) flows_.resize(place_of(request.endpoint) + 1);
  Flow& flow = flows_[place_of(request.endpoint)];
  if (bin_at(request.end) >= flow.bins.size()) flow.bins.resize(bin_at(request.end) + 1);
  if (!request.began_earlier) ++flow.bins[bin_at(std::min(request.start, request.end))].arrivals;
  if (request.is_unfinished) return flow;
  Bin& last = flow.bins[bin_at(request.end)];
  ++last.ends;
  last.time_taken += static_cast<double>(request.duration());
  from_ = std::min(from_, request.end);
  last_end_ = std::max(last_end_, request.end);
  return flow;
}

void StretchRecord::widen_bins() {
  ++bin_shift_;
  for (Flow& flow : flows_) {
    std::vector<Bin> wider((flow.bins.size() + 1) / 2);
    for (std::size_t index = 0; index < flow.bins.size(); ++index) {
      const Bin& part = flow.bins[index];
      Bin& sum = wider[index / 2];
      sum = {sum.arrivals + part.arrivals, sum.ends + part.ends, sum.time_taken + part.time_taken};
    }
    flow.bins = std::move(wider);
  }
}

void StretchRecord::count(const Request& finished) {
  add_to_flow(finished);
}

StretchRecord::Waiters& StretchRecord::waiters_with(const Request& request) {
  auto& waiters = flows_[place_of(request.endpoint)].waiters;
  std::pair place(request.waits_at, request.may_await_event);
  if (places_ >= kMaxPlaces && !waiters.contains(place)) place.first = StackId::none;
  const auto [entry, is_new] = waiters.try_emplace(place);
  places_ += is_new ? 1 : 0;
  entry->second.may_await_event = request.may_await_event;
  return entry->second;
}

bool StretchRecord::count_partial(const Request& request) {
  Flow& flow = add_to_flow(request);
  const Nanos age = request.duration();
  if (!request.is_unfinished) {
    flow.longest_late_end = std::max(flow.longest_late_end, age);
    ++flow.late_ends;
    return age >= kYoungestStuck && flow.late_sample.size() < kWaitersSampled;
  }
  Waiters& waiters = waiters_with(request);
  waiters.ages.push_back(age);
  waiters.began_earlier += request.began_earlier ? 1 : 0;
  const bool is_oldest = age > std::exchange(waiters.oldest, std::max(waiters.oldest, age));
  if (age < kYoungestStuck) return false;
  old_waiters_ += request.may_await_event ? 1 : 2;
  return waiters.sample.size() < (is_oldest ? kMostWaitersSampled : kWaitersSampled);
}

void StretchRecord::keep(const Request& request, RequestSummary summary) {
  (request.is_unfinished ? waiters_with(request).sample : flows_[place_of(request.endpoint)].late_sample)
      .push_back(std::move(summary));
}

// Where one capture is joined to the next, the requests of both are here.
void StretchRecord::end(Nanos from, Nanos until) {
  from_ = std::min(from_, from);
  until_ = std::max(from_, until);
}

const StretchRecord::Flow& StretchRecord::flow_of(EndpointId endpoint) const {
  static const Flow none;
  return place_of(endpoint) < flows_.size() ? flows_[place_of(endpoint)] : none;
}

}  // namespace longpole
