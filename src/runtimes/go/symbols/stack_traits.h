// What a stack says about the runtime and the server, worked out once so that each event costs one load.
#pragma once

#include <boost/unordered/unordered_flat_map.hpp>
#include <boost/unordered/unordered_flat_set.hpp>
#include <cstdint>
#include <optional>
#include <utility>
#include <vector>

#include "base/pattern.h"
#include "model/path.h"
#include "model/stacks.h"
#include "runtimes/go/symbols/known_waits.h"

namespace longpole::go {

// The step of serving a request that a stack is in.
enum class HttpStep : std::uint8_t {
  none,
  handshake,
  reading,
  awaiting_call,  // One of gRPC's workers, between calls.
  dispatching,    // The headers are in, and the handler is next.
  handling,
  finishing,
  delegated,      // http.TimeoutHandler runs the handler on a goroutine of its own.
  not_a_request,  // A capture in progress, or a connection that switched to HTTP/2.
  maybe_cut,      // So deep that the server's frames may be lost.
  by_pattern,     // Every stack, when a pattern says what a handler is.
};

struct StackTraits {
  // The prefix that ends in the innermost handler, or in the outermost function that matches the pattern.
  StackId handler{};
  StackId job{};  // The prefix that says what the goroutine is for: its handler, else its entry.
  // What a goroutine parked here is queued on: the library's function, or the primitive that the user called.
  FunctionId queue{};
  std::uint16_t depth = 0;
  HttpStep http = HttpStep::none;
  Kind wait = Kind::other;  // What a goroutine parked here waits for.
  WaitSigns signs;
  bool is_http2_stream : 1 = false;  // The goroutine exists for one request.
  bool is_rpc : 1 = false;
  bool is_between_requests : 1 = false;
  bool is_flush : 1 = false;
  bool is_takeover : 1 = false;  // A handler hijacks the connection, or a gRPC call streams.
  bool awaits_peer : 1 = false;  // A client waits here for its connection's reader.
  bool is_wait_group : 1 = false;
  bool is_mutex : 1 = false;
  bool is_connection_reader : 1 = false;  // The goroutine that reads the responses on a client's connection.
  bool is_tracer : 1 = false;             // The goroutine writes out the trace or the CPU profile.
  bool is_socket_read : 1 = false;
  bool is_socket_write : 1 = false;
  bool is_plain_receive : 1 = false;  // `<-channel`, as a statement of its own.
  // The event belongs to the scheduler, which only borrowed this goroutine's thread.
  bool is_scheduler = false;
};

class StackTraitsTable {
 public:
  explicit StackTraitsTable(StackTable& stacks, std::optional<Pattern> handlers = std::nullopt)
      : stacks_(stacks), handlers_(std::move(handlers)), traits_(1) {}

  // Covers the stacks interned since the last call.
  void update();

  [[nodiscard]] const StackTable& stacks() const { return stacks_; }
  [[nodiscard]] const StackTraits& of(StackId stack) const { return traits_[index_of(stack)]; }
  // Whether some stack has shown this handler calling another, or a router.
  [[nodiscard]] bool is_middleware(StackId handler) const {
    return middleware_.contains(stacks_.function(handler));
  }

 private:
  using Line = std::pair<FunctionId, std::uint32_t>;

  [[nodiscard]] StackTraits derive(StackId stack);
  void find_step(StackId stack, StackTraits& traits) const;
  [[nodiscard]] bool is_handler(StackId stack) const;
  [[nodiscard]] bool is_rpc_handler(StackId stack) const;
  bool shows_adapter(StackId stack);
  [[nodiscard]] Line line_of(StackId frame) const {
    return {stacks_.function(frame), stacks_.frame(frame).line};
  }
  bool matches_pattern(FunctionId function);
  const WaitSigns& own_signs(StackId stack);

  StackTable& stacks_;
  std::optional<Pattern> handlers_;
  std::vector<StackTraits> traits_;
  std::vector<std::optional<WaitSigns>> signs_;  // By function.
  boost::unordered_flat_set<FunctionId> middleware_;
  boost::unordered_flat_map<FunctionId, bool> matched_;
  boost::unordered_flat_map<Line, std::vector<FunctionId>>
      callees_by_line_;  // Of handlers that may be adapters.
  boost::unordered_flat_set<Line> adapters_;
};

}  // namespace longpole::go
