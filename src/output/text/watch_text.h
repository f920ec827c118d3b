// One line for each collection, as it happens.
#pragma once

#include <functional>
#include <string>

#include "model/memory.h"
#include "output/text/text_style.h"

namespace longpole {

class WatchText : public MemorySink {
 public:
  WatchText(const StackTable& stacks, bool with_stacks, TextStyle style,
            std::function<void(const std::string&)> write)
      : stacks_(stacks), with_stacks_(with_stacks), style_(style), write_(std::move(write)) {}

  void begin(const RuntimeTraits& runtime, std::optional<WallTime> start) override;
  void on_collection(const Collection& collection) override;
  void on_lost(Nanos time, std::uint64_t events) override;

 private:
  [[nodiscard]] std::string clock(Nanos time) const;

  const StackTable& stacks_;
  bool with_stacks_;
  TextStyle style_;
  std::function<void(const std::string&)> write_;
  WallTime start_{};
};

}  // namespace longpole
