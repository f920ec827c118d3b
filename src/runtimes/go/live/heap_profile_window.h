// Picks, from a Go service's heap profiles, the two whose difference is what it allocated while we watched.
//
// The profile advances only at a collection, and then only up to the collection before. So the first two
// advances may still bring in bytes from before we attached, such as a cache filled at start-up:
//
//     collections   A        B   attach   C        D        E
//     profile has                to A     to B     to C     to D
#pragma once

#include <cstdint>
#include <utility>

#include "model/heap_profile.h"

namespace longpole::go {

class HeapProfileWindow {
 public:
  static constexpr int kAdvancesToCatchUp = 2;

  struct Reading {
    HeapProfile profile;
    Nanos time = 0;
  };

  // A forced collection brings the profile right up to date, so nothing has to be waited out.
  HeapProfileWindow(Reading first, bool is_forced)
      : start_(first), end_(std::move(first)), advances_needed_(is_forced ? 1 : kAdvancesToCatchUp + 1) {}

  // False if the profile has not advanced.
  bool add(Reading reading) {
    if (allocated(reading) == allocated(end_)) return false;
    if (++advances_ <= advances_needed_) start_ = std::move(end_);
    end_ = std::move(reading);
    return true;
  }

  [[nodiscard]] bool has_advanced() const { return advances_ > 0; }
  // Whether the next advance will hold only allocations from after we attached.
  [[nodiscard]] bool has_caught_up() const { return advances_ + 1 >= advances_needed_; }
  // Whether all of the difference was allocated after we attached.
  [[nodiscard]] bool is_fresh() const { return advances_ >= advances_needed_; }
  [[nodiscard]] const Reading& start() const { return start_; }
  [[nodiscard]] const Reading& end() const { return end_; }

 private:
  static std::int64_t allocated(const Reading& reading) {
    return reading.profile.total(&HeapProfile::Use::allocated_bytes);
  }

  Reading start_;
  Reading end_;
  std::uint64_t advances_needed_;
  std::uint64_t advances_ = 0;
};

}  // namespace longpole::go
