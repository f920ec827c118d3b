#include "runtimes/go/symbols/known_waits.h"

#include <algorithm>
#include <array>

#include "base/text.h"
#include "model/name_hints.h"

namespace longpole::go {
namespace {

struct KnownWait {
  std::string_view part_of_function;
  WaitOn WaitSigns::*sign = nullptr;
  WaitOn wait_on = WaitOn::unknown;
};

constexpr auto kKnownWaits = std::to_array<KnownWait>({
    {"sync.(*WaitGroup).Wait", &WaitSigns::lock, WaitOn::wait_group},
    {"sync.(*Cond).Wait", &WaitSigns::lock, WaitOn::condition},
    {"sync.(*Mutex).Lock", &WaitSigns::lock, WaitOn::mutex},
    {"sync.(*RWMutex).", &WaitSigns::lock, WaitOn::rw_lock},

    {"semaphore.(*Weighted).Acquire", &WaitSigns::channel, WaitOn::semaphore},
    {"RoundTrip", &WaitSigns::channel, WaitOn::http_response},
    {"roundTrip", &WaitSigns::channel, WaitOn::http_response},
    {"grpc.invoke", &WaitSigns::channel, WaitOn::rpc},
    {"(*Transport).getConn", &WaitSigns::channel, WaitOn::http_pool},
    {"database/sql.(*DB).conn", &WaitSigns::channel, WaitOn::db_pool},
    {"pgxpool.(*Pool).Acquire", &WaitSigns::channel, WaitOn::db_pool},
    {"pool.(*ConnPool).waitTurn", &WaitSigns::channel, WaitOn::db_pool},
    {"net.(*Dialer).Dial", &WaitSigns::channel, WaitOn::connect},
    {"(*Transport).dialConn", &WaitSigns::channel, WaitOn::connect},
    {"net.(*Resolver).", &WaitSigns::channel, WaitOn::dns},

    {"net.(*netFD).Read", &WaitSigns::io, WaitOn::socket_read},
    {"net.(*netFD).Write", &WaitSigns::io, WaitOn::socket_write},
    {"net.(*netFD).write", &WaitSigns::io, WaitOn::socket_write},
    {"os.(*File).", &WaitSigns::io, WaitOn::file_io},
    {"os.OpenFile", &WaitSigns::io, WaitOn::file_io},
    {"os.Stat", &WaitSigns::io, WaitOn::file_io},
    {"os.Rename", &WaitSigns::io, WaitOn::file_io},
    {"os.Remove", &WaitSigns::io, WaitOn::file_io},
    {"net/http.checkConnErrorWriter.Write", &WaitSigns::io, WaitOn::response_write},
    {"net.sendFile", &WaitSigns::io, WaitOn::response_write},
    {"net/http.(*bodyEOFSignal).Read", &WaitSigns::io, WaitOn::http_response},
    {"database/sql.", &WaitSigns::io, WaitOn::db_query},
    {"/pgconn.", &WaitSigns::io, WaitOn::db_query},
    {"go.mongodb.org/", &WaitSigns::io, WaitOn::db_query},
    {"log.(*Logger).", &WaitSigns::io, WaitOn::log_write},
    {"/zapcore.", &WaitSigns::io, WaitOn::log_write},
    {"/zerolog.", &WaitSigns::io, WaitOn::log_write},
    {"/logrus.", &WaitSigns::io, WaitOn::log_write},
    {"/klog/", &WaitSigns::io, WaitOn::log_write},
    {"fmt.Print", &WaitSigns::io, WaitOn::log_write},
    {"syscall.Fsync", &WaitSigns::io, WaitOn::disk_sync},
    {"syscall.Fdatasync", &WaitSigns::io, WaitOn::disk_sync},
    {"unix.Fsync", &WaitSigns::io, WaitOn::disk_sync},
    {"unix.Fdatasync", &WaitSigns::io, WaitOn::disk_sync},
    {"net.(*Dialer).Dial", &WaitSigns::io, WaitOn::connect},
    {"net.(*sysDialer).", &WaitSigns::io, WaitOn::connect},
    {"(*Transport).dialConn", &WaitSigns::io, WaitOn::connect},
    {"crypto/tls.(*Conn).clientHandshake", &WaitSigns::io, WaitOn::connect},
    {"database/sql.(*DB).conn", &WaitSigns::io, WaitOn::connect},
    {"database/sql.(*DB).openNewConnection", &WaitSigns::io, WaitOn::connect},
    {"net.(*Resolver).", &WaitSigns::io, WaitOn::dns},
    {"net.cgoLookup", &WaitSigns::io, WaitOn::dns},

    {"runtime.gopanic", &WaitSigns::running, WaitOn::exceptions},
});

}  // namespace

Kind kind_of_wait_in(std::string_view function) {
  if (function.starts_with("internal/poll.(*FD).") || function == "runtime.netpollblock")
    return Kind::network;
  if (function == "time.Sleep") return Kind::sleep;
  if (function.starts_with("runtime.chan") || function == "runtime.selectgo") return Kind::channel;
  if (function.starts_with("sync.") && (function.ends_with("Lock") || function.ends_with("Wait")))
    return Kind::lock;
  return Kind::other;
}

WaitOn WaitSigns::wait_on(Kind kind) const {
  switch (kind) {
    case Kind::lock: return lock;
    // A driver or a logger may itself speak HTTP.
    case Kind::channel: return std::max(channel, channel == WaitOn::http_response ? io : WaitOn::channel);
    case Kind::network:
    case Kind::syscall: return io;
    case Kind::sleep: return std::max(sleep, WaitOn::timer);
    case Kind::running: return running;
    default: return WaitOn::unknown;
  }
}

// The user's own locks and channels have nothing to do with the library that called the user. I/O does, as
// in a driver or a log's writer.
WaitSigns WaitSigns::with_callee(const WaitSigns& callee, Owner owner) const {
  const bool is_users = owner == Owner::user;
  return {std::max(is_users ? WaitOn::unknown : lock, callee.lock),
          std::max(is_users ? WaitOn::unknown : channel, callee.channel), std::max(io, callee.io),
          std::max(is_users && !callee.only_pauses ? WaitOn::unknown : sleep, callee.sleep),
          std::max(running, callee.running)};
}

WaitSigns signs_of(std::string_view function, Owner owner) {
  WaitSigns signs;
  if (owner >= Owner::dependency) {
    const NameHints hints = hints_in_name(function);
    signs.only_pauses = hints.pauses;
    if (hints.retries) signs.sleep = WaitOn::retry_backoff;
    if (hints.acquires) signs.channel = WaitOn::semaphore;
    if (hints.logs) signs.io = WaitOn::log_write;
  }
  for (const KnownWait& known : kKnownWaits) {
    if (owner != Owner::user && contains(function, known.part_of_function))
      signs.*known.sign = std::max(signs.*known.sign, known.wait_on);
  }
  return signs;
}

}  // namespace longpole::go
