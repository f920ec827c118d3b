#include "analysis/downstream/traffic_survey.h"

#include <algorithm>
#include <bit>
#include <boost/sort/flat_stable_sort/flat_stable_sort.hpp>
#include <functional>
#include <numeric>
#include <utility>

#include "base/hash.h"

namespace longpole {
namespace {

// Calls are kept in whole slices of time, since a call's neighbours tell which requests are not its own.
constexpr Nanos kSlice = 50 * kMillisecond;
constexpr Nanos kLeastSurveyed = 1500 * kMillisecond;
constexpr std::uint32_t kMostThinning = 1 << 16;
// Past the limit on segments, the slowest one request in this many is walked, and one in this many others.
constexpr std::uint32_t kRequestsPerSlowOne = 25;
constexpr std::uint64_t kRequestsPerWalk = 64;
constexpr std::size_t kMostHalvings = 32;

}  // namespace

void TrafficSurvey::begin_recording(StopFlag* enough) {
  enough_ = enough;
  first_call_ = kForever;
  log_ = {.service = service_};
  trace_ = 0;
  full_at_ = kForever;
  calls_.clear();
  known_sites_.clear();
  site_numbers_.clear();
  durations_.clear();
}

void TrafficSurvey::label_next(const RequestLabels& labels) {
  trace_ = labels.trace_id.empty() ? 0 : std::hash<std::string>()(labels.trace_id);
}

bool TrafficSurvey::offer(const Request& request) {
  if (requests_ + log_.requests.size() >= limits_.requests) {
    if (full_at_ == kForever) full_at_ = request.start;
    return false;
  }
  log_.requests.push_back({request.start, request.end, trace_, request.id, request.endpoint,
                           StoredPathId::none, request.is_unfinished});
  return is_worth_walking(request);
}

// A request that began before the recording cannot be placed in any call.
bool TrafficSurvey::offer_partial(const Request& request) {
  return !request.began_earlier && request.endpoint != kUnknownEndpoint && offer(request);
}

// Each time that the store grows by its limit again, half as many are walked.
bool TrafficSurvey::is_worth_walking(const Request& request) {
  if (index_of(request.endpoint) >= durations_.size()) durations_.resize(index_of(request.endpoint) + 1);
  DurationCounts& counts = durations_[index_of(request.endpoint)];
  const auto bits = static_cast<std::size_t>(std::bit_width(static_cast<std::uint64_t>(request.duration())));
  auto* const own = counts.begin() + std::min(bits, counts.size() - 1);
  ++*own;
  const std::size_t times_full = paths_.segment_count() / limits_.segments;
  if (times_full == 0) return true;
  const std::uint32_t as_slow = std::reduce(own, counts.end());
  const bool is_slow =
      request.is_unfinished || (kRequestsPerSlowOne - 1) * as_slow <= std::reduce(counts.begin(), own);
  const std::uint64_t one_in = (is_slow ? 1 : kRequestsPerWalk)
                               << std::min(2 * (times_full - 1), kMostHalvings);
  return scramble(log_.requests.size()) % one_in == 0;
}

void TrafficSurvey::take(const Request& request, const Path& path, std::vector<Annotation> /*annotations*/) {
  log_.requests.back().path = paths_.add(path);
  if (request.is_unfinished && !path.calls.empty() && path.calls.back().answered == request.end)
    add_call(path.calls.back(), true);
}

void TrafficSurvey::end_stretch(Nanos from, Nanos until) {
  log_.windows.push_back({from, until});
}

bool TrafficSurvey::is_in_kept_slice(Nanos time) const {
  return static_cast<std::uint64_t>(time / kSlice) % log_.thinning == 0;
}

void TrafficSurvey::add_call(const OutgoingCall& call, bool is_open) {
  if (!is_in_kept_slice(call.began)) return;
  const auto [site, is_new] = known_sites_.try_emplace(
      pack(static_cast<std::uint32_t>(call.stack), static_cast<std::uint32_t>(call.text)));
  if (is_new) {
    const std::uint64_t key = site_key_of(call, stacks_);
    const auto [number, is_new_key] = site_numbers_.try_emplace(key, log_.sites.size());
    if (is_new_key) log_.sites.push_back({key, call.stack, call.text});
    site->second = number->second;
    // The user's own frames tell whose call it is.
    StackId& shown = log_.sites[site->second].stack;
    if (stacks_.best_owner(call.stack) > stacks_.best_owner(shown)) shown = call.stack;
  }
  calls_[call.began] = {call.began, call.sent, call.answered, trace_, site->second, is_open};
  if (calls_.size() > limits_.calls) thin_calls();
  first_call_ = std::min(first_call_, call.began);
  if (enough_ != nullptr && log_.thinning > 1 && call.began - first_call_ >= kLeastSurveyed) enough_->raise();
}

void TrafficSurvey::thin_calls() {
  if (log_.thinning == kMostThinning) return calls_.clear();
  log_.thinning *= 2;
  boost::unordered::erase_if(calls_, [this](const auto& entry) { return !is_in_kept_slice(entry.first); });
}

// Two snapshots of one process can overlap. A request that was in both would be its own rival.
void TrafficSurvey::drop_repeats() {
  constexpr Nanos kBlur = 512;  // Two readings of one event may differ by a few nanoseconds.
  for (const TrafficLog& earlier : logs_) {
    const Nanos shift = log_.origin - earlier.origin;
    std::erase_if(log_.requests, [&](const IncomingRequest& request) {
      const std::size_t same = earlier.first_request_from(request.start + shift - kBlur);
      return same < earlier.requests.size() &&
             earlier.requests[same].start <= request.start + shift + kBlur && !earlier.requests[same].is_open;
    });
    std::erase_if(log_.calls, [&](const SentCall& call) {
      const auto same =
          std::ranges::lower_bound(earlier.calls, call.began + shift - kBlur, {}, &SentCall::began);
      return same != earlier.calls.end() && same->began <= call.began + shift + kBlur && !same->is_open;
    });
  }
}

void TrafficSurvey::end_recording(const RequestCatalog& catalog, const TracingReport& tracing) {
  std::erase_if(log_.requests, [&](const IncomingRequest& request) {
    return index_of(request.endpoint) >= catalog.endpoints.size() ||
           !catalog.endpoints[index_of(request.endpoint)].listed;
  });
  // They came by their ends, so they are nearly in order already, which this sort gains from. It cannot take
  // none.
  if (!log_.requests.empty()) {
    boost::sort::flat_stable_sort(log_.requests.begin(), log_.requests.end(),
                                  [](const auto& one, const auto& other) { return one.start < other.start; });
  }
  for (const Endpoint& endpoint : catalog.endpoints) log_.endpoints.push_back(endpoint.name);
  for (const auto& entry : calls_) log_.calls.push_back(entry.second);
  std::ranges::sort(log_.calls, {}, &SentCall::began);
  if (tracing.can_explain) {
    log_.pauses = catalog.pauses;
  } else {
    for (IncomingRequest& request : log_.requests) request.path = StoredPathId::none;
  }

  if (!tracing.windows.empty()) log_.windows = tracing.windows;
  for (TracedWindow& window : log_.windows) window.end = std::min(window.end, full_at_);
  std::erase_if(log_.windows, [](const TracedWindow& window) { return window.end <= window.start; });
  if (log_.windows.empty()) return;
  std::ranges::sort(log_.windows, {}, &TracedWindow::end);
  drop_repeats();
  requests_ += log_.requests.size();
  logs_.push_back(std::move(log_));
}

}  // namespace longpole
