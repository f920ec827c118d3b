// Turns each event of a legacy trace into those of today's format, with the meaning that Go's own reader
// gives it.
#pragma once

#include <array>
#include <boost/unordered/unordered_flat_map.hpp>
#include <cstdint>
#include <string_view>
#include <vector>

#include "runtimes/go/wire/legacy_trace.h"
#include "runtimes/go/wire/ordered_events.h"

namespace longpole::go {

// One processor's place in the trace.
struct LegacyStream {
  go_legacy::ProcessorCursor cursor;
  std::uint64_t processor = 0;
  std::uint64_t thread = go_trace::kNoThread;
  std::uint64_t goroutine = 0;
  bool is_described = false;
};

class LegacyTranslator {
 public:
  // Adds to the trace's strings those that the legacy format has as types or numbers.
  LegacyTranslator(go_legacy::Trace& trace, std::vector<go_trace::OrderedEvent>& out);

  // False, with nothing changed, if the stream's event cannot have happened yet.
  bool translate(LegacyStream& stream);
  // Puts a system call's return at its true time, if the order allows. If not, the later event that
  // reports the return is used.
  void translate(const go_legacy::SyscallReturn& early);
  // From here on a goroutine is taken to be in the state that its next event needs. The caller clears each
  // stream's goroutine.
  void forget();

 private:
  using GoStatus = go_trace::GoStatus;

  struct Goroutine {
    GoStatus status{};
    bool is_described = false;
    std::uint64_t next_sequence = 0;  // As the legacy format counts. Zero if unknown.
    std::uint64_t sequence = 0;       // As today's format counts.
    std::uint64_t thread = go_trace::kNoThread;
  };

  bool create(const LegacyStream& stream);
  bool announce(std::uint64_t id, GoStatus status);
  bool start(LegacyStream& stream, std::uint64_t sequence);
  bool unblock(const LegacyStream& stream, std::uint64_t sequence);
  bool return_from_syscall(std::uint64_t id, std::uint64_t sequence);
  bool leave(LegacyStream& stream, go_trace::Type type, go_trace::Arguments arguments, GoStatus status);
  bool act(const LegacyStream& stream, go_trace::Type type, go_trace::Arguments arguments);
  void switch_processor(LegacyStream& stream, bool is_on);
  void end_announcements();
  void stop_world(const LegacyStream& stream, std::uint64_t kind);

  Goroutine* advance(std::uint64_t id, std::uint64_t sequence, GoStatus from, GoStatus to);
  void describe(std::uint64_t id, Goroutine& goroutine);
  void emit(go_trace::Type type, go_trace::Arguments arguments, std::uint64_t goroutine);

  const go_legacy::Trace& trace_;
  std::vector<go_trace::OrderedEvent>& out_;
  std::array<std::uint64_t, go_legacy::kTypeCount>
      reasons_{};  // String ids, for types that stop a goroutine.
  std::uint64_t first_pause_reason_ = 0;

  boost::unordered_flat_map<std::uint64_t, Goroutine> goroutines_;
  std::vector<std::uint64_t> announced_;
  bool is_announcing_ = true;  // The trace opens by listing the goroutines that exist.
  bool has_forgotten_ = false;
  bool follows_loss_ = false;
  std::uint64_t gc_sequence_ = 0;
  std::uint64_t gc_trigger_ = 0;
  std::uint64_t ticks_ = 0;  // This and `thread_` are of the event being translated.
  std::uint64_t thread_ = go_trace::kNoThread;
};

}  // namespace longpole::go
