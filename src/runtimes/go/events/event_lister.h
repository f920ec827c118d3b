// The pass that spells out a trace's events, in order.
#pragma once

#include <exception>
#include <functional>
#include <memory>

#include "base/warnings.h"
#include "model/listed_event.h"
#include "runtimes/go/order/trace_pass.h"

namespace longpole::go {

// The pass throws this at the first event after the filter's time, so that the rest of the trace is not read.
class ListingOver : public std::exception {};

// The pass throws Error if the filter has a wall time and the trace no wall clock.
std::unique_ptr<TracePass> list_events(const EventFilter& filter, StackTable& stacks,
                                       std::function<void(const ListedEvent&)> on_event, Warnings& warnings);

}  // namespace longpole::go
