#include "runtimes/dotnet/walk/recent_log.h"

#include <sys/mman.h>

#include <new>

namespace longpole::dotnet {

std::shared_ptr<void> reserve_for_log(std::size_t bytes) {
  void* start = ::mmap(nullptr, bytes, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  if (start == MAP_FAILED) throw std::bad_alloc();
  // Huge pages spare a long log thousands of page faults. A short one should not pay for a whole such page.
  constexpr std::size_t kShortLog = std::size_t{2} << 20;
  if (bytes > kShortLog) ::madvise(static_cast<char*>(start) + kShortLog, bytes - kShortLog, MADV_HUGEPAGE);
  return {start, [bytes](void* room) { ::munmap(room, bytes); }};
}

}  // namespace longpole::dotnet
