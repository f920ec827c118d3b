#include "analysis/blame/helpers.h"

#include <vector>

namespace longpole {

FunctionSet find_helpers(const StackTable& stacks) {
  FunctionSet helpers;
  std::vector<FunctionId> first_caller(stacks.function_count());
  for (std::size_t index = 1; index < stacks.stack_count(); ++index) {
    const auto stack = id_at<StackId>(index);
    if (stacks.owner(stack) != Owner::user) continue;
    const StackId caller = stacks.blamed_frame(stacks.caller(stack));
    const FunctionId function = stacks.function(stack);
    if (stacks.owner(caller) != Owner::user || stacks.function(caller) == function) continue;
    FunctionId& first = first_caller[index_of(function)];
    if (first == FunctionId::none) first = stacks.function(caller);
    if (first != stacks.function(caller)) helpers.insert(function);
  }
  return helpers;
}

StackId frame_to_blame(Chain chain, const StackTable& stacks, const FunctionSet& helpers) {
  const Link& site = site_of(chain, stacks);
  const Kind kind = kind_of(chain);
  if (kind == Kind::runnable && site.role != Role::caused_by) return StackId::none;
  StackId frame = stacks.blamed_frame(site.stack);
  if (kind != Kind::running && kind != Kind::gc_assist && kind != Kind::runnable) return frame;
  while (helpers.contains(stacks.function(frame))) {
    const StackId caller = stacks.caller(frame);
    const bool is_handler = site.role == Role::request && stacks.owner(stacks.caller(caller)) != Owner::user;
    if (stacks.owner(caller) != Owner::user || is_handler) break;
    frame = caller;
  }
  return frame;
}

}  // namespace longpole
