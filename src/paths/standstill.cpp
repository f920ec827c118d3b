#include "paths/standstill.h"

#include <algorithm>
#include <string>
#include <tuple>
#include <utility>

namespace longpole {
namespace {

// Sites are compared in pairs. A service that stands still in more places than this gets no holders for the
// rest.
constexpr std::size_t kMaxSites = 1000;
constexpr std::size_t kMaxHolders = 4;
// A holder stops at most this long before the first request comes to wait for it.
constexpr Nanos kLongestLead = 2 * kSecond;

bool is_lock(const Link& link) {
  return link.waits_for_holder() && link.wait_on != WaitOn::db_pool && link.wait_on != WaitOn::http_pool;
}

bool is_held_by_others(const Link& link) {
  return link.waits_for_holder() || link.wait_on == WaitOn::channel || link.wait_on == WaitOn::wait_group ||
         link.wait_on == WaitOn::condition;
}

// Unlike a read from a socket, these are no way to wait for work.
bool is_at_work(const Standstill::Actor& actor) {
  return !actor.is_idle && (is_on_cpu(actor.state.kind) || actor.state.wait_on >= WaitOn::http_response);
}

// "shop.(*Cache)" or "Shop.Cache". Empty for a function that belongs to no type.
std::string_view type_of(std::string_view function) {
  const std::string_view type = function.substr(0, function.rfind('.'));
  return type.find('.', type.rfind('/') + 1) == std::string_view::npos ? std::string_view() : type;
}

template <class Matches>
StackId find_frame(StackId stack, const StackTable& stacks, Matches matches) {
  while (stack != StackId::none && !matches(stack)) stack = stacks.caller(stack);
  return stack;
}

}  // namespace

void Standstill::add(const Actor& actor) {
  if (stacks_.best_owner(actor.state.stack) < Owner::dependency) return;
  if (sites_.size() == kMaxSites && !places_.contains(actor.state.stack)) return;
  const auto [place, is_new] = places_.try_emplace(actor.state.stack, sites_.size());
  if (is_new) sites_.push_back({actor});
  Site& site = sites_[place->second];
  site.since = std::min(site.since, actor.since);
  ++site.count;
}

// The frame of `other` that is further down the function which takes the lock, if any is. Two calls of one
// helper that takes locks count too.
StackId Standstill::frame_past(const Site& other, const Site& wait) const {
  StackId taker = own_frame(wait);
  if (stacks_.frame(own_frame(other)).line == stacks_.frame(taker).line &&
      stacks_.function(own_frame(other)) == stacks_.function(taker)) {
    // It got its connection.
    if (!is_lock(wait.state)) return other.state.waits_for_holder() ? StackId::none : own_frame(other);
    taker = stacks_.best_owned_frame(stacks_.caller(taker));
  }
  if (stacks_.frame(taker).line == 0) return StackId::none;
  return find_frame(other.state.stack, stacks_, [&](StackId frame) {
    return stacks_.function(frame) == stacks_.function(taker) &&
           stacks_.frame(frame).line > stacks_.frame(taker).line;
  });
}

// The frame of `other` in a method of the type that the wait is in, or in code that has been seen to end such
// a wait.
StackId Standstill::frame_sharing(const Site& other, const Site& wait) const {
  const std::string_view type = type_of(stacks_.text(stacks_.enclosing(own_frame(wait))));
  const TextId unlocker = stacks_.enclosing(stacks_.best_owned_frame(wait.last_waker));
  return find_frame(other.state.stack, stacks_, [&](StackId frame) {
    return stacks_.enclosing(frame) == unlocker ||
           (!type.empty() && type_of(stacks_.text(stacks_.enclosing(frame))) == type);
  });
}

StackId Standstill::taker_in(const Site& holder, const Site& wait) const {
  const StackId past = frame_past(holder, wait);
  return past == StackId::none ? frame_sharing(holder, wait) : past;
}

void Standstill::prepare() {
  for (Site& site : sites_) {
    site.holds_a_lock = is_lock(site.state) && std::ranges::any_of(sites_, [&](const Site& other) {
                          return is_lock(other.state) && has_passed(site, other);
                        });
  }
}

Standstill::Tie Standstill::tie_to_lock(const Site& wait, const Site& other) const {
  if (has_passed(other, wait)) return Tie::passed_it;
  // Whoever waits for a lock may be just another victim of the same one.
  if (is_lock(other.state) || other.since > wait.since + kMillisecond) return Tie::none;
  if (!is_lock(wait.state)) {
    const WaitOn use = wait.state.wait_on == WaitOn::db_pool ? WaitOn::db_query : WaitOn::http_response;
    if (other.state.wait_on == use) return Tie::same_code;
  }

  // A job that idles does so in the function that it was started on, and holds nothing there.
  const bool is_in_loop =
      other.is_idle && stacks_.best_owner(stacks_.caller(own_frame(other))) != Owner::user;
  if (!is_in_loop && !(other.is_idle && other.is_request) && frame_sharing(other, wait) != StackId::none)
    return Tie::same_code;
  // Requests got the lock until the first one stuck, so whoever has stood still for much longer does not have
  // it.
  if (wait.since > from_ + kLongestLead && other.since < wait.since - kLongestLead) return Tie::none;
  if (other.since > from_ && other.count == 1) return Tie::stopped_just_before;
  return is_at_work(other) ? Tie::stuck_too : Tie::none;
}

Standstill::Tie Standstill::tie_to_channel(const Site& wait, const Site& other) const {
  if (other.is_request) return Tie::none;
  const std::string closures = std::string(stacks_.name(own_frame(wait))) + ".";
  if (find_frame(other.state.stack, stacks_,
                 [&](StackId frame) { return stacks_.name(frame).starts_with(closures); }) != StackId::none)
    return other.is_idle && wait.is_idle ? Tie::none : Tie::passed_it;
  if (other.is_idle) return Tie::none;
  if (frame_sharing(other, wait) != StackId::none) return Tie::same_code;
  if (!is_at_work(other) && !other.state.waits_for_holder()) return Tie::none;
  if (wait.last_waker == StackId::none) return Tie::stuck_too;
  const auto job_of = [this](StackId stack) {
    return stacks_.function(stacks_.outermost_first(stack).front());
  };
  return job_of(other.state.stack) == job_of(wait.last_waker) ? Tie::same_code : Tie::none;
}

// Null if two functions are as likely, since a guess between them would mislead.
std::pair<const Standstill::Site*, Standstill::Tie> Standstill::likeliest_holder(const Site& wait,
                                                                                 const Sites& passed) const {
  const Site* best = nullptr;
  Tie strongest = Tie::none;
  bool has_rival = false;
  for (const Site& other : sites_) {
    if (std::ranges::count(passed, &other) > 0) continue;
    const Tie tie = wait.state.waits_for_holder() ? tie_to_lock(wait, other) : tie_to_channel(wait, other);
    if (tie == Tie::none || tie < strongest) continue;
    has_rival = tie == strongest &&
                (has_rival || stacks_.function(own_frame(other)) != stacks_.function(own_frame(*best)));
    if (tie > strongest || other.since < best->since) best = &other;
    strongest = tie;
  }
  if (has_rival && strongest < Tie::same_code) return {nullptr, Tie::none};
  return {best, strongest};
}

// Behind each side of a deadlock many come to wait, but a side itself is one waiter, and among the first.
Standstill::Sites Standstill::sides_of_deadlock(const Site& wait) const {
  Sites sides;
  for (const Site& site : sites_) {
    if (is_lock(site.state) && (site.holds_a_lock || site.count == 1)) sides.push_back(&site);
  }
  if (sides.empty()) return {};
  std::ranges::stable_sort(
      sides, {}, [](const Site* each) { return std::tuple(!each->holds_a_lock, each->since, each->count); });
  const auto function_of = [this](const Site* site) { return stacks_.function(own_frame(*site)); };
  const Site* first = sides.front();
  const auto second = std::find_if(sides.begin() + 1, sides.end(), [&](const Site* each) {
    return each->holds_a_lock ||
           (function_of(each) != function_of(first) && (!first->holds_a_lock || first->count == 1));
  });
  if (second == sides.end() && first->holds_a_lock) return {first, first};
  const Site* other = second == sides.end() ? nullptr : *second;
  // A side that takes both locks on one line stands among those who wait for it.
  for (const Site& crowd : sites_) {
    const bool fits = is_lock(crowd.state) && function_of(&crowd) != function_of(first) &&
                      first->since <= crowd.since + kLeast;
    if (second == sides.end() && fits && (other == nullptr || crowd.since < other->since)) other = &crowd;
  }
  if (other == nullptr) return {};
  // The waiter's own function comes last, and so is the one that is named first.
  return function_of(first) == function_of(&wait) ? Sites{other, first} : Sites{first, other};
}

const std::vector<Link>& Standstill::holders_of(const Site& wait) {
  const auto [known, is_new] = holders_.try_emplace(wait.state.stack);
  std::vector<Link>& links = known->second;
  if (!is_new) return links;

  Sites passed{&wait};
  bool is_cycle = false;
  while (passed.size() <= kMaxHolders && is_held_by_others(passed.back()->state)) {
    const Site& last = *passed.back();
    const auto [holder, tie] = likeliest_holder(last, passed);
    // A channel's other end may wait for a lock that the sender has.
    is_cycle = is_lock(last.state) && passed.size() > 2 && is_lock(passed.end()[-3]->state) &&
               !is_lock(passed.end()[-2]->state);
    if (is_cycle) break;
    const Sites sides = is_lock(last.state) && tie < Tie::same_code ? sides_of_deadlock(last) : Sites{};
    const auto holding = std::ranges::count_if(sides, &Site::holds_a_lock);
    is_cycle = !sides.empty() && (holder == nullptr || holding == 2 ||
                                  (tie == Tie::stuck_too && (holding == 1 || wait.count == 1)));
    if (is_cycle) passed = {&wait, sides[0], sides[1]};
    if (is_cycle || holder == nullptr) break;
    passed.push_back(holder);
  }
  for (std::size_t index = 1; index < passed.size(); ++index) {
    links.push_back(passed[index]->state);
    if (passed[index - 1]->state.waits_for_holder())
      links.back().release = taker_in(*passed[index], *passed[index - 1]);
    links.back().role = Role::waited_for;
    links.back().is_presumed = true;
  }
  if (is_cycle) links.back().closes_cycle = true;
  return links;
}

void Standstill::add_holders(Path& path, Chain known) {
  if (path.segments.empty()) return;
  if (!std::exchange(is_prepared_, true)) prepare();
  const Chain last = path.chain(path.segments.back());
  const std::vector<Link> wait(last.begin(), last.end());
  std::vector<Link> chain = wait;
  if (chain.back().role == Role::caused_by || is_stop(chain.back().kind)) return;
  chain.insert(chain.end(), known.begin(), known.end());
  if (const auto place = places_.find(chain.back().stack);
      place != places_.end() && !chain.back().closes_cycle) {
    const std::vector<Link>& holders = holders_of(sites_[place->second]);
    chain.back().is_for_shared_worker =
        !holders.empty() && !chain.back().waits_for_holder() &&
        tie_to_channel(sites_[place->second], sites_[places_.at(holders.front().stack)]) != Tie::passed_it;
    chain.insert(chain.end(), holders.begin(), holders.end());
  }

  // A pause or a stop may have cut the wait into several segments.
  const auto first_link = static_cast<std::uint32_t>(path.links.size());
  path.links.insert(path.links.end(), chain.begin(), chain.end());
  for (auto segment = path.segments.rbegin(); segment != path.segments.rend(); ++segment) {
    if (const Kind kind = kind_of(path.chain(*segment)); kind == Kind::gc_pause || is_stop(kind)) continue;
    if (!std::ranges::equal(path.chain(*segment), wait)) break;
    segment->first_link = first_link;
    segment->link_count = static_cast<std::uint32_t>(chain.size());
  }
}

}  // namespace longpole
