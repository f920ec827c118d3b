#include "runtimes/go/symbols/known_waits.h"

#include <algorithm>
#include <array>

#include "base/text.h"

namespace longpole::go {
namespace {

struct KnownWait {
  std::string_view part_of_function;
  Kind kind = Kind::other;
  WaitOn wait_on = WaitOn::unknown;
};

// Where a stack has several, the first in this list decides: getting a connection is part of a round trip.
constexpr auto kKnownWaits = std::to_array<KnownWait>({
    {"sync.(*WaitGroup).Wait", Kind::lock, WaitOn::wait_group},
    {"sync.(*Cond).Wait", Kind::lock, WaitOn::condition},
    {"grpc.invoke", Kind::channel, WaitOn::rpc},
    {"database/sql.(*DB).conn", Kind::channel, WaitOn::db_pool},
    {"(*Transport).getConn", Kind::channel, WaitOn::http_connection},
    {"RoundTrip", Kind::channel, WaitOn::http_response},
    {"roundTrip", Kind::channel, WaitOn::http_response},
});

}  // namespace

Kind kind_of_wait_in(std::string_view function) {
  if (function.starts_with("internal/poll.(*FD).") || function == "runtime.netpollblock")
    return Kind::network;
  if (function == "time.Sleep") return Kind::sleep;
  if (function.starts_with("runtime.chan") || function == "runtime.selectgo") return Kind::channel;
  if (function.starts_with("sync.") && (function.ends_with("Lock") || function.ends_with("Wait")))
    return Kind::lock;
  return Kind::other;
}

WaitOn wait_on_in(std::string_view function, Kind kind) {
  for (const KnownWait& known : kKnownWaits) {
    if (known.kind == kind && contains(function, known.part_of_function)) return known.wait_on;
  }
  return WaitOn::unknown;
}

WaitOn more_telling(WaitOn one, WaitOn other) {
  const auto place = [](WaitOn each) { return std::ranges::find(kKnownWaits, each, &KnownWait::wait_on); };
  return place(one) <= place(other) ? one : other;
}

}  // namespace longpole::go
