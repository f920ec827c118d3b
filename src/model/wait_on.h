// What a wait is for, where that says more than its kind. Each runtime sets it from its own table of known
// functions, so that nothing above the runtimes has to read function names.
#pragma once

#include <array>
#include <cstdint>
#include <string_view>

#include "base/id.h"

namespace longpole {

enum class WaitOn : std::uint8_t {
  unknown,
  wait_group,
  condition,
  task,
  rpc,
  db_pool,
  http_connection,
  http_response,
  db_query
};

// An empty word falls back to the word for the wait's Kind.
struct WaitOnTraits {
  WaitOn wait_on = WaitOn::unknown;
  std::string_view object;     // What is waited for, if the kind's name would mislead: "WaitGroup".
  std::string_view verb;       // Follows "the request" in a sentence.
  std::string_view waker;      // Whoever ends the wait.
  bool has_holder = false;     // Someone else has the thing, and must give it back.
  std::string_view call_type;  // In JSON, if the wait is for a call that has a text.
};

inline constexpr auto kWaitOns = std::to_array<WaitOnTraits>({
    {},
    {.wait_on = WaitOn::wait_group,
     .object = "WaitGroup",
     .verb = "waits for a WaitGroup",
     .waker = "the last to finish"},
    {.wait_on = WaitOn::condition, .object = "Cond", .verb = "waits for a signal"},
    {.wait_on = WaitOn::task, .object = "task", .verb = "blocks its thread on a task"},
    {.wait_on = WaitOn::rpc, .verb = "waits for a gRPC reply", .call_type = "grpc"},
    {.wait_on = WaitOn::db_pool, .verb = "waits for a database connection", .has_holder = true},
    {.wait_on = WaitOn::http_connection, .verb = "waits for an HTTP connection"},
    {.wait_on = WaitOn::http_response, .verb = "waits for an HTTP response", .call_type = "http"},
    {.wait_on = WaitOn::db_query, .verb = "waits for a query", .call_type = "sql"},
});
static_assert(is_indexed_by(kWaitOns, &WaitOnTraits::wait_on));

constexpr const WaitOnTraits& traits_of(WaitOn wait_on) {
  return kWaitOns[index_of(wait_on)];
}

}  // namespace longpole
