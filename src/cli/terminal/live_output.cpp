#include "cli/terminal/live_output.h"

#include <utility>

#include "cli/terminal/console.h"
#include "cli/terminal/interruption.h"
#include "cli/terminal/standard_streams.h"

namespace longpole {

LiveOutput::LiveOutput() : queue_(std::in_place, [this](const Message& message) { print_now(message); }) {}

void LiveOutput::print(std::string text, Warnings warnings) {
  waiting_bytes_ += sizeof(Message) + text.size();
  queue_.value().push({std::move(text), std::move(warnings)});
}

bool LiveOutput::is_backed_up() const {
  constexpr std::size_t kAsMuchAsAPipeHolds = std::size_t{64} * 1024;
  return waiting_bytes_ > kAsMuchAsAPipeHolds;
}

std::optional<Error> LiveOutput::finish() {
  queue_.reset();
  return failure_;
}

void LiveOutput::print_now(const Message& message) {
  try {
    longpole::print(message.text);
    flush_output();
  } catch (const Error& error) {
    if (!has_failed_.exchange(true)) failure_ = error;
  }
  if (is_pipe_closed()) Interruption::end();
  print_warnings(message.warnings);
  waiting_bytes_ -= sizeof(Message) + message.text.size();
}

}  // namespace longpole
