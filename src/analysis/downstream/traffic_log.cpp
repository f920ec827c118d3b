#include "analysis/downstream/traffic_log.h"

#include <algorithm>
#include <boost/sort/pdqsort/pdqsort.hpp>
#include <functional>
#include <numeric>
#include <string_view>
#include <utility>

#include "analysis/blame/blame.h"
#include "base/hash.h"

namespace longpole {
namespace {

constexpr std::size_t kRequestsPerLongOne = 50;

Nanos length_to_sort_by(const IncomingRequest& request) {
  return request.is_open ? kForever : request.duration();
}

// Sorting the keys along with the numbers spares a cache miss for each comparison.
template <class Key>
std::vector<std::uint32_t> sorted_by(const std::vector<IncomingRequest>& requests, Key key) {
  std::vector<std::pair<Nanos, std::uint32_t>> keyed;
  keyed.reserve(requests.size());
  for (const IncomingRequest& request : requests) keyed.emplace_back(key(request), keyed.size());
  // The order of the pairs, without a branch for the processor to guess.
  boost::sort::pdqsort_branchless(keyed.begin(), keyed.end(), [](const auto& one, const auto& other) {
    return one.first - (one.second < other.second ? 1 : 0) < other.first;
  });
  std::vector<std::uint32_t> numbers(keyed.size());
  std::ranges::transform(keyed, numbers.begin(), &std::pair<Nanos, std::uint32_t>::second);
  return numbers;
}

template <class Key>
RequestIndex::Requests around(RequestIndex::Requests sorted, Nanos value, Key key, std::size_t before,
                              std::size_t after) {
  const auto at = static_cast<std::size_t>(std::ranges::lower_bound(sorted, value, {}, key) - sorted.begin());
  const std::size_t first = at - std::min(at, before);
  return sorted.subspan(first, std::min(at + after, sorted.size()) - first);
}

}  // namespace

const TracedWindow* TrafficLog::window_at(Nanos time) const {
  const auto window = std::ranges::lower_bound(windows, time, {}, &TracedWindow::end);
  return window == windows.end() || window->start > time ? nullptr : &*window;
}

const ProcessPause* TrafficLog::pause_at(Nanos time) const {
  const auto pause = std::ranges::lower_bound(pauses, time, {}, &ProcessPause::end);
  return pause == pauses.end() || pause->start > time ? nullptr : &*pause;
}

Nanos TrafficLog::watched() const {
  Nanos sum = 0;
  for (const TracedWindow& window : windows) sum += window.end - window.start;
  return std::max<Nanos>(sum, 1);
}

std::size_t TrafficLog::first_request_from(Nanos time) const {
  return std::ranges::lower_bound(requests, time, {}, &IncomingRequest::start) - requests.begin();
}

std::uint64_t site_key_of(const OutgoingCall& call, const StackTable& stacks) {
  const std::hash<std::string_view> hash;
  if (call.text != TextId::none) return hash(stacks.text(call.text));
  std::uint64_t key = 0;
  for (StackId at = frame_to_blame(call.stack, stacks); at != StackId::none; at = stacks.caller(at))
    key = scramble(key ^ hash(stacks.name(at))) + stacks.frame(at).line;
  return key;
}

RequestIndex::RequestIndex(const TrafficLog& log)
    : log_(log),
      by_end_(sorted_by(log.requests, std::mem_fn(&IncomingRequest::end))),
      by_duration_(sorted_by(log.requests, length_to_sort_by)),
      long_ones_(by_duration_.end() - std::ssize(by_duration_) / std::ptrdiff_t{kRequestsPerLongOne},
                 by_duration_.end()) {
  std::ranges::sort(long_ones_);
  for (std::uint32_t number = 0; number < log.requests.size(); ++number) {
    if (log.requests[number].trace != 0) by_trace_.push_back(number);
  }
  std::ranges::stable_sort(by_trace_, {}, [&](std::uint32_t number) { return log.requests[number].trace; });
}

RequestIndex::Requests RequestIndex::with_trace(std::uint64_t trace) const {
  return std::ranges::equal_range(by_trace_, trace, {},
                                  [this](std::uint32_t number) { return log_.requests[number].trace; });
}

RequestIndex::Requests RequestIndex::ending_around(Nanos time, std::size_t before, std::size_t after) const {
  return around(
      by_end_, time, [this](std::uint32_t number) { return log_.requests[number].end; }, before, after);
}

RequestIndex::Requests RequestIndex::lasting_around(Nanos duration, std::size_t shorter,
                                                    std::size_t longer) const {
  return around(
      by_duration_, duration,
      [this](std::uint32_t number) { return length_to_sort_by(log_.requests[number]); }, shorter, longer);
}

RequestIndex::Requests RequestIndex::long_ones_from(Nanos time, std::size_t count) const {
  return around(
      long_ones_, time, [this](std::uint32_t number) { return log_.requests[number].start; }, 0, count);
}

}  // namespace longpole
