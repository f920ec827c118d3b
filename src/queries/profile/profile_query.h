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
  std::string type;       // Empty for the source's default type.
  LatencyQuery requests;  // If it names an endpoint, only time on that endpoint's paths counts.
  // Accept an empty profile if the source would have recorded any such events, as a Go trace does blocking.
  bool may_be_empty = false;

  // The profile type to request from a live target.
  [[nodiscard]] std::string_view live_type() const;
};

struct ProfileAnswer {
  Profile profile;
  std::vector<std::string> types;         // Every type that this kind of source can have.
  std::optional<std::uint64_t> requests;  // The number of requests, if it profiles their paths.
  std::string if_empty;                   // The advice to print if the profile is empty.
  bool is_guessed = false;  // For lack of samples, CPU time is attributed to the calls that ended it.
};

class NoSuchType : public Error {
 public:
  NoSuchType(const std::string& source, std::string_view type, std::vector<std::string> types);

  std::vector<std::string> present;
};

// Throws Error, including for an empty profile unless the query's `may_be_empty` allows one.
ProfileAnswer make_profile(const Recordings& recordings, const ProfileQuery& query, StackTable& stacks,
                           Warnings& warnings);

}  // namespace longpole
