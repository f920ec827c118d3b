// Maps a generation's stack ids, which restart every second, to stacks that last.
#pragma once

#include <cstdint>
#include <vector>

#include "base/warnings.h"
#include "model/stacks.h"
#include "runtimes/go/wire/generation.h"

namespace longpole::go {

class Symbols {
 public:
  Symbols(StackTable& table, Warnings& warnings) : table_(table), warnings_(warnings) {}

  void load(const go_trace::Generation& generation);
  // For a pass that needs few of a generation's stacks, and may run for weeks.
  StackId load_one(const go_trace::Generation& generation, std::uint64_t id);

  [[nodiscard]] StackId stack(std::uint64_t id) const {
    return id < stacks_.size() ? stacks_[id] : StackId::none;
  }
  [[nodiscard]] std::uint64_t id_count() const { return stacks_.size(); }

 private:
  StackTable& table_;
  Warnings& warnings_;
  std::vector<StackId> stacks_;
};

}  // namespace longpole::go
