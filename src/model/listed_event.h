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

// Its views last only for the call that passes it.
struct ListedEvent {
  // An id, unlike a quantity, is opaque.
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
  std::optional<GoroutineId> goroutine;  // Events by it, and those that act on it.
  std::optional<ThreadId> thread;
  std::optional<Moment> since;
  std::optional<Moment> until;
};

}  // namespace longpole
