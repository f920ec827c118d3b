// One event of a trace, spelled out for a reader.
#pragma once

#include <cstdint>
#include <optional>
#include <string_view>
#include <variant>
#include <vector>

#include "base/time.h"
#include "model/ids.h"
#include "model/stacks.h"

namespace longpole {

// Its string views last only for the callback that receives it.
struct ListedEvent {
  // Marks a number as an identifier and not a quantity.
  enum class Id : std::uint64_t {};

  struct Field {
    std::string_view name;
    std::variant<std::uint64_t, std::int64_t, double, Id, std::string_view, StackId> value;
  };

  std::string_view type;
  Nanos time = 0;
  std::optional<WallTime> wall_time;
  std::optional<ThreadId> thread;
  std::optional<GoroutineId> goroutine;
  std::vector<Field> fields;
  StackId stack{};
};

struct EventFilter {
  std::optional<GoroutineId> goroutine;  // Keeps this goroutine's events, and those that act on it.
  std::optional<ThreadId> thread;
  std::optional<Moment> since;
  std::optional<Moment> until;
};

}  // namespace longpole
