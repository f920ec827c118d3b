#include "analysis/profile/profile_pool.h"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <string_view>

#include "base/error.h"
#include "base/text.h"

namespace longpole {
namespace {

// Profiles taken closer together than this are more likely of different replicas than of one process.
constexpr Nanos kLeastStepInSeries = kSecond;

std::string_view describe(Measure measure) {
  constexpr std::array kWords{"covers a span of time", "counts from its process's start", "is of one moment",
                              "is of a change over time"};
  return kWords.at(index_of(measure));
}

}  // namespace

void Coverage::add(std::optional<WallTime> start, Nanos duration) {
  duration = std::max<Nanos>(duration, 0);
  profile_.duration = bounded_sum(profile_.duration, duration);
  if (!start) return;
  if (!profile_.start || start < profile_.start) profile_.start = start;
  const auto from = static_cast<Nanos>(*start);
  const Nanos until = bounded_sum(from, duration);
  const auto overlaps = [&](const auto& other) { return from < other.second && other.first < until; };
  if (std::ranges::any_of(covered_, overlaps)) warnings_.add(Warning::files_overlap);
  covered_.emplace_back(from, until);
}

std::optional<Nanos> ProfilePool::Member::time_since(const Member& other) const {
  if (!profile.start || !other.profile.start) return std::nullopt;
  return static_cast<Nanos>(*profile.start) - static_cast<Nanos>(*other.profile.start);
}

// Whether this could be a later profile of the same process, as far as the evidence goes.
bool ProfilePool::Member::could_follow(const Member& earlier) const {
  const ProcessSigns& before = earlier.signs;
  if (!signs.program.empty() && !before.program.empty() && signs.program != before.program) return false;
  if (!before.are_counters_random && signs.folder != before.folder) return false;
  return time_since(earlier).value_or(0) >= 0 &&
         std::ranges::all_of(before.counters, [&](const auto& counter) {
           const auto now = signs.counters.find(counter.first);
           return now != signs.counters.end() && now->second >= counter.second;
         });
}

bool ProfilePool::Member::follows(const Member& earlier) const {
  if (!could_follow(earlier)) return false;
  const Nanos step = time_since(earlier).value_or(0);
  const auto are_equal = [](const Profile::Row& left, const Profile::Row& right) {
    return left.stack == right.stack && left.value == right.value;
  };
  return earlier.signs.are_counters_random || step >= kLeastStepInSeries ||
         (step == 0 && std::ranges::equal(profile.rows, earlier.profile.rows, are_equal));
}

void ProfilePool::check_likeness(const std::string& name, const Profile& profile) const {
  if (members_.empty()) return;
  const Profile& first = members_.front().profile;
  if (profile.unit != first.unit) {
    throw Error(fmt::format("{} counts {}, but the first profile counts {}", name, shell_word(profile.unit),
                            shell_word(first.unit)),
                "Give profiles from one profiler.");
  }
  if (profile.measure != first.measure) {
    throw Error(fmt::format("{} {}, but the first profile {}", name, describe(profile.measure),
                            describe(first.measure)),
                "Give profiles that were taken in the same way.");
  }
}

void ProfilePool::add(const std::string& name, Profile profile, ProcessSigns signs) {
  check_likeness(name, profile);
  if (profile.measure == Measure::span || profile.measure == Measure::change) {
    for (const Profile::Row& row : std::exchange(profile.rows, {})) summed_.add(row);
    members_.push_back({std::move(profile)});
    return;
  }

  Member added{std::move(profile), std::move(signs)};
  if (std::erase_if(members_, [&](const Member& each) { return added.follows(each); }) > 0) {
    warnings_.add(Warning::same_process);
  } else if (std::ranges::any_of(members_, [&](const Member& each) { return each.follows(added); })) {
    warnings_.add(Warning::same_process);
    return;
  }
  const auto is_in_doubt = [&](const Member& each) {
    return added.could_follow(each) || each.could_follow(added);
  };
  if (std::ranges::any_of(members_, is_in_doubt)) warnings_.add(Warning::files_overlap);
  members_.push_back(std::move(added));
}

Profile ProfilePool::sum(Warnings& warnings) const {
  const Profile& first = members_.front().profile;
  Profile sum{.type = first.type, .unit = first.unit, .measure = first.measure};
  ProfileBuilder rows = summed_;
  Coverage coverage(sum, warnings);
  for (const Member& member : members_) {
    for (const Profile::Row& row : member.profile.rows) rows.add(row);
    coverage.add(member.profile.start, member.profile.duration);
  }
  // If any profile has no duration, the sum of the others' would give too high a rate.
  if (std::ranges::any_of(members_, [](const Member& each) { return each.profile.duration == 0; }))
    sum.duration = 0;
  sum.rows = rows.rows();
  warnings.add_all(warnings_);
  return sum;
}

}  // namespace longpole
