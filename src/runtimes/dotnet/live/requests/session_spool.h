// Keeps live sessions' streams on disk as they came, and merges them once the tracing is over. Their order is
// then exact, however late the runtime sent them.
#pragma once

#include <functional>
#include <map>
#include <vector>

#include "base/warnings.h"
#include "io/spool.h"
#include "runtimes/dotnet/live/sessions/session_merger.h"

namespace longpole::dotnet {

class SessionSpool {
 public:
  // Throws Error.
  void write(SessionId session, Bytes bytes) { sessions_[session].bytes.write(bytes); }
  void close(SessionId session, SessionMerger::Totals totals) {
    sessions_[session].totals = std::move(totals);
  }
  void drop(SessionId session) { sessions_.erase(session); }
  void add(Mark mark);
  // The memory that the marks take.
  [[nodiscard]] std::size_t mark_bytes() const { return mark_bytes_; }
  [[nodiscard]] const SessionMerger::Totals& totals_of(SessionId session) {
    return sessions_[session].totals;
  }

  // Writes all as one stream in time order, with the header of the session for code, which must be the
  // oldest.
  void merge(const std::function<void(Bytes)>& output, Warnings& warnings);

 private:
  struct Session {
    Spool bytes;
    SessionMerger::Totals totals;
  };

  struct Added {
    Mark mark;
    std::uint64_t lost_events = 0;
  };

  void mark_gaps();

  std::map<SessionId, Session> sessions_;
  std::vector<Added> marks_;
  std::size_t mark_bytes_ = 0;
};

}  // namespace longpole::dotnet
