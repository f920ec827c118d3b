#include "runtimes/go/requests/task_finder.h"

#include <algorithm>
#include <vector>

#include "runtimes/go/requests/http_finder.h"

namespace longpole::go {
namespace {

constexpr std::size_t kMaxOpenTasks = 400'000;

}  // namespace

void TaskFinder::begin(std::uint64_t id, std::uint64_t parent, std::string_view name, Nanos now,
                       GoroutineId goroutine) {
  if (open_.size() == kMaxOpenTasks) abandon_older_half();
  const EndpointId endpoint =
      endpoints_.intern(parent == 0 ? RequestOrigin::task : RequestOrigin::subtask, name);
  if (parent != 0) endpoints_.note_parent(endpoint, parent);
  open_[id] = {now, parent, endpoint, goroutine};
}

void TaskFinder::end(std::uint64_t id, Nanos now, const TracedGoroutine& ender) {
  const auto entry = open_.find(id);
  if (entry == open_.end()) {
    endpoints_.count_nameless_partial(RequestOrigin::task);
    return;
  }
  const OpenTask task = entry->second;
  open_.erase(entry);
  // A task for one message of a stream is a request like any other.
  if (HttpFinder::is_stream(ender.http, now) && task.start <= ender.http.streams_since) {
    endpoints_.count_stream(task.endpoint);
    outlet_.abandon({id, 0});
  } else if (clock_.spoils(task.start)) {
    endpoints_.count_partial(task.endpoint);
    outlet_.abandon({id, 0});
  } else {
    outlet_.complete({task.endpoint, {id, 0}, task.start, now},
                     {ender.last, ender.id == task.goroutine ? GoroutineId::none : task.goroutine});
  }
}

void TaskFinder::abandon_begun_before(Nanos time) {
  boost::unordered::erase_if(open_, [&](const auto& entry) {
    if (entry.second.start >= time) return false;
    endpoints_.count_partial(entry.second.endpoint);
    outlet_.abandon({entry.first, 0});
    return true;
  });
}

const TaskFinder::OpenTask* TaskFinder::find(std::uint64_t id) const {
  const auto entry = open_.find(id);
  return entry == open_.end() ? nullptr : &entry->second;
}

Nanos TaskFinder::earliest_start() const {
  Nanos earliest = kForever;
  for (const auto& entry : open_) earliest = std::min(earliest, entry.second.start);
  return earliest;
}

void TaskFinder::abandon_older_half() {
  std::vector<Nanos> starts;
  starts.reserve(open_.size());
  for (const auto& entry : open_) starts.push_back(entry.second.start);
  const auto middle = starts.begin() + static_cast<std::ptrdiff_t>(starts.size() / 2);
  std::nth_element(starts.begin(), middle, starts.end());
  abandon_begun_before(*middle);
  warnings_.add(Warning::too_many_open_tasks);
}

}  // namespace longpole::go
