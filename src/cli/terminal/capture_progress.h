#pragma once

#include <string>

#include "cli/terminal/console.h"
#include "cli/terminal/interruption.h"
#include "recording/capture_context.h"
#include "runtimes/target.h"

namespace longpole {

// While it lasts, the terminal shows how far reading has come, and Ctrl+C ends the reading with an answer.
class CaptureProgress {
 public:
  // `target` is null for files.
  CaptureProgress(std::string activity, const Target* target, Warnings& warnings)
      : interruption_(target != nullptr),
        line_(std::move(activity), target == nullptr ? 0 : target->duration().value_or(kDefaultDuration)),
        context_{Interruption::stop(), warnings, [this](std::uint64_t bytes) { line_.set_bytes(bytes); },
                 print_note} {}

  [[nodiscard]] const CaptureContext& context() const { return context_; }

 private:
  Interruption interruption_;
  ProgressLine line_;
  CaptureContext context_;
};

}  // namespace longpole
