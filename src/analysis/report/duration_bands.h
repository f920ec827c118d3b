// When an endpoint's requests came and how long they took: a histogram of all, and a scatter of some.
#pragma once

#include <cstddef>
#include <cstdint>
#include <vector>

#include "base/time.h"

namespace longpole {

class DurationBands {
 public:
  // Durations are split into bands, eight per doubling.
  struct Bar {
    Nanos from = 0;
    Nanos until = 0;
    std::uint64_t count = 0;
  };
  struct Dot {
    Nanos start = 0;
    Nanos duration = 0;
  };

  static std::size_t band_of(Nanos duration);

  // A band that reaches `room` dots drops every other one, so requests of rare durations are all kept.
  void add(Dot request, std::size_t room);

  [[nodiscard]] std::uint64_t count() const { return count_; }
  [[nodiscard]] std::size_t median_band() const;
  // The bands that are not empty, shortest duration first.
  [[nodiscard]] std::vector<Bar> histogram() const;
  // Returns at most about `limit` dots, but at least one from each band.
  [[nodiscard]] std::vector<Dot> dots(std::size_t limit) const;

 private:
  struct Band {
    std::uint64_t count = 0;
    std::uint64_t stride = 1;  // A power of two.
    std::vector<Dot> dots;
  };

  std::vector<Band> bands_;
  std::uint64_t count_ = 0;
};

}  // namespace longpole
