// Copies a nettrace stream, changing nothing but the command lines in it. Their events keep their size, and
// end in zeros that no reader looks at.
#pragma once

#include <cstdint>
#include <functional>
#include <utility>
#include <vector>

#include "formats/nettrace/reader.h"

namespace longpole::nettrace {

class ArgumentEraser final : EventSink {
 public:
  explicit ArgumentEraser(std::function<void(Bytes)> output) : output_(std::move(output)) {}

  void feed(Bytes chunk);
  // A last block that is cut short is left out: nobody can read it, and it may hold a command line.
  void finish();

 private:
  void begin(const TraceHeader& /*header*/) override {}
  [[nodiscard]] bool wants(const EventType& type) const override;
  void on_event(const Event& /*event*/) override {}
  void on_arguments_removed(Bytes original, Bytes safe) override;
  void pass_on_whole_blocks();

  std::function<void(Bytes)> output_;
  TypeTable types_;
  Reader reader_{types_, *this, OnDamage::skip};
  std::vector<std::uint8_t> held_;
  std::uint64_t passed_on_ = 0;
};

}  // namespace longpole::nettrace
