#include "runtimes/dotnet/symbols/stack_traits.h"

#include <algorithm>
#include <array>
#include <span>
#include <string_view>

#include "base/text.h"
#include "model/memory.h"
#include "runtimes/dotnet/symbols/code_owner.h"

namespace longpole::dotnet {
namespace {

struct Sign {
  std::string_view prefix;
  Kind kind = Kind::running;
};

// Frames that say what a thread outside managed code is doing. If a stack has several, the
// first in this list decides.
constexpr auto kSigns = std::to_array<Sign>({
    {"System.Diagnostics.Tracing.", Kind::running},
    {"System.Net.Sockets.SocketAsyncEventArgs.", Kind::syscall},
    {"System.Net.Sockets.Socket.", Kind::network},
    {"System.Net.Sockets.SocketPal.", Kind::network},
    {"System.Net.Sockets.SocketAsyncContext.PerformSyncOperation", Kind::network},
    {"System.Net.NameResolutionPal.", Kind::network},
    {"Microsoft.Data.SqlClient.TdsParserStateObject.ReadSni", Kind::network},
    {"System.Data.SqlClient.TdsParserStateObject.ReadSni", Kind::network},
    {"System.Threading.Monitor.Wait", Kind::lock},
    {"System.Threading.Monitor.Enter", Kind::lock},
    {"System.Threading.Lock.", Kind::lock},
    {"System.Threading.WaitHandle.Wait", Kind::lock},
    {"System.Threading.ManualResetEventSlim.Wait", Kind::lock},
    {"System.Threading.SemaphoreSlim.Wait", Kind::lock},
    {"System.Threading.ReaderWriterLockSlim.", Kind::lock},
    {"System.Threading.Thread.Join", Kind::lock},
    {"System.Threading.SpinWait.", Kind::running},
    {"System.Threading.Thread.Sleep", Kind::sleep},
    {"Interop.Sys.", Kind::syscall},
    {"System.IO.RandomAccess.", Kind::syscall},
    {"System.IO.FileSystem.", Kind::syscall},
    {"System.IO.Strategies.", Kind::syscall},
    // On Windows, a call into the system is mostly inlined and has no frame, so its callers are the signs.
    {"System.IO.Pipes.PipeStream.", Kind::syscall},
    {"System.IO.Ports.", Kind::syscall},
    {"System.IO.Enumeration.", Kind::syscall},
    {"System.IO.FileStream.", Kind::syscall},
    {"System.IO.StdInReader.", Kind::syscall},
    {"System.ConsolePal.Read", Kind::syscall},
    {"System.ConsolePal.WindowsConsoleStream.", Kind::syscall},
    {"System.Console.Read", Kind::syscall},
    {"Interop.Winsock.", Kind::network},
    // Not all of Kernel32: on Linux too, the runtime wakes threads through calls of that name.
    {"Interop.Kernel32.Read", Kind::syscall},
    {"Interop.Kernel32.Write", Kind::syscall},
    {"Interop.Kernel32.CreateFile", Kind::syscall},
    {"Interop.Kernel32.FlushFileBuffers", Kind::syscall},
    {"Interop.Kernel32.ConnectNamedPipe", Kind::syscall},
    {"Interop.NtDll.", Kind::syscall},
});

constexpr std::uint32_t kMostFramesKept = 100;

constexpr auto kClients = std::to_array<std::string_view>(
    {"System.Net.", "Grpc.Net.Client.", "Microsoft.Data.SqlClient.", "MongoDB.Driver.", "MySqlConnector.",
     "Npgsql.", "StackExchange.Redis."});
constexpr auto kReleases =
    std::to_array<std::string_view>({"System.Threading.SemaphoreSlim.", "Npgsql.PoolingDataSource.Return",
                                     "Npgsql.PoolingDataSource.Get.RentAsync"});
constexpr auto kRaces = std::to_array<std::string_view>(
    {"System.Threading.Tasks.Task.TwoTaskWhenAnyPromise", "System.Threading.Tasks.Task.CancellationPromise",
     "System.Threading.Tasks.TaskFactory.CompleteOnInvokePromise"});

constexpr auto kLockEntries = std::to_array<std::string_view>(
    {"System.Threading.Monitor.Enter", "System.Threading.Monitor.ReliableEnter", "System.Threading.Lock.",
     "System.Threading.ReaderWriterLockSlim."});

constexpr auto kTaskMachinery = std::to_array<std::string_view>(
    {"System.Diagnostics.Tracing.", "System.Runtime.CompilerServices.", "System.Threading."});

// Where the name stands for several methods, they all must.
bool handles_grpc_stream(std::string_view name) {
  const std::size_t end = name.find(kOr);
  const std::string_view first = name.substr(0, end);
  return (first.starts_with(kGrpcHandlers) || first.starts_with("Grpc.Shared.Server.")) &&
         contains(first, "Streaming") &&
         (end == std::string_view::npos || handles_grpc_stream(name.substr(end + kOr.size())));
}

ThreadRole role_of(std::string_view function) {
  if (function == "System.Net.Sockets.SocketAsyncEngine.EventLoop") return ThreadRole::sockets;
  if (function == "System.Threading.TimerQueue.TimerThread") return ThreadRole::timers;
  if (function == "System.Threading.PortableThreadPool.WorkerThread.WorkerThreadStart")
    return ThreadRole::pool;
  return ThreadRole::unknown;
}

StackTraits examine(const StackTable& stacks, StackId stack) {
  StackTraits traits;
  auto best = kSigns.end();
  bool is_innermost_call = true;
  bool is_own_flow = true;
  bool is_machinery = true;
  for (StackId at = stack; at != StackId::none; at = stacks.caller(at)) {
    const std::string_view name = stacks.name(at);
    traits.has_gap |= ++traits.depth > 1 && name == kUnnamedFunction;
    if (traits.role == ThreadRole::unknown) traits.role = role_of(name);
    traits.is_continuation = name.ends_with(".RunContinuations") || name.ends_with(".RunOrScheduleAction");
    // Frames outside a state machine belong to whoever resumed it, which may be serving another request.
    is_own_flow = is_own_flow && !contains(name, "StateMachineBox<");
    traits.serves_stream |= is_own_flow && name.starts_with("Grpc.") && handles_grpc_stream(name);
    if (is_machinery && !starts_with_any(name, kTaskMachinery)) {
      is_machinery = false;
      traits.awaits_in_library = stacks.owner(at) != Owner::user;
    }
    if (stacks.owner(at) != Owner::user && dispatches(name) && ++traits.dispatchers == 1)
      traits.dispatcher = at;
    if (is_innermost_call && stacks.owner(at) != Owner::user) {
      traits.releases_semaphore |= starts_with_any(name, kReleases);
      traits.is_in_client |= starts_with_any(name, kClients);
      traits.ends_race |= starts_with_any(name, kRaces);
      traits.enters_lock |= starts_with_any(name, kLockEntries);
    }
    is_innermost_call = is_innermost_call && stacks.owner(at) < Owner::dependency;
    if (!is_innermost_call) continue;

    best = std::find_if(kSigns.begin(), best,
                        [name](const Sign& sign) { return name.starts_with(sign.prefix); });
  }
  traits.is_too_deep =
      traits.depth >= kMostFramesKept && traits.role == ThreadRole::unknown && !traits.is_continuation;
  if (best != kSigns.end()) traits.in_native_code = best->kind;
  traits.signs = wait_signs_in(stacks, stack);
  return traits;
}

}  // namespace

void StackTraitsTable::learn(StackId stack) {
  if (index_of(stack) >= known_.size()) known_.resize(stacks_.stack_count());
  known_[index_of(stack)] = {examine(stacks_, stack), true};
}

bool StackTraitsTable::passes_through(StackId stack, FunctionId function) const {
  while (stack != StackId::none && stacks_.function(stack) != function) stack = stacks_.caller(stack);
  return stack != StackId::none;
}

bool StackTraitsTable::overlaps(StackId whole, StackId part) const {
  while (part != StackId::none && !passes_through(whole, stacks_.function(part))) part = stacks_.caller(part);
  return part != StackId::none;
}

}  // namespace longpole::dotnet
