// What a wait of the kind `lock` is for. The runtimes record all of these alike, but only a lock has a
// holder.
#pragma once

#include <cstdint>
#include <string_view>

#include "model/stacks.h"

namespace longpole {

// A semaphore counts as a lock. The task is one that a .NET thread blocks on.
enum class SyncObject : std::uint8_t { lock, wait_group, condition, task };

std::string_view name_of(SyncObject object);

// From the library's frames at the inner end of the waiter's stack.
SyncObject sync_object_of(StackId stack, const StackTable& stacks);

}  // namespace longpole
