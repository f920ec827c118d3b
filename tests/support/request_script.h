// Writes a small trace of an ASP.NET Core service, event by event, and walks its requests.
#pragma once

#include <cstdint>
#include <map>
#include <string>
#include <vector>

#include "analysis/latency/latency_report.h"
#include "base/warnings.h"
#include "model/request_options.h"
#include "runtimes/dotnet/wire/marks.h"
#include "runtimes/dotnet/wire/metadata.h"
#include "runtimes/dotnet/wire/writer.h"

namespace longpole {

// A stack is the names of its functions, innermost first, with spaces between them.
class RequestScript {
 public:
  static constexpr std::uint64_t kSocketThread = 100;
  static constexpr std::uint64_t kTimerThread = 101;

  explicit RequestScript(const nettrace::TraceHeader& header = {});

  // The time in milliseconds, the thread and the request of the events that follow. Request 0 is none.
  RequestScript& at(double time, std::uint64_t thread, std::uint8_t request = 0);

  RequestScript& start(const std::string& path = "/");
  RequestScript& route(const std::string& values);
  RequestScript& respond(const std::string& status, const std::string& content_type = "");
  RequestScript& stop();
  RequestScript& enqueue(std::uint64_t item, const std::string& stack = "");
  RequestScript& dequeue(std::uint64_t item);
  RequestScript& await(std::uint32_t task, const std::string& stack);
  RequestScript& block(std::uint32_t task, const std::string& stack);
  RequestScript& resume(std::uint32_t task, const std::string& completer = "");
  RequestScript& continuation_end(std::uint32_t task);
  RequestScript& complete(std::uint32_t task);
  RequestScript& set_timer(std::uint64_t timer, std::int32_t milliseconds);
  RequestScript& fire_timer(std::uint64_t timer);
  RequestScript& contend(std::uint64_t owner, const std::string& stack);
  RequestScript& acquire();
  RequestScript& sample(const std::string& stack, bool in_native_code = false);
  RequestScript& suspend(std::uint32_t reason);
  RequestScript& collect(const std::string& stack);
  RequestScript& restart();
  RequestScript& window(double from, double until);
  // An exception with this message is thrown now, and caught at `caught_at`.
  RequestScript& throw_until(double caught_at, const std::string& message);
  RequestScript& runtime_version(std::uint16_t major);
  RequestScript& kernel_event();
  RequestScript& lose(std::uint64_t events);

  // From here on, events have stacks only where the script gives one, as in longpole's own recordings.
  RequestScript& without_stacks();
  // An async method, such as "App.Cart+<Load>d__1", is in the rundown. Its awaits are at these lines of
  // "App.cs".
  RequestScript& declare(const std::string& type, const std::vector<std::uint32_t>& await_lines = {});
  // That method first waits, and this is its task. Any other `name` is that of a plain task.
  RequestScript& name_task(std::uint32_t task, const std::string& name);
  RequestScript& end_task(std::uint32_t task);
  // In `stack`, "App.Cart+<Load>d__1.MoveNext:12" is that method at its await on line 12.
  RequestScript& await_in(std::uint32_t waiter, std::uint32_t task, const std::string& stack = "");
  RequestScript& diagnose(const std::string& name,
                          const std::vector<std::pair<std::string, std::string>>& fields);
  RequestScript& npgsql_command(const std::string& sql, std::uint8_t inner_request);
  RequestScript& cpu_sample(const std::string& stack);
  RequestScript& mark(dotnet::MarkKind kind);

  // A work item that comes from nowhere starts a request.
  RequestScript& serve(const std::string& path = "/") { return dequeue(0).start(path); }
  // The socket or timer thread queues its work item, and the current thread takes it at once.
  RequestScript& woken_by(std::uint64_t source_thread);

  // Ends the trace.
  const std::string& bytes();

 private:
  RequestScript& event(nettrace::EventType type, const ByteWriter& payload, const std::string& stack = "");
  RequestScript& wait(std::uint32_t task, std::uint32_t behavior, const std::string& stack);

  std::string bytes_;
  nettrace::TypeTable types_;
  nettrace::Writer writer_;
  std::map<std::string, nettrace::Address> methods_;
  Nanos now_ = 0;
  std::uint64_t thread_ = 0;
  std::uint8_t request_ = 0;
  std::uint8_t related_request_ = 0;
  bool has_stacks_ = true;
};

// Every request of a trace, with its whole path. A path that does not tile its request fails the test.
class WalkedRequests final : private RequestSink {
 public:
  explicit WalkedRequests(RequestScript& script, const RequestOptions& options = {});

  // "kind function milliseconds" for each stretch of the path of the request that stopped last.
  [[nodiscard]] std::vector<std::string> path() const;
  // The most milliseconds that it can gain from its longest segment.
  [[nodiscard]] double slack() const;
  // The last link of its longest segment, and that link's stack as "function:line", outermost first.
  [[nodiscard]] Link longest() const;
  [[nodiscard]] std::vector<std::string> frames() const;

  StackTable stacks;
  Warnings warnings;
  RequestCatalog catalog;
  std::vector<RequestDetail> requests;

 private:
  bool offer(const Request& /*request*/) override { return true; }
  void take(const Request& request, const Path& path, std::vector<Annotation> annotations) override;
};

}  // namespace longpole
