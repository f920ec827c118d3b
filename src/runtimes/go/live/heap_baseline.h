// The heap profile that a recorder measures growth from. The first one will not do: it lags by up to two
// collections, so a cache that was filled just before we attached would later count as growth.
#pragma once

#include <memory>
#include <thread>

#include "base/guarded.h"
#include "base/stop_flag.h"
#include "base/time.h"
#include "formats/pprof/profile.h"
#include "runtimes/go/live/endpoint.h"

namespace longpole::go {

// Polls the profile on a thread of its own, less and less often, until it has advanced twice.
class HeapBaseline {
 public:
  struct Reading {
    pprof::Profile profile;
    Nanos time = 0;
  };

  HeapBaseline(const PprofEndpoint& endpoint, const StopFlag& stop);
  HeapBaseline(const HeapBaseline&) = delete;
  HeapBaseline& operator=(const HeapBaseline&) = delete;
  ~HeapBaseline();

  // Null until the profile has caught up.
  [[nodiscard]] std::shared_ptr<const Reading> reading() const { return reading_.copy(); }

 private:
  void catch_up(const PprofEndpoint& endpoint);

  StopFlag stop_;
  Guarded<std::shared_ptr<const Reading>> reading_;
  std::thread thread_;
};

}  // namespace longpole::go
