// Follows sampled objects through collections, to find those that stay.
//
// As a collection starts, the runtime lists the address ranges of each generation; later, the ranges of
// objects that survived or moved. An object in a collected range that no later range covers is dead.
// Going by addresses, and not by counting promotions, stays right when objects are pinned or demoted.
// A background collection lists its survivors after it has swept, and moves nothing.
#pragma once

#include <cstdint>
#include <functional>
#include <map>
#include <optional>
#include <vector>

#include "base/warnings.h"
#include "model/memory.h"
#include "runtimes/dotnet/memory/collection_tracker.h"

namespace longpole::dotnet {

class SurvivorTracker {
 public:
  // At this many objects, every second one is dropped and the rest stand for twice as much.
  static constexpr std::size_t kMaxObjects = 200'000;

  // Called only for objects that survived a collection.
  using OnSurvivor = std::function<void(const Sample&, const StackHandle&, Fate)>;

  SurvivorTracker(OnSurvivor on_survivor, Warnings& warnings)
      : on_survivor_(std::move(on_survivor)), warnings_(warnings) {}

  void on_allocation(Address address, const Sample& sample, const StackHandle& stack);
  void on_event(EventKind kind, PayloadCursor payload);
  // Reports those still alive.
  void finish();

  // Whether the trace has the address range events that tracking needs.
  [[nodiscard]] bool saw_ranges() const { return saw_ranges_; }

 private:
  struct Object {
    Sample sample;
    StackHandle stack;
    std::uint32_t born_after = 0;  // The newest collection's number when it was allocated.
    std::uint32_t survivals = 0;
    bool survived_full = false;
    bool is_listed_by_background = false;
  };
  using Objects = std::map<Address, Object>;

  void on_start(const GcStart& start);
  void on_generation_range(PayloadCursor payload);
  void on_ranges(PayloadCursor payload, bool have_moved);
  void on_end(std::uint32_t number);
  void end_blocking();
  void end_background();
  void abandon_blocking();
  void free_between(Address start, std::uint64_t length);
  void report(const Object& object, bool is_alive) const;
  void thin_out();
  void fit_samples_to_generation_1();

  OnSurvivor on_survivor_;
  Warnings& warnings_;
  Objects objects_;
  Objects condemned_;  // In the blocking collection's ranges, and not yet seen to survive.
  std::vector<Objects::node_type> survivors_;
  // The bytes in use of each of its ranges, after the last collection.
  std::map<Address, std::uint64_t> generation_1_;
  std::optional<GcStart> blocking_;
  std::optional<GcStart> background_;
  bool is_listing_generations_ = false;
  bool background_listed_survivors_ = false;
  bool saw_ranges_ = false;
  std::uint32_t newest_number_ = 0;
  std::uint64_t offered_ = 0;
  std::uint64_t one_in_ = 1;
};

}  // namespace longpole::dotnet
