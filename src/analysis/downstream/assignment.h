// Works out how likely each call is to have been served by each of its candidates, given that a request
// serves at most one call. It uses belief propagation, as trackers do to tell which echo is which aircraft's.
#pragma once

#include <cstdint>
#include <span>
#include <vector>

namespace longpole {

struct Candidate {
  std::uint32_t request = 0;  // Numbered across all logs.
  // How much likelier the recordings are if this request served the call, than if no recorded one did.
  double odds = 0;
  double unclaimed = 1;  // The chance that the request serves none of the other calls.
  double chance = 0;
};

class Assignment {
 public:
  explicit Assignment(std::size_t requests) : claims_(requests) {}

  // Calls are numbered from zero, in the order of adding.
  void add_call(std::span<const Candidate> candidates);
  [[nodiscard]] std::span<Candidate> candidates_of(std::size_t call);

  // Sets every chance from the odds. It goes on from where the last call left off.
  void propagate(int rounds);
  // Propagation is too sure of two calls that could have swapped their requests. This corrects that.
  void allow_for_swaps();

 private:
  std::vector<Candidate> candidates_;
  std::vector<std::size_t> ends_{0};  // Where each call's candidates end.
  std::vector<double> claims_;        // By request.
};

// Sets the chances of one call's candidates from their odds, and from how unclaimed they are.
void share_out(std::span<Candidate> candidates);

}  // namespace longpole
