#include "analysis/downstream/path_store.h"

#include <ranges>

namespace longpole {
namespace {

template <class Item>
auto slice_of(const std::deque<Item>& items, std::size_t from, std::size_t until) {
  return std::ranges::subrange(items.begin() + static_cast<std::ptrdiff_t>(from),
                               items.begin() + static_cast<std::ptrdiff_t>(until));
}

}  // namespace

StoredPathId PathStore::add(const Path& path) {
  if (path.segments.empty()) return StoredPathId::none;
  for (const Segment& segment : path.segments)
    steps_.push_back(
        {segment.end, segment.actor, chains_.intern(path.chain(segment)), segment.slack, segment.calls});
  slacks_.insert(slacks_.end(), path.slacks.begin(), path.slacks.end());
  calls_.insert(calls_.end(), path.calls.begin(), path.calls.end());
  entries_.push_back({path.segments.front().start, steps_.size(), slacks_.size(), calls_.size()});
  return id_at<StoredPathId>(entries_.size() - 1);
}

Path PathStore::get(StoredPathId id) const {
  const Entry& before = entries_[index_of(id) - 1];
  const Entry& own = entries_[index_of(id)];
  const auto slacks = slice_of(slacks_, before.slacks, own.slacks);
  const auto calls = slice_of(calls_, before.calls, own.calls);
  Path path{.slacks = {slacks.begin(), slacks.end()}, .calls = {calls.begin(), calls.end()}};
  Nanos start = own.start;
  for (const Step& step : slice_of(steps_, before.steps, own.steps)) {
    const Chain chain = chains_[step.chain];
    path.segments.push_back({start, step.end, static_cast<std::uint32_t>(path.links.size()),
                             static_cast<std::uint32_t>(chain.size()), step.slack, step.calls, step.actor});
    path.links.insert(path.links.end(), chain.begin(), chain.end());
    start = step.end;
  }
  return path;
}

}  // namespace longpole
