#include "runtimes/go/order/trace_pass.h"

#include "runtimes/go/order/observer.h"

namespace longpole::go {
namespace {

struct Timekeeper : Observer<ScheduledGoroutine> {
  static void on_event(const Event<Goroutine>& /*event*/) {}
};

}  // namespace

std::unique_ptr<TracePass> keep_time() {
  return std::make_unique<ObserverPass<Timekeeper>>();
}

}  // namespace longpole::go
