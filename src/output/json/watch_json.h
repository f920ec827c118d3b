// The lines of `watch --json` and of a watch log, which formats/watch_log reads back.
#pragma once

#include <functional>
#include <string>

#include "analysis/memory/sample_tally.h"
#include "model/memory.h"
#include "output/json/json.h"

namespace longpole {

class WatchJson : public MemorySink {
 public:
  // Samples are summed for a second, or for longer if their lines would exceed this rate.
  static constexpr double kMaxSampleBytesPerSecond = 10'000;
  static constexpr std::size_t kMaxSampleLines = 100;  // The remaining functions share one extra line.

  WatchJson(const StackTable& stacks, bool with_samples, std::function<void(const std::string&)> write_line)
      : stacks_(stacks), with_samples_(with_samples), write_line_(std::move(write_line)), samples_(stacks) {}

  void begin(const RuntimeTraits& runtime, std::optional<WallTime> start) override;
  void on_collection(const Collection& collection) override;
  void on_allocation(const Sample& sample) override;
  void on_lost(Nanos time, std::uint64_t events) override;
  void on_covered(Nanos from, Nanos until) override;

  // Writes the samples that are still being summed.
  void flush();

 private:
  void start_line(Json& json, std::string_view type, Nanos time) const;

  const StackTable& stacks_;
  bool with_samples_;
  std::function<void(const std::string&)> write_line_;
  const RuntimeTraits* runtime_ = &kUnknownRuntime;
  WallTime start_{};
  SampleTally samples_;
  Nanos first_sample_ = 0;
  Nanos last_sample_ = 0;
  Nanos summing_time_ = kSecond;
};

}  // namespace longpole
