// One perf_event_open event on one thread of another process, with the ring that the kernel writes it to.
#pragma once

#include <linux/perf_event.h>

#include <cstddef>
#include <functional>
#include <memory>

#include "base/bytes.h"
#include "base/file_descriptor.h"
#include "model/ids.h"

namespace longpole {

class PerfEvent {
 public:
  // What to tell a user whom the kernel refuses.
  static constexpr const char* kWhatItNeeds =
      "it needs kernel.perf_event_paranoid at 2 or less, or CAP_PERFMON, and no seccomp rule against it";

  // `config` is a software event, and `adjust` sets what else is wanted. Times are on the monotonic clock.
  // `ring_bytes` must be a power of two. The event ends with the thread, or with this object.
  PerfEvent(ProcessId thread, std::uint64_t config, std::size_t ring_bytes,
            const std::function<void(perf_event_attr&)>& adjust);

  // Zero, or the errno with which the kernel refused. Nothing else may then be called.
  [[nodiscard]] int error() const { return error_; }
  // Gives the records since the last call, and returns whether there were any.
  bool drain(const std::function<void(const perf_event_header&, ByteCursor)>& on_record);
  [[nodiscard]] bool has_ended() const;

 private:
  struct Unmap {
    std::size_t bytes;
    void operator()(void* mapping) const;
  };

  FileDescriptor event_;
  std::unique_ptr<void, Unmap> mapping_{nullptr, Unmap{0}};
  int error_ = 0;
};

}  // namespace longpole
