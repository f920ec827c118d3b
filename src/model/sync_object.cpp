#include "model/sync_object.h"

#include <array>

namespace longpole {

std::string_view name_of(SyncObject object) {
  constexpr std::array kNames{"lock", "WaitGroup", "Cond", "task"};
  return kNames.at(index_of(object));
}

SyncObject sync_object_of(StackId stack, const StackTable& stacks) {
  for (; stack != StackId::none && stacks.owner(stack) < Owner::dependency; stack = stacks.caller(stack)) {
    const std::string_view name = stacks.name(stack);
    if (name == "sync.(*WaitGroup).Wait") return SyncObject::wait_group;
    if (name == "sync.(*Cond).Wait") return SyncObject::condition;
    if (name.starts_with("System.Threading.Tasks.Task.InternalWait") ||
        name == "System.Threading.Tasks.Task.Wait")
      return SyncObject::task;
  }
  return SyncObject::lock;
}

}  // namespace longpole
