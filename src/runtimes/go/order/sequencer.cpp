#include "runtimes/go/order/sequencer.h"

#include <algorithm>
#include <exception>
#include <utility>

#include "runtimes/go/order/capture_bridge.h"

namespace longpole::go {
namespace {

using Passes = std::vector<std::unique_ptr<TracePass>>;

Passes with_pass(Passes passes, std::unique_ptr<TracePass> pass) {
  passes.push_back(std::move(pass));
  return passes;
}

}  // namespace

Sequencer::Sequencer(Passes passes, std::function<void(Nanos)> on_generation)
    : passes_(passes.empty() ? with_pass({}, keep_time()) : std::move(passes)),
      on_generation_(std::move(on_generation)),
      orderer_(std::ranges::any_of(passes_, &TracePass::wants_details)) {}

Sequencer::Sequencer(std::unique_ptr<TracePass> pass) : Sequencer(with_pass({}, std::move(pass))) {}

void Sequencer::replay(const go_trace::Generation& generation) {
  if (is_bridge(generation)) return pause();
  const std::optional<std::uint64_t> first_ticks = orderer_.begin(generation);
  cpu_samples_ += generation.cpu_samples.size();
  for (const auto& pass : passes_) pass->begin_generation(generation, first_ticks);
  if (on_generation_) on_generation_(clock().now());
  orderer_.for_each_run(clock().scale(), [this](const EventRun& run) {
    show(run);
    if (run.failure) std::rethrow_exception(run.failure);
  });
  for (const auto& pass : passes_) pass->end_generation();
}

void Sequencer::show(const EventRun& run) {
  sparse_.clear();
  passes_.front()->show(run, passes_.size() > 1 ? &sparse_ : nullptr);
  for (const auto& pass : std::span(passes_).subspan(1)) {
    if (pass->wants_only_sparse_events()) {
      pass->show_sparse(run, sparse_, clock());
    } else {
      pass->show(run, nullptr);
    }
  }
}

void Sequencer::restart() {
  for (const auto& pass : passes_) pass->break_off();
  orderer_.restart();
}

void Sequencer::pause() {
  for (const auto& pass : passes_) pass->pause();
  orderer_.restart();
}

void Sequencer::finish() {
  restart();
  for (const auto& pass : passes_) pass->finish();
}

}  // namespace longpole::go
