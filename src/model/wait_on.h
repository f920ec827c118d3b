// What a wait is for, where that says more than its kind. Each runtime sets it from its own table of known
// functions, so that nothing above the runtimes has to read function names.
#pragma once

#include <array>
#include <cstdint>
#include <string_view>

#include "base/id.h"

namespace longpole {

// A wait often shows several of these, as a query is also a read from a socket. The later value says more.
enum class WaitOn : std::uint8_t {
  unknown,
  channel,
  await,
  task,
  wait_group,
  condition,
  mutex,
  rw_lock,
  semaphore,
  timer,
  socket_read,
  socket_write,
  file_io,
  response_write,
  http_response,
  rpc,
  transit,
  db_query,
  log_write,
  disk_sync,
  http_pool,
  db_pool,
  connect,
  dns,
  retry_backoff,
  thread_pool,
  jit,
  exceptions
};

// An empty word falls back to the word for the wait's Kind.
struct WaitOnTraits {
  WaitOn wait_on = WaitOn::unknown;
  std::string_view name;    // In JSON.
  std::string_view noun;    // Comes before " in FUNCTION".
  std::string_view verb;    // Follows "the request" in a sentence.
  std::string_view object;  // What is waited for, if the kind's name would mislead: "WaitGroup".
  std::string_view waker;   // Whoever ends the wait.
  // Set if someone else has the thing and must give it back: "a lock".
  std::string_view held;
  // Several can hold it at once, so the fault lies with the code that took it and kept it.
  bool is_pool = false;
  bool is_avoidable = false;   // Unlike a query, it is time that a request seldom needs.
  std::string_view call_type;  // In JSON, if the wait is for a call that has a text.
  std::string_view unit;       // What one such wait is called, if their number per request is worth telling.
  std::string_view next;       // What to do about it.
};

inline constexpr auto kWaitOns = std::to_array<WaitOnTraits>({
    {},
    {.wait_on = WaitOn::channel, .name = "channel"},
    {.wait_on = WaitOn::await, .name = "task"},
    {.wait_on = WaitOn::task,
     .name = "task",
     .noun = "task wait",
     .verb = "blocks its thread on a task (.Result or .Wait())",
     .object = "task",
     .next = "Await the task instead of blocking on it."},
    {.wait_on = WaitOn::wait_group,
     .name = "wait_group",
     .noun = "WaitGroup wait",
     .verb = "waits for a WaitGroup",
     .object = "WaitGroup",
     .waker = "the last to finish"},
    {.wait_on = WaitOn::condition,
     .name = "condition",
     .noun = "Cond wait",
     .verb = "waits for a signal",
     .object = "Cond"},
    {.wait_on = WaitOn::mutex,
     .name = "mutex",
     .verb = "waits for a lock",
     .held = "a lock",
     .next = "Do the slow work before taking the lock, or after releasing it."},
    {.wait_on = WaitOn::rw_lock,
     .name = "mutex",
     .verb = "waits for a reader-writer lock",
     .held = "a reader-writer lock",
     .is_pool = true,
     .next = "Do the slow work outside the lock, on a copy. A long read holds up other readers too, once a "
             "writer waits."},
    {.wait_on = WaitOn::semaphore,
     .name = "semaphore",
     .noun = "semaphore wait",
     .verb = "waits for a semaphore",
     .held = "a semaphore",
     .is_pool = true,
     .next = "Release the semaphore before the slow work, or give that work a limit of its own."},
    {.wait_on = WaitOn::timer, .name = "timer", .is_avoidable = true},
    {.wait_on = WaitOn::socket_read,
     .name = "socket_read",
     .noun = "socket read",
     .verb = "waits to read from a socket",
     .unit = "call",
     .next = "Find out why the other end of that connection is slow to send."},
    {.wait_on = WaitOn::socket_write,
     .name = "socket_write",
     .noun = "socket write",
     .verb = "writes to a socket",
     .next = "Send less, or find out why the other end is slow to read."},
    {.wait_on = WaitOn::file_io,
     .name = "file_io",
     .noun = "file I/O",
     .verb = "reads or writes a file",
     .next = "Keep that data in memory, or buffer the writes, and check the disk's latency."},
    {.wait_on = WaitOn::response_write,
     .name = "socket_write",
     .noun = "writing the response to the socket",
     .verb = "writes the response to the socket",
     .next = "The response is large or its client is slow. Send less, or measure downloads apart."},
    {.wait_on = WaitOn::http_response,
     .name = "http_response",
     .noun = "wait for an HTTP response",
     .verb = "waits for an HTTP response",
     .call_type = "http",
     .unit = "call",
     .next =
         "Follow that call into the service that it goes to: add --downstream with that service's address "
         "or process id. Meanwhile, cache the answer or set a timeout."},
    {.wait_on = WaitOn::rpc,
     .name = "rpc",
     .noun = "wait for a gRPC reply",
     .verb = "waits for a gRPC reply",
     .call_type = "grpc",
     .unit = "call",
     .next =
         "Follow that call into the service that it goes to: add --downstream with that service's address "
         "or process id. Meanwhile, cache the reply or set a deadline."},
    {.wait_on = WaitOn::transit,
     .name = "transit",
     .noun = "time in transit",
     .verb = "is in transit",
     .object = "transit",
     .next =
         "The time is not in the callee's handler. Look at what lies between the two: a proxy, the network, "
         "a service that was not given, or a process too busy to read its socket."},
    {.wait_on = WaitOn::db_query,
     .name = "db_query",
     .noun = "wait for a query",
     .verb = "waits for a query",
     .call_type = "sql",
     .unit = "call",
     .next = "Check that query's plan, and whether it waits for a lock in the database."},
    {.wait_on = WaitOn::log_write,
     .name = "log_write",
     .noun = "log write",
     .verb = "writes to a log",
     .is_avoidable = true,
     .unit = "log write",
     .next = "Log less, or through a buffer that never blocks, and check whatever reads the log."},
    {.wait_on = WaitOn::disk_sync,
     .name = "disk_sync",
     .noun = "disk sync",
     .verb = "syncs a file to disk",
     .is_avoidable = true,
     .unit = "disk sync",
     .next = "Sync less data or less often, or off the request, and check the disk's latency."},
    {.wait_on = WaitOn::http_pool,
     .name = "http_pool",
     .noun = "wait for an HTTP connection",
     .verb = "waits for an HTTP connection",
     .held = "an HTTP connection",
     .is_pool = true,
     .next = "Give the slow calls an HTTP client of their own, or raise the limit on connections per host."},
    {.wait_on = WaitOn::db_pool,
     .name = "db_pool",
     .noun = "wait for a database connection",
     .verb = "waits for a database connection",
     .held = "a database connection",
     .is_pool = true,
     .next = "Give the connection back before the slow work, or give that work a pool of its own."},
    {.wait_on = WaitOn::connect,
     .name = "connect",
     .noun = "opening a connection",
     .verb = "opens a connection",
     .is_avoidable = true,
     .next = "Reuse connections: share one client, let it keep enough idle ones, and read each response to "
             "its end."},
    {.wait_on = WaitOn::dns,
     .name = "dns",
     .noun = "DNS lookup",
     .verb = "waits for a DNS lookup",
     .is_avoidable = true,
     .next = "Reuse connections or cache the address, and check the resolver and its search domains."},
    {.wait_on = WaitOn::retry_backoff,
     .name = "retry_backoff",
     .noun = "retry backoff",
     .verb = "waits before a retry",
     .is_avoidable = true,
     .next = "Find out why that call fails at first. Meanwhile, shorten its backoff."},
    {.wait_on = WaitOn::thread_pool,
     .name = "thread_pool",
     .next = "Look for code that blocks or computes on the pool's threads, or give the service more CPUs."},
    {.wait_on = WaitOn::jit,
     .name = "jit",
     .noun = "JIT compilation",
     .verb = "compiles code",
     .is_avoidable = true,
     .next =
         "Keep compiled expressions and regexes for reuse. If the service has just started, warm it up or "
         "publish it ReadyToRun."},
    {.wait_on = WaitOn::exceptions,
     .name = "exceptions",
     .noun = "throwing exceptions",
     .verb = "throws and catches exceptions",
     .is_avoidable = true,
     .next = "Check for the expected failure and return it, instead of throwing."},
});
static_assert(is_indexed_by(kWaitOns, &WaitOnTraits::wait_on) &&
              kWaitOns.back().wait_on == WaitOn::exceptions);

constexpr const WaitOnTraits& traits_of(WaitOn wait_on) {
  return kWaitOns[index_of(wait_on)];
}

}  // namespace longpole
