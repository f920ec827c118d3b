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

  // Gives the JSON object that a log holds the evidence of a process in.
  using SpellEvidence = std::string (*)(const ProcessEvidence&);

  // For `watch --json`, which has only collections and losses.
  WatchJson(const StackTable& stacks, std::function<void(const std::string&)> write_line)
      : WatchJson(stacks, nullptr, std::move(write_line)) {}
  // For a log.
  WatchJson(const StackTable& stacks, SpellEvidence spell_evidence,
            std::function<void(const std::string&)> write_line)
      : stacks_(stacks),
        spell_evidence_(spell_evidence),
        write_line_(std::move(write_line)),
        samples_(stacks) {}

  void begin(const RuntimeTraits& runtime, std::optional<WallTime> start) override;
  void on_collection(const Collection& collection) override;
  void on_allocation(const Sample& sample) override;
  void on_process(const ProcessEvidence& evidence) override;
  void on_lost(Nanos time, std::uint64_t events) override;
  void on_covered(Nanos from, Nanos until) override;

  // Writes the samples that are still being summed.
  void flush();

 private:
  void start_line(Json& json, std::string_view type, Nanos time) const;

  const StackTable& stacks_;
  SpellEvidence spell_evidence_;
  std::function<void(const std::string&)> write_line_;
  const RuntimeTraits* runtime_ = &kUnknownRuntime;
  WallTime start_{};
  SampleTally samples_;
  // By call site, the sums of bytes and of bytes times seconds. A line is dated by its own samples, so that a
  // spike's line lies within the spike.
  boost::unordered_flat_map<std::uint64_t, std::pair<double, double>> moments_;
  Nanos summing_from_ = 0;
  Nanos covered_ = 0;
  Nanos summing_time_ = kSecond;
};

}  // namespace longpole
