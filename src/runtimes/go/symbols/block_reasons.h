// The kind of wait that each of a generation's reason strings stands for.
#pragma once

#include <cstdint>
#include <optional>
#include <string_view>
#include <vector>

#include "model/path.h"
#include "runtimes/go/wire/generation.h"

namespace longpole::go {

class BlockReasons {
 public:
  void load(const go_trace::Generation& generation) {
    generation_ = &generation;
    kinds_.assign(generation.strings.size(), std::nullopt);
  }

  Kind kind(std::uint64_t string_id) {
    if (string_id >= kinds_.size()) return Kind::other;
    std::optional<Kind>& known = kinds_[string_id];
    if (!known) [[unlikely]]
      known = classify(generation_->string(string_id));
    return *known;
  }

 private:
  static Kind classify(std::string_view reason) {
    if (reason == "network") return Kind::network;
    if (reason == "sleep") return Kind::sleep;
    if (reason == "sync" || reason == "sync.(*Cond).Wait") return Kind::lock;
    if (reason == "select" || reason.starts_with("chan ")) return Kind::channel;
    if (reason == "preempted") return Kind::runnable;
    if (reason.starts_with("GC mark assist")) return Kind::gc_assist;
    if (reason == "wait until GC ends" || reason == "GC weak to strong wait") return Kind::gc_pause;
    return Kind::other;
  }

  const go_trace::Generation* generation_ = nullptr;
  std::vector<std::optional<Kind>> kinds_;
};

}  // namespace longpole::go
