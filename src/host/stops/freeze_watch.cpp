#include "host/stops/freeze_watch.h"

#include <algorithm>
#include <utility>

#include "base/text.h"

namespace longpole {

void FreezeWatch::follow(const std::filesystem::path& folder) {
  freezer_ = CounterFile(folder / "freezer.state");
  if (!freezer_.is_open()) freezer_ = CounterFile(folder / "cgroup.events");
}

std::optional<Stop> FreezeWatch::poll(Nanos from, Nanos now, char state, bool has_run) {
  const auto is_in_freezer = [this] {
    const std::string text = freezer_.read();
    return text.starts_with("FROZEN") || contains(text, "frozen 1");
  };
  // A tracer such as strace stops one thread at a time, while the rest go on.
  const bool is_frozen = state == 'T' || (!has_run && (state == 't' || is_in_freezer()));
  // An idle process need not run to be frozen, so it is only known not to have been frozen at the last
  // reading.
  const Nanos earliest = has_run ? from : std::max(active_from_, from - (now - from));
  if (has_run) active_from_ = from;
  if (is_frozen) frozen_from_ = frozen_from_.value_or(earliest);
  if (is_frozen || !frozen_from_) return std::nullopt;
  const Nanos start = std::exchange(frozen_from_, std::nullopt).value();
  return Stop{.start = start, .end = now, .length = from - start, .ran = now - from, .kind = Kind::frozen};
}

Nanos FreezeWatch::next_reading(Nanos now) const {
  constexpr Nanos kSoonest = 2 * kMillisecond;
  constexpr Nanos kReadingsPerFreeze = 50;
  return frozen_from_ ? now + std::max(kSoonest, (now - *frozen_from_) / kReadingsPerFreeze) : kForever;
}

}  // namespace longpole
