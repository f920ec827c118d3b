// What a stack says about the runtime and net/http, worked out once so that each event costs one load.
#pragma once

#include <cstdint>
#include <vector>

#include "model/path.h"
#include "model/stacks.h"

namespace longpole::go {

// The step of serving a request that a stack is in.
enum class HttpStep : std::uint8_t {
  none,
  handshake,
  reading,
  dispatching,  // The headers are in, and the handler is next.
  handling,
  finishing,
  delegated,      // http.TimeoutHandler runs the handler on a goroutine of its own.
  not_a_request,  // A capture in progress, or a connection that switched to HTTP/2.
};

struct StackTraits {
  StackId handler{};  // The prefix that ends in the innermost HTTP handler.
  StackId job{};      // The prefix that says what the goroutine is for: its handler, else its entry.
  // What a goroutine parked here queues in: the library's function, or the primitive that the user called.
  FunctionId queue{};
  std::uint16_t depth = 0;
  HttpStep http = HttpStep::none;
  Kind wait = Kind::other;  // What a goroutine parked here waits for.
  bool is_http2_stream = false;
  bool is_wait_group = false;
  bool is_mutex = false;
  // The event belongs to the scheduler, which only borrowed this goroutine's thread.
  bool is_scheduler = false;
};

class StackTraitsTable {
 public:
  explicit StackTraitsTable(const StackTable& stacks) : stacks_(stacks), traits_(1) {}

  // Covers the stacks interned since the last call.
  void update();

  [[nodiscard]] const StackTraits& of(StackId stack) const { return traits_[index_of(stack)]; }

 private:
  [[nodiscard]] StackTraits derive(StackId stack) const;
  [[nodiscard]] bool is_handler(StackId stack) const;

  const StackTable& stacks_;
  std::vector<StackTraits> traits_;
};

}  // namespace longpole::go
