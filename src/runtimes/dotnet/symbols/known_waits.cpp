#include "runtimes/dotnet/symbols/known_waits.h"

#include <algorithm>
#include <array>
#include <string_view>

#include "base/text.h"
#include "model/name_hints.h"

namespace longpole::dotnet {
namespace {

struct KnownWait {
  std::string_view prefix;
  WaitOn WaitSigns::*sign = nullptr;
  WaitOn wait_on = WaitOn::unknown;
};

constexpr auto kKnownWaits = std::to_array<KnownWait>({
    // The runtime records a thread that blocks on a task as it does one that waits for a lock.
    {"System.Threading.Tasks.Task.InternalWait", &WaitSigns::lock, WaitOn::task},
    {"System.Threading.Tasks.Task.Wait", &WaitSigns::lock, WaitOn::task},
    {"System.Threading.Tasks.Task.SpinThenBlockingWait", &WaitSigns::lock, WaitOn::task},
    {"System.Threading.ReaderWriterLockSlim.", &WaitSigns::lock, WaitOn::rw_lock},
    {"System.Threading.ReaderWriterLock.", &WaitSigns::lock, WaitOn::rw_lock},
    {"System.Threading.SemaphoreSlim.Wait", &WaitSigns::lock, WaitOn::semaphore},
    {"Microsoft.Extensions.Logging.Console.", &WaitSigns::lock, WaitOn::log_write},
    {"System.Threading.Tasks.TaskCompletionSourceWithCancellation<", &WaitSigns::lock, WaitOn::http_pool},
    {"System.Net.Http.HttpConnectionWaiter", &WaitSigns::lock, WaitOn::http_pool},
    {"System.Net.Http.HttpConnectionPool.HttpConnectionWaiter", &WaitSigns::lock, WaitOn::http_pool},
    {"Npgsql.PoolingDataSource.", &WaitSigns::lock, WaitOn::db_pool},
    {"MySqlConnector.Core.ConnectionPool.", &WaitSigns::lock, WaitOn::db_pool},
    {"Microsoft.Data.ProviderBase.DbConnectionPool.", &WaitSigns::lock, WaitOn::db_pool},

    {"System.Net.Sockets.", &WaitSigns::io, WaitOn::socket_read},
    {"System.Net.Sockets.Socket.Send", &WaitSigns::io, WaitOn::socket_write},
    {"System.IO.RandomAccess.", &WaitSigns::io, WaitOn::file_io},
    {"System.IO.File", &WaitSigns::io, WaitOn::file_io},
    {"System.IO.Strategies.", &WaitSigns::io, WaitOn::file_io},
    {"System.Net.Http.", &WaitSigns::io, WaitOn::http_response},
    {"Yarp.ReverseProxy.Forwarder.", &WaitSigns::io, WaitOn::http_response},
    {"Grpc.Net.Client.", &WaitSigns::io, WaitOn::rpc},
    {"Npgsql.", &WaitSigns::io, WaitOn::db_query},
    {"MySqlConnector.", &WaitSigns::io, WaitOn::db_query},
    {"MongoDB.Driver.", &WaitSigns::io, WaitOn::db_query},
    {"Microsoft.Data.SqlClient.", &WaitSigns::io, WaitOn::db_query},
    {"Microsoft.EntityFrameworkCore.", &WaitSigns::io, WaitOn::db_query},
    {"Microsoft.Extensions.Logging.", &WaitSigns::io, WaitOn::log_write},
    {"System.Console", &WaitSigns::io, WaitOn::log_write},
    {"Serilog.Sinks.", &WaitSigns::io, WaitOn::log_write},
    {"NLog.Targets.", &WaitSigns::io, WaitOn::log_write},
    {"log4net.Appender.", &WaitSigns::io, WaitOn::log_write},
    {"Interop.Sys.FSync", &WaitSigns::io, WaitOn::disk_sync},
    {"Interop.Kernel32.FlushFileBuffers", &WaitSigns::io, WaitOn::disk_sync},
    {"System.IO.Strategies.FileStreamHelpers.FlushToDisk", &WaitSigns::io, WaitOn::disk_sync},
    {"System.Net.Sockets.Socket.Connect", &WaitSigns::io, WaitOn::connect},
    {"System.Net.Sockets.TcpClient.Co", &WaitSigns::io, WaitOn::connect},
    {"System.Net.Http.HttpConnectionPool.Connect", &WaitSigns::io, WaitOn::connect},
    {"System.Net.Http.HttpConnectionPool.CreateHttp", &WaitSigns::io, WaitOn::connect},
    {"System.Net.Security.SslStream.ForceAuthentication", &WaitSigns::io, WaitOn::connect},
    {"Npgsql.Internal.NpgsqlConnector.Open", &WaitSigns::io, WaitOn::connect},
    {"System.Net.Dns.", &WaitSigns::io, WaitOn::dns},
    {"System.Net.NameResolutionPal.", &WaitSigns::io, WaitOn::dns},
});

bool takes_next_job(std::string_view function) {
  return function.starts_with("System.Collections.Concurrent.BlockingCollection<") &&
         (contains(function, "Take") || contains(function, "GetConsumingEnumerable"));
}

}  // namespace

WaitOn WaitSigns::wait_on(Kind kind) const {
  switch (kind) {
    case Kind::lock: return lock;
    case Kind::network:
    case Kind::syscall: return io;
    case Kind::channel: return WaitOn::await;
    case Kind::sleep: return is_backoff ? WaitOn::retry_backoff : WaitOn::timer;
    case Kind::runnable: return WaitOn::thread_pool;
    default: return WaitOn::unknown;
  }
}

WaitSigns wait_signs_in(const StackTable& stacks, StackId stack) {
  WaitSigns signs;
  int users_frames = 0;
  bool only_pauses = true;
  for (StackId at = stack; at != StackId::none; at = stacks.caller(at)) {
    const std::string_view name = stacks.name(at);
    if (stacks.guessed_owner(at) >= Owner::dependency) {
      const NameHints hints = hints_in_name(name);
      signs.is_backoff |= only_pauses && hints.retries;
      only_pauses = only_pauses && (hints.pauses || stacks.guessed_owner(at) != Owner::user);
      if (hints.logs && users_frames < 2) signs.io = std::max(signs.io, WaitOn::log_write);
    }
    // The library that called the user's code is not the one that it waits in.
    users_frames += stacks.guessed_owner(at) == Owner::user ? 1 : 0;
    if (users_frames > 0) continue;
    signs.is_idle |= takes_next_job(name) || name.starts_with("System.Console.Read");
    for (const KnownWait& known : kKnownWaits) {
      if (name.starts_with(known.prefix)) signs.*known.sign = std::max(signs.*known.sign, known.wait_on);
    }
  }
  return signs;
}

}  // namespace longpole::dotnet
