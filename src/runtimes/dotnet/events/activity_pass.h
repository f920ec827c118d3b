// The pass that turns the runtime's stack samples into what each thread did.
//
// The sampler takes every managed thread, busy or not. A sample says only whether its thread was in managed
// code, so for the others the stack must tell work from waiting.
#pragma once

#include <boost/unordered/unordered_flat_map.hpp>
#include <cstdint>
#include <optional>

#include "model/activity.h"
#include "runtimes/dotnet/symbols/stack_namer.h"
#include "runtimes/dotnet/symbols/stack_traits.h"
#include "runtimes/dotnet/wire/event_pass.h"
#include "runtimes/dotnet/wire/request_events.h"

namespace longpole::dotnet {

class ActivityPass : public EventPass {
 public:
  // `code` should already hold what a rundown would say.
  ActivityPass(CodeMap& code, StackTable& stacks, ActivitySink& sink, Warnings& warnings);

  void begin(const nettrace::TraceHeader& header) override { header_ = header; }
  [[nodiscard]] bool wants(const nettrace::EventType& type) const override;
  void on_event(const nettrace::Event& event) override;
  void finish();

  // How long the sampler was on.
  [[nodiscard]] Nanos sampled_time() const { return sampled_time_; }
  // The share of samples with a frame that has no name.
  [[nodiscard]] double unnamed_share() const;
  // The share of the samples counted as running that were outside managed code.
  [[nodiscard]] double native_share() const;

 private:
  [[nodiscard]] Nanos longest_gap() const;
  struct Thread {
    Activity current;
    bool is_contending = false;
  };

  void on_sample(ThreadId id, StackId stack, bool in_native_code);
  void on_cpu_sample(ThreadId id, StackId stack, Nanos period);
  Kind kind_in_native_code(StackId stack);
  void report(const Activity& activity);

  StackTable& stacks_;
  ActivitySink& sink_;
  StackNamer namer_;
  StackTraitsTable traits_;
  nettrace::TraceHeader header_;
  RequestEvents request_events_;
  EventKinds code_events_;
  boost::unordered_flat_map<ThreadId, Thread> threads_;
  boost::unordered_flat_map<StackId, Kind> native_kinds_;
  Nanos now_ = 0;
  std::optional<Nanos> sampled_at_;
  std::optional<Nanos> cpu_sampled_at_;
  Nanos sampled_time_ = 0;
  std::uint64_t samples_ = 0;
  std::uint64_t running_ = 0;
  std::uint64_t running_in_native_code_ = 0;
  std::uint64_t samples_with_gaps_ = 0;
};

}  // namespace longpole::dotnet
