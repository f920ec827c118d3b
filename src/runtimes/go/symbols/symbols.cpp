#include "runtimes/go/symbols/symbols.h"

#include <algorithm>
#include <boost/unordered/unordered_flat_map.hpp>
#include <span>
#include <utility>

#include "runtimes/go/symbols/code_owner.h"

namespace longpole::go {

namespace {

class Interner {
 public:
  Interner(const go_trace::Generation& generation, StackTable& table)
      : generation_(generation), table_(table) {
    // If none of the first frames shows the standard library's folder, no later one will.
    constexpr std::size_t kFramesSearched = 200;
    for (const auto& frame :
         std::span(generation.frames).first(std::min(generation.frames.size(), kFramesSearched))) {
      standard_folder_ = standard_folder_in(generation.string(frame.function), generation.string(frame.file));
      if (!standard_folder_.empty()) break;
    }
  }

  StackId intern(const go_trace::Generation::Stack& raw) {
    auto frames = generation_.frames_of(raw);
    // Only CPU samples end in runtime.goexit. It is dropped so that their stacks share
    // one tree with the rest.
    if (!frames.empty() && generation_.string(frames.back().function) == "runtime.goexit") {
      frames = frames.first(frames.size() - 1);
    }
    StackId stack = StackId::none;
    for (auto frame = frames.rbegin(); frame != frames.rend(); ++frame) {
      const auto [function, file] = names_of(*frame);
      stack = table_.intern({stack, function, file, static_cast<std::uint32_t>(frame->line)});
    }
    return stack;
  }

 private:
  std::pair<FunctionId, TextId> names_of(const go_trace::Generation::Frame& frame) {
    const auto [entry, is_new] = names_.try_emplace({frame.function, frame.file});
    if (is_new) {
      const std::string_view function = generation_.string(frame.function);
      const std::string_view file = generation_.string(frame.file);
      entry->second = {
          table_.intern_function(
              function, file, {guess_owner(function, file, standard_folder_), enclosing_function(function)}),
          table_.intern_text(file)};
    }
    return entry->second;
  }

  const go_trace::Generation& generation_;
  StackTable& table_;
  std::string_view standard_folder_;
  boost::unordered_flat_map<std::pair<std::uint64_t, std::uint64_t>, std::pair<FunctionId, TextId>> names_;
};

}  // namespace

void Symbols::load(const go_trace::Generation& generation) {
  Interner interner(generation, table_);
  stacks_.clear();
  for (const go_trace::Generation::Stack& raw : generation.stacks) {
    if (raw.id >= stacks_.size()) stacks_.resize(raw.id + 1);
    if (raw.id != 0) stacks_[raw.id] = interner.intern(raw);
  }
  if (table_.full()) warnings_.add(Warning::too_many_stacks);
}

StackId Symbols::load_one(const go_trace::Generation& generation, std::uint64_t id) {
  const auto raw = std::ranges::find(generation.stacks, id, &go_trace::Generation::Stack::id);
  if (id == 0 || raw == generation.stacks.end()) return StackId::none;
  if (table_.full()) warnings_.add(Warning::too_many_stacks);
  return Interner(generation, table_).intern(*raw);
}

}  // namespace longpole::go
