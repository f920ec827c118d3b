// Gives a stack to each await that was recorded without one: its method, under the methods that await it.
//
// A name has no class, so it is looked up among the process's methods. The few real stacks that were taken
// add what names cannot tell: which of several methods of one name ran, the line of an await, and callers
// that are not async.
#pragma once

#include <boost/unordered/unordered_flat_map.hpp>
#include <boost/unordered/unordered_flat_set.hpp>
#include <cstdint>
#include <optional>
#include <span>
#include <vector>

#include "runtimes/dotnet/awaits/async_calls.h"
#include "runtimes/dotnet/awaits/sightings.h"
#include "runtimes/dotnet/symbols/stack_namer.h"
#include "runtimes/dotnet/walk/history.h"

namespace longpole::dotnet {

class AsyncStacks {
 public:
  AsyncStacks(AsyncCalls& log, History& history, StackNamer& namer, StackTable& stacks,
              EndpointOfActivity endpoint_of)
      : log_(log), history_(history), namer_(namer), stacks_(stacks), endpoint_of_(std::move(endpoint_of)) {}

  // Takes in the real stacks that have come since the last call.
  void learn();
  // Writes stacks into the steps of all awaits, or of those that begin with these steps.
  void name_all();
  void name(std::span<const StepId> begins);

  // The methods that go by this name.
  const std::vector<Frame>& candidates(TaskName name);
  // The method that this call ran. If that is not sure, the function's name lists all that it may be.
  FunctionId function_of(AsyncCallId call, Nanos length);

 private:
  // What is worked out once for each call.
  struct Placed {
    std::uint64_t place = 0;  // The same for all calls that an endpoint makes through the same awaits.
    std::optional<StackId> callers;
    std::uint32_t most_dispatchers = 0;  // In the stacks of the calls under it.
  };

  void learn_from(const Await& await);
  void name_one(const Await& await);
  [[nodiscard]] Nanos length_of(const Await& await) const;
  std::uint64_t place_of(AsyncCallId id, int depth = 0);
  std::uint64_t site_of(const Await& await);
  [[nodiscard]] StackId own_frame_in(const Await& await);
  StackId plain_callers_of(StackId own);
  Frame frame_of(AsyncCallId id, Nanos length);
  Frame frame_of(const Await& await);
  Frame one_of(std::vector<Frame> frames);
  StackId callers_of(AsyncCallId id, int depth = 0);
  StackId under(StackId callers, Frame frame);

  AsyncCalls& log_;
  History& history_;
  StackNamer& namer_;
  StackTable& stacks_;
  EndpointOfActivity endpoint_of_;

  Sightings methods_;        // By a call's place.
  Sightings plain_callers_;  // The same.
  Sightings lines_;          // By an await's site.
  boost::unordered_flat_set<std::uint64_t> semaphore_sites_;
  boost::unordered_flat_set<FunctionId> sighted_methods_;
  StepId learned_until_{};
  // These two are cleared whenever more may have become known.
  boost::unordered_flat_map<AsyncCallId, Placed> placed_;
  boost::unordered_flat_map<TaskName, std::vector<Frame>> candidates_;
};

}  // namespace longpole::dotnet
