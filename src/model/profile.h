// How much of something each stack accounts for: time, bytes or a count.
#pragma once

#include <algorithm>
#include <boost/unordered/unordered_flat_map.hpp>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "base/time.h"
#include "model/path.h"
#include "model/stacks.h"

namespace longpole {

// Units, as pprof spells them.
inline constexpr std::string_view kNanoseconds = "nanoseconds";
inline constexpr std::string_view kBytes = "bytes";
inline constexpr std::string_view kCount = "count";

// What a profile's values are amounts of, which decides how two may be added or compared.
enum class Measure : std::uint8_t {
  span,         // What happened while the profile was taken, such as CPU time.
  since_start,  // What has happened since the process started.
  level,        // What exists at one moment, such as the heap in use.
  change        // How much a level moved while the profile was taken. Values may be negative.
};

struct Profile {
  struct Row {
    StackId stack{};
    std::optional<Kind> kind;  // In a profile of wall time.
    std::int64_t value = 0;
    std::int64_t count = 0;  // The samples or events behind the value; zero if unknown.
    double variance = 0;     // The value's variance, if those samples or events came at random.
  };

  std::string type;
  std::string unit;
  // The time that the profile covers. Zero for one moment, and for a count since the process started.
  Nanos duration = 0;
  std::optional<WallTime> start;
  std::vector<Row> rows;  // One for each stack and kind.
  Measure measure = Measure::span;

  [[nodiscard]] std::int64_t total() const;
  [[nodiscard]] std::int64_t total_on_cpu() const;
  [[nodiscard]] std::int64_t count() const;
  [[nodiscard]] bool has_kinds() const { return !rows.empty() && rows.front().kind; }
  // Whether it grows with time, as allocation does and the heap in use does not.
  [[nodiscard]] bool is_cumulative() const {
    return measure == Measure::span || measure == Measure::since_start;
  }
};

// Clears the rows' counts. CPU time that is estimated from running time must not look as if it were sampled.
std::vector<Profile::Row> uncounted(std::vector<Profile::Row> rows);

// A saturating sum, so that no figure from a damaged file overflows.
inline std::int64_t bounded_sum(std::int64_t left, std::int64_t right) {
  static constexpr std::int64_t kBound = std::int64_t{1} << 61;
  const auto bounded = [](std::int64_t value) { return std::clamp(value, -kBound, kBound); };
  return bounded(bounded(left) + bounded(right));
}

class ProfileBuilder {
 public:
  // `count` samples or events that come to `value` together.
  void add(StackId stack, std::int64_t value, std::int64_t count = 1, std::optional<Kind> kind = {});
  void add(const Profile::Row& row);

  // The rows in the order that they were first added, without those whose value is zero.
  [[nodiscard]] std::vector<Profile::Row> rows() const;

 private:
  boost::unordered_flat_map<std::uint64_t, std::size_t> places_;
  std::vector<Profile::Row> rows_;
};

}  // namespace longpole
