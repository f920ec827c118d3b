// Gathers the evidence of a process's memory in the background, for as long as it lasts.
#pragma once

#include <atomic>
#include <condition_variable>
#include <functional>
#include <mutex>
#include <optional>
#include <thread>

#include "base/guarded.h"
#include "base/stop_flag.h"
#include "host/memory/resident_memory.h"

namespace longpole {

// What only a runtime can add to the kernel's figures.
struct MemoryGauge {
  // Fills in the runtime's figures, and may add a dump. It must not throw, and may be empty.
  std::function<void(ProcessReading&, std::vector<GoroutineDump>&, const StopFlag&)> read;
  // The time between readings grows from the first of these to the second as the watch goes on.
  Nanos shortest_rest = kSecond;
  Nanos longest_rest = kSecond;
  // For a gauge that makes garbage in the service: a reading is put off this long while RSS stays level.
  Nanos longest_level_rest = 0;
};

class MemoryMonitor {
 public:
  // Without a process, only the gauge is read.
  MemoryMonitor(const std::optional<Process>& process, MemoryGauge gauge);
  MemoryMonitor(const MemoryMonitor&) = delete;
  MemoryMonitor& operator=(const MemoryMonitor&) = delete;
  ~MemoryMonitor();

  [[nodiscard]] bool sees_process() const { return resident_.has_value(); }
  [[nodiscard]] ProcessEvidence evidence() const { return all_.copy(); }
  // What has come since the last call.
  ProcessEvidence take_new();
  [[nodiscard]] std::uint64_t rss() const { return rss_; }
  [[nodiscard]] std::uint64_t runtime_bytes() const { return runtime_bytes_; }
  [[nodiscard]] std::uint64_t threads() const { return threads_; }
  [[nodiscard]] std::uint64_t limit() const { return limit_; }
  // For a caller that knows it better than the gauge does. It goes into the readings from now on.
  void note_live_heap(std::uint64_t bytes) { live_ = bytes; }
  // Takes a reading without the gauge now.
  void read_now() { add({{read_kernel()}}); }

  // Takes a full reading now, on the caller's thread.
  void read_gauge();
  // Ends the background work, and keeps the evidence.
  void stop();

 private:
  ProcessReading read_kernel();
  void read_gauge(const StopFlag& stop);
  void add(const ProcessEvidence& more);
  void follow_kernel();
  void follow_gauge();
  bool rest_for(Nanos time);
  bool rest_while_level(Nanos since);

  std::optional<ResidentMemory> resident_;
  MemoryGauge gauge_;
  std::mutex gauge_mutex_;
  std::uint64_t first_mapped_ = 0;
  Guarded<ProcessEvidence> all_;
  Guarded<ProcessEvidence> new_;
  std::atomic<std::uint64_t> rss_ = 0;
  std::atomic<std::uint64_t> rss_at_gauge_ = 0;
  std::atomic<std::uint64_t> runtime_bytes_ = 0;
  std::atomic<std::uint64_t> threads_ = 0;
  std::atomic<std::uint64_t> limit_ = 0;
  std::atomic<std::uint64_t> live_ = 0;

  StopFlag stop_;
  std::mutex rest_mutex_;
  std::condition_variable stopped_;
  // Two threads, since a service that is short of memory may be slow to answer the gauge.
  std::thread kernel_thread_;
  std::thread gauge_thread_;
};

}  // namespace longpole
