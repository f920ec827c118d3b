// Combines several ready-made profiles, such as pprof files, into one.
//
// Profiles of a span of time add up, and so do profiles of different processes. But a process's later heap
// profile replaces its earlier one, and its later count since start already includes the earlier count. For
// such profiles, only the latest from each process counts.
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

// Adds up the time that pooled recordings cover.
class Coverage {
 public:
  Coverage(Profile& profile, Warnings& warnings) : profile_(profile), warnings_(warnings) {}

  void add(std::optional<WallTime> start, Nanos duration);

 private:
  Profile& profile_;
  Warnings& warnings_;
  std::vector<std::pair<Nanos, Nanos>> covered_;
};

// A profile does not name its process, so these clues tell one process from another.
struct ProcessSigns {
  std::string program;  // Empty if unknown.
  std::string folder;   // The folder that holds the file.
  // For each stack, a counter that can only have risen since the process started.
  boost::unordered_flat_map<StackId, std::int64_t> counters;
  // Allocations are sampled at random, so only the same process can have all of the same samples.
  bool are_counters_random = false;
};

class ProfilePool {
 public:
  // Throws Error, and adds nothing, if the profile's unit or measure differs from the first profile's.
  void add(const std::string& name, Profile profile, ProcessSigns signs);

  // At least one profile must have been added.
  [[nodiscard]] Profile sum(Warnings& warnings) const;

 private:
  struct Member {
    Profile profile;
    ProcessSigns signs;

    // Empty unless both profiles say when they were taken.
    [[nodiscard]] std::optional<Nanos> time_since(const Member& other) const;
    [[nodiscard]] bool could_follow(const Member& earlier) const;
    [[nodiscard]] bool follows(const Member& earlier) const;
  };

  void check_likeness(const std::string& name, const Profile& profile) const;

  std::vector<Member> members_;
  ProfileBuilder summed_;  // The summed rows of profiles that no later one can replace.
  Warnings warnings_;
};

}  // namespace longpole
