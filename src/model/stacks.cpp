#include "model/stacks.h"

#include <algorithm>
#include <utility>

#include "base/hash.h"

namespace longpole {

StackTable::StackTable(std::vector<std::string> app_prefixes)
    : app_prefixes_(std::move(app_prefixes)), functions_(1), frames_(1), best_owned_(1), first_callees_(1) {
  intern_text("");
  function_ids_.emplace(TextId::none, FunctionId::none);
}

TextId StackTable::intern_text(std::string_view text) {
  if (const auto known = text_ids_.find(text); known != text_ids_.end()) return known->second;
  const auto id = id_at<TextId>(texts_.size());
  text_ids_.emplace(texts_.emplace_back(text), id);
  return id;
}

FunctionId StackTable::intern_function(std::string_view name, std::string_view file, FunctionFacts facts) {
  const TextId name_id = intern_text(name);
  const auto [entry, is_new] = function_ids_.emplace(name_id, id_at<FunctionId>(functions_.size()));
  if (is_new) {
    functions_.push_back({name_id, facts.enclosing.empty() ? name_id : intern_text(facts.enclosing),
                          owner_of(name, file, facts.owner), facts.owner, false, facts.is_ambiguous});
  }
  return entry->second;
}

Owner StackTable::owner_of(std::string_view name, std::string_view file, Owner guess) const {
  const bool is_claimed = std::ranges::any_of(app_prefixes_, [&](const std::string& prefix) {
    return name.starts_with(prefix) || file.starts_with(prefix);
  });
  if (is_claimed) return Owner::user;
  return app_prefixes_.empty() ? guess : std::min(guess, Owner::dependency);
}

StackTable::Adoption StackTable::adopt(const StackTable& other, ServiceId service, ServiceName name) {
  if (const auto known = services_.find(service); known != services_.end()) return known->second.second;
  const Adoption ids{frames_.size(), texts_.size()};
  const std::size_t first_function = functions_.size();
  texts_.insert(texts_.end(), other.texts_.begin(), other.texts_.end());
  for (Function function : other.functions_) {
    function.name = ids.of(function.name);
    function.enclosing = ids.of(function.enclosing);
    functions_.push_back(function);
  }
  for (const Frame& frame : other.frames_) {
    frames_.push_back({ids.of(frame.caller), id_at<FunctionId>(first_function + index_of(frame.function)),
                       ids.of(frame.file), frame.line});
  }
  for (const StackId frame : other.best_owned_) best_owned_.push_back(ids.of(frame));
  first_callees_.resize(frames_.size());
  adopted_stacks_ += other.frames_.size();
  services_[service] = {std::move(name), ids};
  return ids;
}

void StackTable::reserve(std::size_t functions, std::size_t stacks) {
  text_ids_.reserve(functions + functions / 4);  // Leaves room for file names too.
  function_ids_.reserve(functions);
  frames_.reserve(std::min(stacks, kMaxStacks));
  best_owned_.reserve(frames_.capacity());
  first_callees_.reserve(frames_.capacity());
}

FunctionId StackTable::find_function(std::string_view name) const {
  const auto text = text_ids_.find(name);
  const auto function = text == text_ids_.end() ? function_ids_.end() : function_ids_.find(text->second);
  return function == function_ids_.end() ? FunctionId::none : function->second;
}

StackId StackTable::intern(const Frame& frame) {
  const StackId first = first_callees_[index_of(frame.caller)];
  if (first != StackId::none) {
    if (frames_[index_of(first)] == frame) return first;
    if (const auto known = later_callees_.find(frame); known != later_callees_.end()) return known->second;
  }
  if (full()) return frame.caller;

  const auto id = id_at<StackId>(frames_.size());
  const StackId outer = best_owned_frame(frame.caller);
  const Owner own = owner(frame.function);
  const bool is_best_owned = outer == StackId::none || (own != Owner::runtime && own >= owner(outer));
  if (first == StackId::none) {
    first_callees_[index_of(frame.caller)] = id;
  } else {
    later_callees_.emplace(frame, id);
  }
  first_callees_.emplace_back();
  frames_.push_back(frame);
  best_owned_.push_back(is_best_owned ? id : outer);
  return id;
}

std::vector<StackId> StackTable::outermost_first(StackId stack) const {
  std::vector<StackId> prefixes;
  for (; stack != StackId::none; stack = caller(stack)) prefixes.push_back(stack);
  std::ranges::reverse(prefixes);
  return prefixes;
}

std::size_t StackTable::FrameHash::operator()(const Frame& frame) const {
  return scramble(pack(static_cast<std::uint32_t>(frame.caller), frame.line)) ^ index_of(frame.function);
}

}  // namespace longpole
