#include "host/cpu_sampler.h"

#include <linux/perf_event.h>
#include <poll.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <sys/uio.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <atomic>
#include <bit>
#include <cerrno>
#include <ctime>

#include "base/bytes.h"

namespace longpole {
namespace {

// Room for about thirty samples.
constexpr std::size_t kSampleBufferBytes = 128 << 10;

// FrameRepair knows only x86-64. The registers are the frame pointer and the stack pointer.
#ifdef __x86_64__
constexpr std::uint64_t kRepairFields = PERF_SAMPLE_REGS_USER | PERF_SAMPLE_STACK_USER;
#else
constexpr std::uint64_t kRepairFields = 0;
#endif
constexpr std::uint64_t kRepairRegisters = 0xc0;
constexpr std::uint32_t kCopiedStackBytes = 3 << 10;

// It holds no bytes if the sample has none.
StackTop read_stack_top(ByteCursor& record) {
  if (record.fixed<std::uint64_t>() != PERF_SAMPLE_REGS_ABI_64) return {};
  const auto [frame_pointer, stack_pointer, size] = record.fixed<std::array<std::uint64_t, 3>>();
  const Bytes copied = record.take(size);
  return {stack_pointer, frame_pointer,
          copied.first(std::min<std::uint64_t>(record.fixed<std::uint64_t>(), copied.size()))};
}

// Gives nothing without the right to debug the process.
std::size_t read_memory(ProcessId process, std::uint64_t address, std::span<std::uint8_t> buffer) {
  const iovec ours{buffer.data(), buffer.size()};
  const iovec theirs{std::bit_cast<void*>(address), buffer.size()};
  return std::max<ssize_t>(::process_vm_readv(static_cast<pid_t>(process), &ours, 1, &theirs, 1, 0), 0);
}

// The kernel's own page comes before the samples.
std::size_t mapped_size() {
  return static_cast<std::size_t>(::sysconf(_SC_PAGESIZE)) + kSampleBufferBytes;
}

std::vector<std::uint8_t> take_records(void* buffer) {
  auto& page = *static_cast<perf_event_mmap_page*>(buffer);
  const std::uint8_t* ring = static_cast<const std::uint8_t*>(buffer) + page.data_offset;
  const auto head = std::atomic_ref(page.data_head).load(std::memory_order_acquire);
  const std::size_t size = std::min<std::size_t>(head - page.data_tail, kSampleBufferBytes);
  const std::size_t first = page.data_tail % kSampleBufferBytes;
  const std::size_t before_wrap = std::min(size, kSampleBufferBytes - first);
  std::vector<std::uint8_t> records(ring + first, ring + first + before_wrap);
  records.insert(records.end(), ring, ring + size - before_wrap);
  std::atomic_ref(page.data_tail).store(head, std::memory_order_release);
  return records;
}

bool has_ended(const FileDescriptor& event) {
  pollfd state{event.get(), POLLIN, 0};
  return ::poll(&state, 1, 0) > 0 && (state.revents & POLLHUP) != 0;
}

}  // namespace

CpuSampler::CpuSampler(ProcessId process, Nanos period)
    : period_(period), repair_([process](std::uint64_t address, std::span<std::uint8_t> buffer) {
        return read_memory(process, address, buffer);
      }) {}

void CpuSampler::Unmap::operator()(void* buffer) const {
  ::munmap(buffer, mapped_size());
}

int CpuSampler::follow(const Process& thread) {
  perf_event_attr wanted{
      .type = PERF_TYPE_SOFTWARE, .size = sizeof(perf_event_attr), .config = PERF_COUNT_SW_CPU_CLOCK};
  wanted.sample_period = period_;
  wanted.sample_type = PERF_SAMPLE_TIME | PERF_SAMPLE_CALLCHAIN | kRepairFields;
  wanted.sample_regs_user = kRepairRegisters;
  wanted.sample_stack_user = kCopiedStackBytes;
  // Most hosts let a user sample only the user's own code.
  wanted.exclude_kernel = wanted.exclude_hv = wanted.exclude_callchain_kernel = 1;
  wanted.use_clockid = 1;
  wanted.clockid = CLOCK_MONOTONIC;
  FileDescriptor event(
      static_cast<int>(::syscall(SYS_perf_event_open, &wanted, thread.pid, -1, -1, PERF_FLAG_FD_CLOEXEC)));
  if (!event.is_open()) return errno;
  void* buffer = ::mmap(nullptr, mapped_size(), PROT_READ | PROT_WRITE, MAP_SHARED, event.get(), 0);
  if (buffer == MAP_FAILED) return errno;
  followed_.push_back({ThreadId{static_cast<std::uint64_t>(thread.inner_pid)}, std::move(event),
                       std::unique_ptr<void, Unmap>(buffer)});
  return 0;
}

void CpuSampler::drain(const std::function<void(const KernelSample&)>& on_sample) {
  std::vector<std::uint64_t> stack;
  std::erase_if(followed_, [&](const Followed& each) {
    const std::vector<std::uint8_t> records = take_records(each.buffer.get());
    for (ByteCursor rest(records); !rest.at_end();) {
      const auto header = rest.fixed<perf_event_header>();
      ByteCursor record(rest.take(header.size - sizeof header));
      if (header.type != PERF_RECORD_SAMPLE) continue;
      const auto time = record.fixed<Nanos>();

      stack.clear();
      for (auto frames = record.fixed<std::uint64_t>(); frames > 0 && record.ok(); --frames) {
        // The highest values are not addresses, but say whose frames follow.
        if (const auto address = record.fixed<std::uint64_t>(); address < PERF_CONTEXT_MAX)
          stack.push_back(address);
      }
      on_sample({each.thread, time, repair_.repaired(stack, read_stack_top(record))});
    }
    return records.empty() && has_ended(each.event);
  });
}

}  // namespace longpole
