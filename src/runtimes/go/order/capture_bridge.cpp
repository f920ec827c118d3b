#include "runtimes/go/order/capture_bridge.h"

#include <algorithm>
#include <map>
#include <optional>

#include "runtimes/go/order/observer.h"
#include "runtimes/go/order/sequencer.h"

namespace longpole::go {
namespace {

using go_trace::GoStatus;
using go_trace::ProcStatus;
using go_trace::Type;

// What Go's reader knows of the scheduler at one moment.
struct Standing {
  struct Goroutine {
    GoStatus status{};
    std::uint64_t thread = 0;  // If it is running or in a system call.
    bool is_assisting = false;
  };
  struct Processor {
    ProcStatus status{};
    std::optional<std::uint64_t> thread;
    bool is_sweeping = false;
  };

  std::map<std::uint64_t, Goroutine> goroutines;
  std::map<std::uint64_t, Processor> processors;
  bool is_collecting = false;

  [[nodiscard]] std::optional<std::uint64_t> processor_of(std::uint64_t thread) const {
    for (const auto& [id, processor] : processors) {
      if (processor.thread == thread) return id;
    }
    return std::nullopt;
  }
};

// Each generation states where everything stood as it began, so it alone gives the state at either end.
class StandingFinder : public Observer<ScheduledGoroutine> {
 public:
  [[nodiscard]] static bool wants_details() { return true; }

  StandingFinder(Standing& standing, bool at_end) : standing_(standing), at_end_(at_end) {}

  void on_event(const Event<Goroutine>& event) {
    note_status(event);
    if (!at_end_) return;
    follow_goroutine(event);
    follow_processor(event);
  }

 private:
  void note_status(const Event<Goroutine>& event) {
    const std::uint64_t id = event.arguments[0];
    const std::uint64_t second = event.arguments[1];
    switch (event.type) {
      case Type::GoStatus:
      case Type::GoStatusStack: {
        const auto status = static_cast<GoStatus>(event.arguments[2]);
        standing_.goroutines[id] = {status, status == GoStatus::running ? index_of(event.thread()) : second};
        break;
      }
      case Type::ProcStatus: {
        const auto status = static_cast<ProcStatus>(second);
        const bool is_held = status == ProcStatus::running || status == ProcStatus::syscall;
        standing_.processors[id] = {status, is_held ? std::optional(index_of(event.thread())) : std::nullopt};
        if (is_held) held_[index_of(event.thread())] = id;
        break;
      }
      case Type::GCMarkAssistActive:
        if (standing_.goroutines.contains(id)) standing_.goroutines[id].is_assisting = true;
        break;
      case Type::GCSweepActive: standing_.processors[id].is_sweeping = true; break;
      case Type::GCActive: standing_.is_collecting = true; break;
      default: break;
    }
  }

  void follow_goroutine(const Event<Goroutine>& event) {
    const auto set = [&](const Goroutine* goroutine, GoStatus status) {
      standing_.goroutines[index_of(goroutine->id)] = {status, index_of(event.thread())};
    };
    switch (event.type) {
      case Type::GoCreate:
      case Type::GoUnblock: set(event.target, GoStatus::runnable); break;
      case Type::GoCreateBlocked: set(event.target, GoStatus::waiting); break;
      case Type::GoCreateSyscall: set(event.target, GoStatus::syscall); break;
      case Type::GoSwitch: set(event.self, GoStatus::waiting); [[fallthrough]];
      case Type::GoSwitchDestroy:
      case Type::GoStart: set(event.target, GoStatus::running); break;
      case Type::GoStop:
      case Type::GoSyscallEndBlocked: set(event.self, GoStatus::runnable); break;
      case Type::GoBlock: set(event.self, GoStatus::waiting); break;
      case Type::GoSyscallBegin: set(event.self, GoStatus::syscall); break;
      case Type::GoSyscallEnd: set(event.self, GoStatus::running); break;
      default: break;
    }
    if (ends_goroutine(event.type)) standing_.goroutines.erase(index_of(event.self->id));
  }

  void follow_processor(const Event<Goroutine>& event) {
    const std::uint64_t id = event.arguments[0];
    if (event.type == Type::ProcSteal) standing_.processors[id] = {ProcStatus::idle};
    if (event.type == Type::ProcStart) {
      standing_.processors[id] = {ProcStatus::running, index_of(event.thread())};
      held_[index_of(event.thread())] = id;
    }
    const auto held = held_.find(index_of(event.thread()));
    if (held == held_.end()) return;
    Standing::Processor& processor = standing_.processors[held->second];
    if (processor.thread != index_of(event.thread())) return;
    switch (event.type) {
      case Type::ProcStop: processor = {ProcStatus::idle}; break;
      case Type::GoDestroySyscall: processor = {ProcStatus::syscall_abandoned}; break;
      case Type::GoSyscallBegin: processor.status = ProcStatus::syscall; break;
      case Type::GoSyscallEnd: processor.status = ProcStatus::running; break;
      case Type::GCSweepBegin: processor.is_sweeping = true; break;
      case Type::GCSweepEnd: processor.is_sweeping = false; break;
      default: break;
    }
  }

  Standing& standing_;
  bool at_end_;
  std::map<std::uint64_t, std::uint64_t> held_;  // The processor that each thread had last.
};

Standing standing_in(const go_trace::Generation& generation, bool at_end) {
  Standing standing;
  Sequencer(std::make_unique<ObserverPass<StandingFinder>>(standing, at_end)).replay(generation);
  return standing;
}

// Most of the work is done on a thread and a processor that the process does not have.
class BridgeBuilder {
 public:
  BridgeBuilder(Standing before, Standing after, std::uint64_t ticks, go_trace::BatchWriter& writer)
      : before_(std::move(before)), after_(std::move(after)), ticks_(ticks), writer_(writer) {
    for (const Standing* standing : {&before_, &after_}) {
      if (!standing->processors.empty()) spare_ = std::max(spare_, standing->processors.rbegin()->first + 1);
    }
  }

  void build(CollectorState& collector) {
    clear_threads();
    start_processor(kOwnThread, spare_);
    end_other_goroutines();
    set_collector(collector);
    create_goroutines();
    emit(kOwnThread, Type::ProcStop);
    fill_threads();
  }

 private:
  // Larger than any real thread id or goroutine id.
  static constexpr std::uint64_t kOwnThread = (std::uint64_t{1} << 62) - 1;
  static constexpr std::uint64_t kOwnGoroutine = (std::uint64_t{1} << 62) - 1;

  static bool is_on_thread(const Standing::Goroutine& goroutine) {
    return goroutine.status == GoStatus::running || goroutine.status == GoStatus::syscall;
  }

  void emit(std::uint64_t thread, Type type, const go_trace::Arguments& arguments = {}) {
    writer_.add_event(thread, ++ticks_, type, arguments);
  }

  // The ProcStatus event resets the processor's sequence number to zero.
  void start_processor(std::uint64_t thread, std::uint64_t id) {
    emit(thread, Type::ProcStatus, {id, index_of(ProcStatus::idle)});
    emit(thread, Type::ProcStart, {id, 1});
  }

  void run_new(std::uint64_t thread, std::uint64_t id) {
    emit(thread, Type::GoCreate, {id});
    emit(thread, Type::GoStart, {id, 1});
  }

  void clear_threads() {
    for (const auto& [id, goroutine] : before_.goroutines) {
      if (goroutine.status != GoStatus::running) continue;
      const bool borrows = !before_.processor_of(goroutine.thread);
      if (borrows) start_processor(goroutine.thread, spare_);
      emit(goroutine.thread, Type::GoDestroy);
      if (borrows) emit(goroutine.thread, Type::ProcStop);
    }
    for (const auto& [id, processor] : before_.processors) {
      if (processor.status != ProcStatus::running || !processor.thread) continue;
      if (processor.is_sweeping) emit(*processor.thread, Type::GCSweepEnd);
      emit(*processor.thread, Type::ProcStop);
    }
    // This abandons their processors, whose holders the generation may not have named.
    for (const auto& [id, goroutine] : before_.goroutines) {
      if (goroutine.status == GoStatus::syscall) emit(goroutine.thread, Type::GoDestroySyscall);
    }
    for (const auto& [id, processor] : before_.processors) {
      if (processor.status == ProcStatus::running || processor.status == ProcStatus::idle) continue;
      emit(kOwnThread, Type::ProcStatus, {id, index_of(ProcStatus::syscall_abandoned)});
      emit(kOwnThread, Type::ProcSteal, {id, 1, kOwnThread});
    }
  }

  // Ends even a goroutine that waits in both captures, since it may have left a region in the gap.
  void end_other_goroutines() {
    for (const auto& [id, goroutine] : before_.goroutines) {
      if (is_on_thread(goroutine)) continue;
      std::uint64_t sequence = 0;
      emit(kOwnThread, Type::GoStatus, {id, go_trace::kNoThread, index_of(goroutine.status)});
      if (goroutine.status == GoStatus::waiting) emit(kOwnThread, Type::GoUnblock, {id, ++sequence});
      emit(kOwnThread, Type::GoStart, {id, ++sequence});
      emit(kOwnThread, Type::GoDestroy);
    }
  }

  void set_collector(CollectorState& collector) {
    run_new(kOwnThread, kOwnGoroutine);
    if (collector.is_running) emit(kOwnThread, Type::GCEnd, {++collector.sequence});
    if (after_.is_collecting) emit(kOwnThread, Type::GCBegin, {++collector.sequence});
    collector.is_running = after_.is_collecting;
    emit(kOwnThread, Type::GoDestroy);
  }

  void create_goroutines() {
    for (const auto& [id, goroutine] : after_.goroutines) {
      if (is_on_thread(goroutine)) continue;
      run_new(kOwnThread, id);
      if (goroutine.is_assisting) emit(kOwnThread, Type::GCMarkAssistBegin);
      emit(kOwnThread, goroutine.status == GoStatus::waiting ? Type::GoBlock : Type::GoStop,
           {kBridgeLabelId});
    }
  }

  void fill_threads() {
    for (const auto& [id, goroutine] : after_.goroutines) {
      if (!is_on_thread(goroutine)) continue;
      const std::optional<std::uint64_t> own = after_.processor_of(goroutine.thread);
      const bool keeps = own && after_.processors.at(*own).status == ProcStatus::syscall;
      start_processor(goroutine.thread, keeps ? own.value_or(spare_) : spare_);
      run_new(goroutine.thread, id);
      if (goroutine.is_assisting) emit(goroutine.thread, Type::GCMarkAssistBegin);
      if (goroutine.status == GoStatus::syscall) emit(goroutine.thread, Type::GoSyscallBegin, {2});
      if (!keeps) emit(goroutine.thread, Type::ProcStop);
    }
    for (const auto& [id, processor] : after_.processors) {
      if (processor.status == ProcStatus::running && processor.thread) {
        start_processor(*processor.thread, id);
        if (processor.is_sweeping) emit(*processor.thread, Type::GCSweepBegin);
      } else if (processor.status == ProcStatus::syscall_abandoned) {
        start_processor(kOwnThread, id);
        run_new(kOwnThread, kOwnGoroutine);
        emit(kOwnThread, Type::GoSyscallBegin, {2});
        emit(kOwnThread, Type::GoDestroySyscall);
      }
    }
  }

  Standing before_;
  Standing after_;
  std::uint64_t ticks_;
  go_trace::BatchWriter& writer_;
  std::uint64_t spare_ = 0;
};

}  // namespace

void write_bridge_events(const go_trace::Generation& before, const go_trace::Generation& after,
                         std::uint64_t ticks, CollectorState& collector, go_trace::BatchWriter& writer) {
  BridgeBuilder(standing_in(before, true), standing_in(after, false), ticks, writer).build(collector);
}

}  // namespace longpole::go
