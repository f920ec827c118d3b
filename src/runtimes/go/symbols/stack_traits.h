// What a stack says about the runtime and the server, worked out once so that each event costs one load.
#pragma once

#include <boost/unordered/unordered_flat_map.hpp>
#include <cstdint>
#include <optional>
#include <utility>
#include <vector>

#include "base/pattern.h"
#include "model/path.h"
#include "model/stacks.h"
#include "runtimes/go/symbols/handlers.h"
#include "runtimes/go/symbols/known_waits.h"
#include "runtimes/go/symbols/symbols.h"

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
  bool may_stream : 1 = false;  // It is in a gRPC call that has not shown itself to be unary.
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
  bool is_plain_send : 1 = false;
  bool relays_response : 1 = false;  // A proxy has begun to copy a response to its client.
  bool is_outgoing : 1 = false;      // It is making a call to another service.
  bool reads_request : 1 = false;    // It reads the body that a client sends.
  bool is_empty_select : 1 = false;
  bool is_in_listener : 1 = false;  // It is in the loop that accepts a known server's connections.
  // The event belongs to the scheduler, which only borrowed this goroutine's thread.
  bool is_scheduler = false;

  // The trace gives no reason for a wait on a nil channel, or in an empty select.
  [[nodiscard]] bool blocks_on_channel() const { return wait == Kind::channel || is_empty_select; }
};

class StackTraitsTable {
 public:
  explicit StackTraitsTable(StackTable& stacks, std::optional<Pattern> handlers = std::nullopt)
      : stacks_(stacks), pattern_(std::move(handlers)), handlers_(stacks), traits_(1) {}

  // Covers the generation's stacks. Other traces that share the table of stacks have no say, so that a trace
  // gives the same endpoints each time that it is read.
  void load(const go_trace::Generation& generation, const Symbols& symbols);
  // Takes in what handlers() has been told.
  void update_handlers();

  [[nodiscard]] const StackTable& stacks() const { return stacks_; }
  [[nodiscard]] const StackTraits& of(StackId stack) const { return traits_[index_of(stack)]; }
  [[nodiscard]] Handlers& handlers() { return handlers_; }
  [[nodiscard]] const Handlers& handlers() const { return handlers_; }
  // The outermost function of a goroutine that runs handlers, though it is in no server that is known.
  [[nodiscard]] StackId unknown_server() const { return unknown_server_; }
  // A function that accepts connections for such a server, or for one with a protocol of its own.
  [[nodiscard]] StackId unknown_listener() const { return unknown_listener_; }

 private:
  void add(StackId stack);
  [[nodiscard]] StackTraits derive(StackId stack);
  void find_step(StackId stack, StackTraits& traits) const;
  void place_handler(StackId stack);
  void check_server(StackId stack);
  bool matches_pattern(FunctionId function);
  const WaitSigns& own_signs(StackId stack);

  StackTable& stacks_;
  std::optional<Pattern> pattern_;
  Handlers handlers_;
  std::vector<StackTraits> traits_;
  std::vector<StackId> loaded_;                  // Callers come before their callees.
  std::size_t placed_ = 0;                       // How many of them have their handlers.
  std::vector<std::optional<WaitSigns>> signs_;  // By function.
  boost::unordered_flat_map<FunctionId, bool> matched_;
  StackId unknown_server_{};
  StackId unknown_listener_{};
};

}  // namespace longpole::go
