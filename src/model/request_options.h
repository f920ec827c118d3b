// What counts as a request, and how much memory finding them may take.
#pragma once

#include <cstdint>
#include <optional>

#include "base/pattern.h"

namespace longpole {

enum class RequestMode : std::uint8_t { automatic, tasks, http };

struct RequestOptions {
  RequestMode mode = RequestMode::automatic;
  std::optional<Pattern> handler;  // If given, each run of a function that matches is a request.
  bool is_frugal = false;          // Keeps less history, for use beside a recorder's ring.
};

}  // namespace longpole
