// Makes one profile of several that were taken whole.
//
// Profiles of a span of time add up, and so do those of different processes. But a process's later heap is
// not an addition to its earlier one, and its later count since it started already holds the earlier. Of such
// profiles, only each process's latest counts.
#pragma once

#include <boost/unordered/unordered_flat_map.hpp>
#include <cstdint>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "base/warnings.h"
#include "model/profile.h"

namespace longpole {

// Adds up what pooled recordings cover.
class Coverage {
 public:
  Coverage(Profile& profile, Warnings& warnings) : profile_(profile), warnings_(warnings) {}

  void add(std::optional<WallTime> start, Nanos duration);

 private:
  Profile& profile_;
  Warnings& warnings_;
  std::vector<std::pair<Nanos, Nanos>> covered_;
};

// A profile does not name its process. These tell one from another.
struct ProcessSigns {
  std::string program;  // Empty if unknown.
  std::string folder;   // Of the file.
  // By stack, what has only risen since the process started.
  boost::unordered_flat_map<StackId, std::int64_t> counters;
  // Which allocations were sampled is chance, so no other process has all the same ones.
  bool are_counters_random = false;
};

class ProfilePool {
 public:
  // Throws Error, and adds nothing, if the profile is unlike those before it.
  void add(const std::string& name, Profile profile, ProcessSigns signs);

  // There must be at least one.
  [[nodiscard]] Profile sum(Warnings& warnings) const;

 private:
  struct Member {
    Profile profile;
    ProcessSigns signs;

    // Empty unless both say when they were taken.
    [[nodiscard]] std::optional<Nanos> time_since(const Member& other) const;
    [[nodiscard]] bool could_follow(const Member& earlier) const;
    [[nodiscard]] bool follows(const Member& earlier) const;
  };

  void check_likeness(const std::string& name, const Profile& profile) const;

  std::vector<Member> members_;
  ProfileBuilder summed_;  // The rows of those that no other can replace, which need not be kept apart.
  Warnings warnings_;
};

}  // namespace longpole
