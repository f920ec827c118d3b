// Makes one profile of any recordings.
#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "model/profile.h"
#include "queries/latency/latency_query.h"
#include "queries/sources/recordings.h"

namespace longpole {

struct ProfileQuery {
  std::string type;       // Empty for the source's usual one.
  LatencyQuery requests;  // With an endpoint, only the time on its paths counts.
  // Nothing is an answer where the source would have shown it, as it is for blocking in a Go trace.
  bool may_be_empty = false;

  // What to ask of a live target.
  [[nodiscard]] std::string_view live_type() const;
};

struct ProfileAnswer {
  Profile profile;
  std::vector<std::string> types;         // All that this kind of source can have.
  std::optional<std::uint64_t> requests;  // If it is of their paths, how many.
  std::string if_empty;                   // The next step.
  bool is_guessed = false;  // CPU time is put down to the calls that ended it, for lack of samples.
};

class NoSuchType : public Error {
 public:
  NoSuchType(const std::string& source, std::string_view type, std::vector<std::string> types);

  std::vector<std::string> present;
};

// Throws Error, also if the profile would be empty and may not.
ProfileAnswer make_profile(const Recordings& recordings, const ProfileQuery& query, StackTable& stacks,
                           Warnings& warnings);

}  // namespace longpole
