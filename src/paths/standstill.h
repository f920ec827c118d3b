// Finds who holds up a wait that has not ended. No event names a waker then, and a trace does not say which
// lock or channel a wait is on. But a holder that lets nobody on stands still too, so it is looked for among
// all that do where the trace ends.
#pragma once

#include <boost/unordered/unordered_flat_map.hpp>
#include <cstdint>
#include <vector>

#include "model/path.h"

namespace longpole {

class Standstill {
 public:
  // Less time in one state is no standstill.
  static constexpr Nanos kLeast = 250 * kMillisecond;

  struct Actor {
    Link state;
    Nanos since = 0;
    StackId last_waker{};  // Where an earlier wait at this place was ended, if one was.
    bool is_request = false;
    bool is_idle = false;  // As awaits_event() says, unless the runtime knows better.
  };

  // `from` is where the trace's unbroken stretch began.
  Standstill(const StackTable& stacks, Nanos from) : stacks_(stacks), from_(from) {}

  // All must be added before the first call below.
  void add(const Actor& actor);

  // Lengthens the chain of the path's last segment: by `known`, which the runtime is sure of, and then by
  // whoever is presumed to hold up the last of them.
  void add_holders(Path& path, Chain known = {});

 private:
  // All that stand at one stack.
  struct Site : Actor {
    std::uint64_t count = 0;
    bool holds_a_lock = false;  // It has passed a line where others wait for a lock.
  };
  using Sites = std::vector<const Site*>;

  // How strongly a site is tied to a wait, in rising order.
  enum class Tie : std::uint8_t { none, stuck_too, stopped_just_before, same_code, passed_it };

  void prepare();
  const std::vector<Link>& holders_of(const Site& wait);
  [[nodiscard]] Tie tie_to_lock(const Site& wait, const Site& other) const;
  [[nodiscard]] Tie tie_to_channel(const Site& wait, const Site& other) const;
  [[nodiscard]] std::pair<const Site*, Tie> likeliest_holder(const Site& wait, const Sites& passed) const;
  [[nodiscard]] Sites sides_of_deadlock(const Site& wait) const;
  [[nodiscard]] StackId frame_past(const Site& other, const Site& wait) const;
  [[nodiscard]] bool has_passed(const Site& other, const Site& wait) const {
    return frame_past(other, wait) != StackId::none;
  }
  [[nodiscard]] StackId frame_sharing(const Site& other, const Site& wait) const;
  // The holder's frame that took what is waited for, if that shows.
  [[nodiscard]] StackId taker_in(const Site& holder, const Site& wait) const;
  [[nodiscard]] StackId own_frame(const Site& site) const {
    return stacks_.best_owned_frame(site.state.stack);
  }

  const StackTable& stacks_;
  Nanos from_;
  std::vector<Site> sites_;
  boost::unordered_flat_map<StackId, std::size_t> places_;
  boost::unordered_flat_map<StackId, std::vector<Link>> holders_;
  bool is_prepared_ = false;
};

}  // namespace longpole
