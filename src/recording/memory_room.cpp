#include "recording/memory_room.h"

#include <fmt/format.h>

#include "base/error.h"
#include "base/size.h"
#include "host/memory/resident_memory.h"

namespace longpole {
namespace {

constexpr std::uint64_t kNeedWorthChecking = 16 << 20;

}  // namespace

std::uint64_t MemoryRoom::bytes() {
  if (!bytes_) bytes_ = held_ + own_memory_room();
  return *bytes_;
}

bool MemoryRoom::fits(std::uint64_t need) {
  return need < kNeedWorthChecking || need <= bytes();
}

void MemoryRoom::refuse(std::uint64_t need, std::string_view name, std::string_view contents,
                        std::string_view otherwise) {
  throw Error(fmt::format("{} needs about {} of memory for its {}, and longpole's limit here is {}", name,
                          format_bytes(need), contents, format_bytes(bytes())),
              fmt::format("Read it where that much is free, within ulimit -v and the container's limit. {}",
                          otherwise));
}

}  // namespace longpole
