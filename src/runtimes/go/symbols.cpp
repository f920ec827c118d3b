#include "runtimes/go/symbols.h"

#include <boost/unordered/unordered_flat_map.hpp>
#include <utility>

#include "runtimes/go/code_owner.h"

namespace longpole::go {

void Symbols::load(const go_trace::Generation& generation) {
  boost::unordered_flat_map<std::pair<std::uint64_t, std::uint64_t>, std::pair<FunctionId, TextId>> names;
  const auto intern_names = [&](const go_trace::Generation::Frame& frame) {
    const auto [entry, is_new] = names.try_emplace({frame.function, frame.file});
    if (is_new) {
      const std::string_view function = generation.string(frame.function);
      const std::string_view file = generation.string(frame.file);
      entry->second = {table_.intern_function(function, file, guess_owner(function, file)),
                       table_.intern_text(file)};
    }
    return entry->second;
  };

  stacks_.clear();
  for (const go_trace::Generation::Stack& raw : generation.stacks) {
    auto frames = generation.frames_of(raw);
    // Only CPU samples end in it, and their stacks must meet the others in one tree.
    if (!frames.empty() && generation.string(frames.back().function) == "runtime.goexit") {
      frames = frames.first(frames.size() - 1);
    }
    StackId stack = StackId::none;
    for (auto frame = frames.rbegin(); frame != frames.rend(); ++frame) {
      const auto [function, file] = intern_names(*frame);
      stack = table_.intern({stack, function, file, static_cast<std::uint32_t>(frame->line)});
    }
    if (raw.id >= stacks_.size()) stacks_.resize(raw.id + 1);
    if (raw.id != 0) stacks_[raw.id] = stack;
  }
  if (table_.full()) warnings_.add(Warning::too_many_stacks);
}

}  // namespace longpole::go
