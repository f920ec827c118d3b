// When a request reached the process. ASP.NET Core announces it only once a pool thread has parsed it,
// and in a starved pool that is after all of its waiting:
//
//   socket ready ──queue── poller reads it ──queue── headers parsed, request_start
#pragma once

#include "runtimes/dotnet/walk/history.h"

namespace longpole::dotnet {

struct Arrival {
  Nanos time = 0;
  Nanos doubt = 0;  // If not zero, it arrived during a stall this long, and `time` is the best guess.
};

Arrival arrival_of(const History& history, const Step& request_start);

}  // namespace longpole::dotnet
