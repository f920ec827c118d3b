#include "host/perf_event.h"

#include <poll.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <algorithm>
#include <atomic>
#include <cerrno>
#include <ctime>
#include <vector>

namespace longpole {

PerfEvent::PerfEvent(ProcessId thread, std::uint64_t config, std::size_t ring_bytes,
                     const std::function<void(perf_event_attr&)>& adjust) {
  perf_event_attr wanted{.type = PERF_TYPE_SOFTWARE, .size = sizeof(perf_event_attr), .config = config};
  // Most hosts let a user see only the user's own code.
  wanted.exclude_kernel = wanted.exclude_hv = 1;
  wanted.use_clockid = 1;
  wanted.clockid = CLOCK_MONOTONIC;
  adjust(wanted);
  event_ = FileDescriptor(
      static_cast<int>(::syscall(SYS_perf_event_open, &wanted, thread, -1, -1, PERF_FLAG_FD_CLOEXEC)));
  // The kernel's own page comes before the records.
  const auto page = static_cast<std::size_t>(::sysconf(_SC_PAGESIZE));
  const std::size_t bytes = page + std::max(page, ring_bytes);
  void* mapping = event_.is_open()
                      ? ::mmap(nullptr, bytes, PROT_READ | PROT_WRITE, MAP_SHARED, event_.get(), 0)
                      : MAP_FAILED;
  if (mapping == MAP_FAILED) {
    error_ = errno;
  } else {
    mapping_ = {mapping, Unmap{bytes}};
  }
}

void PerfEvent::Unmap::operator()(void* mapping) const {
  ::munmap(mapping, bytes);
}

bool PerfEvent::drain(const std::function<void(const perf_event_header&, ByteCursor)>& on_record) {
  auto& page = *static_cast<perf_event_mmap_page*>(mapping_.get());
  const std::uint8_t* ring = static_cast<const std::uint8_t*>(mapping_.get()) + page.data_offset;
  const auto head = std::atomic_ref(page.data_head).load(std::memory_order_acquire);
  const std::size_t size = std::min(head - page.data_tail, page.data_size);
  const std::size_t first = page.data_tail % page.data_size;
  const std::size_t before_wrap = std::min<std::size_t>(size, page.data_size - first);
  std::vector<std::uint8_t> records(ring + first, ring + first + before_wrap);
  records.insert(records.end(), ring, ring + size - before_wrap);
  std::atomic_ref(page.data_tail).store(head, std::memory_order_release);

  for (ByteCursor rest(records); !rest.at_end();) {
    const auto header = rest.fixed<perf_event_header>();
    on_record(header, ByteCursor(rest.take(header.size - sizeof header)));
  }
  return size > 0;
}

bool PerfEvent::has_ended() const {
  pollfd state{event_.get(), POLLIN, 0};
  return ::poll(&state, 1, 0) > 0 && (state.revents & POLLHUP) != 0;
}

}  // namespace longpole
