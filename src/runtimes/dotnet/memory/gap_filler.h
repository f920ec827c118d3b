// Estimates what was allocated between two bursts of sampling.
//
//   samples   ▇▇▇·····················▇▇▇
//   triggers   a   a   a   b   b   b   b       the first burst's mix until the first b, then the second's
//
// Collections say how many bytes each stretch of a gap had, and their triggers say where the mix changed.
// Triggers are biased, so they stand in for samples only where neither burst saw the code.
#pragma once

#include <boost/unordered/unordered_flat_map.hpp>
#include <cstdint>
#include <deque>
#include <functional>
#include <optional>
#include <span>
#include <vector>

#include "model/memory.h"
#include "runtimes/dotnet/symbols/stack_namer.h"

namespace longpole::dotnet {

class GapFiller {
 public:
  using Emit = std::function<void(const Sample&, const StackHandle&)>;

  GapFiller(StackNamer& namer, Emit emit) : namer_(namer), emit_(std::move(emit)) {}

  void begin_burst(Nanos time);
  // A burst that is not one of a regular series stands only for itself.
  void end_burst(Nanos length, bool is_regular);
  void add(const Sample& sample, const StackHandle& stack);
  void add(const Collection& collection, const StackHandle& stack);
  void advance_to(Nanos time);
  void finish(Nanos time);

  // Whether the latest collections were set off by code that the last burst does not account for.
  [[nodiscard]] bool has_mix_changed() const { return has_mix_changed_; }

 private:
  using Code = std::uint64_t;  // Stands for the user's innermost two functions.

  struct Drawn {
    Sample sample;
    StackHandle stack;
  };
  struct Trigger {
    Nanos from = 0;  // The collection before.
    Nanos time = 0;
    std::uint64_t bytes = 0;  // Zero if the collector did not measure them.
    StackHandle stack;
  };
  // What a burst, or one end of a long one, says about the time next to it.
  struct Mix {
    std::vector<Drawn> kinds;  // Summed by stack and type.
    boost::unordered_flat_map<Code, double> shares;
    double bytes = 0;
    Nanos length = 0;

    [[nodiscard]] double share_of(Code code) const;
    [[nodiscard]] double bytes_in(Nanos time) const;
  };

  Code code_of(const StackHandle& stack);
  Mix mix_of(Nanos length);
  void fill_gap(Nanos until, const Mix* next);
  Nanos find_change(std::span<const Trigger> inside, Nanos until, const Mix& next);
  std::vector<bool> find_unsampled(std::span<const Trigger> inside, Nanos until, const Mix* next);
  void spread(const Mix& mix, Nanos time, double bytes);
  double share_of_triggers(Code code, Nanos until);
  void look_for_change();

  StackNamer& namer_;
  Emit emit_;
  std::deque<Drawn> drawn_;  // The running burst's latest samples.
  std::deque<Trigger> triggers_;
  std::optional<Nanos> burst_began_;
  Nanos drawn_from_ = 0;
  std::optional<Mix> last_;  // Set while the gap after it is yet to be filled.
  Nanos gap_from_ = 0;
  bool has_mix_changed_ = false;
};

}  // namespace longpole::dotnet
