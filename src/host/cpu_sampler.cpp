#include "host/cpu_sampler.h"

#include <sys/uio.h>

#include <algorithm>
#include <array>
#include <bit>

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

}  // namespace

CpuSampler::CpuSampler(ProcessId process, Nanos period)
    : period_(period), repair_([process](std::uint64_t address, std::span<std::uint8_t> buffer) {
        return read_memory(process, address, buffer);
      }) {}

int CpuSampler::follow(const Process& thread) {
  PerfEvent event(thread.pid, PERF_COUNT_SW_CPU_CLOCK, kSampleBufferBytes, [this](perf_event_attr& wanted) {
    wanted.sample_period = period_;
    wanted.sample_type = PERF_SAMPLE_TIME | PERF_SAMPLE_CALLCHAIN | kRepairFields;
    wanted.sample_regs_user = kRepairRegisters;
    wanted.sample_stack_user = kCopiedStackBytes;
    wanted.exclude_callchain_kernel = 1;
  });
  if (event.error() != 0) return event.error();
  followed_.push_back({ThreadId{static_cast<std::uint64_t>(thread.inner_pid)}, std::move(event)});
  return 0;
}

void CpuSampler::drain(const std::function<void(const KernelSample&)>& on_sample) {
  std::vector<std::uint64_t> stack;
  for (auto each = followed_.begin(); each != followed_.end();) {
    const bool had_records = each->event.drain([&](const perf_event_header& header, ByteCursor record) {
      if (header.type != PERF_RECORD_SAMPLE) return;
      const auto time = record.fixed<Nanos>();

      stack.clear();
      for (auto frames = record.fixed<std::uint64_t>(); frames > 0 && record.ok(); --frames) {
        // The highest values are not addresses, but say whose frames follow.
        if (const auto address = record.fixed<std::uint64_t>(); address < PERF_CONTEXT_MAX)
          stack.push_back(address);
      }
      on_sample({each->thread, time, repair_.repaired(stack, read_stack_top(record))});
    });
    each = !had_records && each->event.has_ended() ? followed_.erase(each) : each + 1;
  }
}

}  // namespace longpole
