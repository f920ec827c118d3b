#include "support/request_script.h"

#include <fmt/format.h>
#include <gtest/gtest.h>

#include <algorithm>
#include <sstream>

#include "analysis/blame/blamer.h"
#include "base/utf16.h"
#include "runtimes/dotnet/dotnet_runtime.h"
#include "runtimes/dotnet/requests/request_tracer.h"
#include "runtimes/dotnet/wire/diagnostic_event.h"
#include "runtimes/dotnet/wire/request_events.h"
#include "runtimes/dotnet/wire/runtime_events.h"
#include "support/files.h"

namespace longpole {
namespace {

using U32 = std::uint32_t;
using U64 = std::uint64_t;

constexpr U32 kMethodSize = 0x100;

nettrace::EventType type(std::string_view provider, U32 id, std::string name = "") {
  return {std::string(provider), id, std::move(name)};
}

Nanos nanos(double milliseconds) {
  return static_cast<Nanos>(milliseconds * kMillisecond);
}

double milliseconds(Nanos time) {
  return static_cast<double>(time) / kMillisecond;
}

ByteWriter of_task(U32 task) {
  return ByteWriter().fixed<U64>(0).fixed<U32>(task);
}

ByteWriter texts(ByteWriter out, std::initializer_list<std::string_view> all) {
  for (const std::string_view text : all) write_utf16(out, text);
  return out;
}

}  // namespace

RequestScript::RequestScript(const nettrace::TraceHeader& header)
    : writer_(header, [this](Bytes bytes) { bytes_ += as_text(bytes); }) {}

RequestScript& RequestScript::at(double time, U64 thread, std::uint8_t request) {
  EXPECT_GE(nanos(time), now_) << "a script must be in time order";
  now_ = nanos(time);
  thread_ = thread;
  request_ = request;
  return *this;
}

RequestScript& RequestScript::event(nettrace::EventType type, const ByteWriter& payload,
                                    const std::string& stack) {
  std::vector<nettrace::Address> addresses;
  std::istringstream names(stack);
  for (std::string name; names >> name;) {
    const std::size_t colon = std::min(name.find(':'), name.size());
    const nettrace::Address start =
        methods_.try_emplace(name.substr(0, colon), (methods_.size() + 1) * kMethodSize).first->second;
    addresses.push_back(start + (colon == name.size() ? 0 : std::stoul(name.substr(colon + 1)) + 1));
  }
  writer_.write({types_.intern(std::move(type)),
                 now_,
                 ThreadId{thread_},
                 {request_},
                 {related_request_},
                 addresses,
                 payload.bytes()});
  return *this;
}

RequestScript& RequestScript::start(const std::string& path) {
  return event(type(dotnet::kHostingProvider, 3), texts({}, {"GET", path}));
}

RequestScript& RequestScript::route(const std::string& values) {
  return diagnose(std::string(dotnet::kRouteEvent), {{"*Enumerate", values}});
}

RequestScript& RequestScript::respond(const std::string& status, const std::string& content_type) {
  return diagnose(std::string(dotnet::kResponseEvent),
                  {{"StatusCode", status}, {"ContentType", content_type}});
}

RequestScript& RequestScript::stop() {
  return event(type(dotnet::kHostingProvider, 4), {});
}

RequestScript& RequestScript::enqueue(U64 item, const std::string& stack) {
  const char* loop = thread_ == kSocketThread ? "System.Net.Sockets.SocketAsyncEngine.EventLoop"
                                              : "System.Threading.TimerQueue.TimerThread";
  return event(type(dotnet::kPoolProvider, 30), ByteWriter().fixed<U64>(item),
               thread_ >= kSocketThread && has_stacks_ ? loop : stack);
}

RequestScript& RequestScript::dequeue(U64 item) {
  return event(type(dotnet::kPoolProvider, 31), ByteWriter().fixed<U64>(item));
}

RequestScript& RequestScript::woken_by(U64 source_thread) {
  const U64 own = std::exchange(thread_, source_thread);
  enqueue(source_thread);
  thread_ = own;
  return dequeue(source_thread);
}

RequestScript& RequestScript::wait(U32 task, U32 behavior, const std::string& stack) {
  return event(type(dotnet::kTaskProvider, 10), of_task(task).fixed<U32>(behavior), stack);
}

RequestScript& RequestScript::await(U32 task, const std::string& stack) {
  return wait(task, 2, stack);
}

RequestScript& RequestScript::block(U32 task, const std::string& stack) {
  return wait(task, 1, stack);
}

RequestScript& RequestScript::resume(U32 task, const std::string& completer) {
  return event(type(dotnet::kTaskProvider, 11), of_task(task),
               has_stacks_ ? "System.Threading.Tasks.Task.RunContinuations " + completer : "");
}

RequestScript& RequestScript::continuation_end(U32 task) {
  return event(type(dotnet::kTaskProvider, 13), ByteWriter().fixed<U32>(task));
}

RequestScript& RequestScript::complete(U32 task) {
  return event(type(dotnet::kTaskProvider, 9), of_task(task));
}

RequestScript& RequestScript::set_timer(U64 timer, std::int32_t milliseconds) {
  ByteWriter payload = texts(ByteWriter().fixed<U64>(timer).fixed<U32>(1), {""});
  return event(type(dotnet::kPoolProvider, 150), payload.fixed<U32>(1).fixed<std::int32_t>(milliseconds));
}

RequestScript& RequestScript::fire_timer(U64 timer) {
  return event(type(dotnet::kPoolProvider, 151), ByteWriter().fixed<U64>(timer).fixed<U32>(1));
}

RequestScript& RequestScript::contend(U64 owner, const std::string& stack) {
  ByteWriter payload;
  payload.fixed<std::uint8_t>(0).fixed<std::uint16_t>(0).fixed<U64>(1).fixed<U64>(1).fixed<U64>(owner);
  return event(type(dotnet::kRuntimeProvider, 81), payload, stack);
}

RequestScript& RequestScript::acquire() {
  return event(type(dotnet::kRuntimeProvider, 91), {});
}

RequestScript& RequestScript::sample(const std::string& stack, bool in_native_code) {
  return event(type(dotnet::kSampleProvider, 0), ByteWriter().fixed<U32>(in_native_code ? 1 : 2), stack);
}

RequestScript& RequestScript::suspend(U32 reason) {
  return event(type(dotnet::kRuntimeProvider, 9), ByteWriter().fixed<U32>(reason));
}

RequestScript& RequestScript::collect(const std::string& stack) {
  event(type(dotnet::kRuntimeProvider, 35), {}, stack).suspend(1);
  return event(type(dotnet::kRuntimeProvider, 1),
               ByteWriter().fixed<U32>(1).fixed<U32>(2).fixed<U32>(0).fixed<U32>(0));
}

RequestScript& RequestScript::restart() {
  return event(type(dotnet::kRuntimeProvider, 7), {});
}

RequestScript& RequestScript::throw_until(double caught_at, const std::string& message) {
  ByteWriter payload;
  write_utf16(payload, "System.FormatException");
  write_utf16(payload, message);
  event(type(dotnet::kRuntimeProvider, 80), payload);
  return at(caught_at, thread_, request_).event(type(dotnet::kRuntimeProvider, 250), {});
}

RequestScript& RequestScript::runtime_version(std::uint16_t major) {
  return event(type(dotnet::kRundownProvider, 187),
               ByteWriter().fixed<U64>(0).fixed<U32>(0).fixed<std::uint16_t>(major));
}

RequestScript& RequestScript::kernel_event() {
  return event(type("Universal.Events", 1), {});
}

RequestScript& RequestScript::window(double from, double until) {
  return event(dotnet::mark_type(dotnet::MarkKind::window),
               ByteWriter().fixed<Nanos>(nanos(from)).fixed<Nanos>(nanos(until)));
}

RequestScript& RequestScript::lose(U64 events) {
  writer_.note_lost(events);
  return *this;
}

RequestScript& RequestScript::without_stacks() {
  has_stacks_ = false;
  return mark(dotnet::MarkKind::on_demand).window(milliseconds(now_), 10'000);
}

RequestScript& RequestScript::declare(const std::string& type, const std::vector<U32>& await_lines) {
  dotnet::MethodLines lines{
      methods_.try_emplace(type + ".MoveNext", (methods_.size() + 1) * kMethodSize).first->second,
      kMethodSize, "App.cs", await_lines};
  for (const U32 line : await_lines) lines.rows.push_back({line, line});
  return await_lines.empty()
             ? *this
             : event(dotnet::mark_type(dotnet::MarkKind::method_lines), dotnet::method_lines_payload(lines));
}

RequestScript& RequestScript::name_task(U32 task, const std::string& name) {
  return event(type(dotnet::kTaskProvider, 14),
               texts(ByteWriter().fixed<U32>(task), {name.starts_with('<') ? "Async: " + name : name}));
}

RequestScript& RequestScript::end_task(U32 task) {
  return event(type(dotnet::kTaskProvider, 15), ByteWriter().fixed<U32>(task));
}

RequestScript& RequestScript::await_in(U32 waiter, U32 task, const std::string& stack) {
  const ByteWriter payload = of_task(task).fixed<U32>(2).fixed<U32>(waiter);
  // The copy with a stack comes first for some awaits, and second for others.
  if (!stack.empty() && task % 2 == 0) event(type(dotnet::kTaskProvider, 10), payload, stack);
  event(type(dotnet::kTaskProvider, 10), payload);
  return stack.empty() || task % 2 == 0 ? *this : event(type(dotnet::kTaskProvider, 10), payload, stack);
}

RequestScript& RequestScript::diagnose(const std::string& name,
                                       const std::vector<std::pair<std::string, std::string>>& fields) {
  ByteWriter payload = texts({}, {"Source", name});
  payload.fixed<std::uint16_t>(static_cast<std::uint16_t>(fields.size()));
  for (const auto& [key, value] : fields) payload = texts(std::move(payload), {key, value});
  return event(type(dotnet::kDiagnosticProvider, 154, "Event"), payload);
}

RequestScript& RequestScript::npgsql_command(const std::string& sql, std::uint8_t inner_request) {
  related_request_ = std::exchange(request_, inner_request);
  event(type(dotnet::kNpgsqlProvider, 3, "CommandStart"), texts({}, {sql}));
  related_request_ = 0;
  return *this;
}

RequestScript& RequestScript::cpu_sample(const std::string& stack) {
  return event(dotnet::mark_type(dotnet::MarkKind::cpu_sample), ByteWriter().fixed<Nanos>(2 * kMillisecond),
               stack);
}

RequestScript& RequestScript::mark(dotnet::MarkKind kind) {
  return event(dotnet::mark_type(kind), {});
}

const std::string& RequestScript::bytes() {
  for (const auto& [name, start] : methods_) {
    ByteWriter payload;
    payload.fixed<U64>(0).fixed<U64>(0).fixed<U64>(start).fixed<U32>(kMethodSize).fixed<U64>(0);
    const std::size_t dot = name.rfind('.');
    event(type(dotnet::kRundownProvider, 144),
          texts(payload, {name.substr(0, dot), name.substr(dot + 1), ""}));
  }
  event(type(dotnet::kRundownProvider, 146), {});
  writer_.finish();
  return bytes_;
}

WalkedRequests::WalkedRequests(RequestScript& script, const RequestOptions& options) {
  const TempFolder folder;

  Input input(Input::File{folder.add("script.nettrace", script.bytes())}, {kNeverStop, warnings});
  const Reading reading =
      dotnet::runtime().read(input, {.requests = {{*this, stacks, warnings}}, .request_options = options});
  if (reading.no_requests) reading.no_requests->raise();
  catalog = reading.catalog;
}

void WalkedRequests::take(const Request& request, const Path& path, std::vector<Annotation> /*annotations*/) {
  EXPECT_TRUE(path.tiles(request.start, request.end)) << "request " << request.id.to_string();
  requests.push_back({request, {}, path});
}

std::vector<std::string> WalkedRequests::path() const {
  const Path& last = requests.back().path;
  std::vector<std::pair<std::string, Nanos>> stretches;
  for (const Segment& segment : last.segments) {
    const Chain chain = last.chain(segment);
    const std::string what = fmt::format("{} {}", name_of(kind_of(chain)),
                                         function_label(stacks, Blamer(stacks).frame_to_blame(chain)));
    if (stretches.empty() || stretches.back().first != what) stretches.emplace_back(what, 0);
    stretches.back().second += segment.duration();
  }
  std::vector<std::string> lines;
  lines.reserve(stretches.size());
  for (const auto& [what, time] : stretches) lines.push_back(fmt::format("{} {}", what, milliseconds(time)));
  return lines;
}

Link WalkedRequests::longest() const {
  const Path& last = requests.back().path;
  return last.chain(*std::ranges::max_element(last.segments, {}, &Segment::duration)).back();
}

std::vector<std::string> WalkedRequests::frames() const {
  std::vector<std::string> all;
  for (const StackId frame : stacks.outermost_first(longest().stack))
    all.push_back(fmt::format("{}:{}", stacks.name(frame), stacks.frame(frame).line));
  return all;
}

double WalkedRequests::slack() const {
  const Path& last = requests.back().path;
  return milliseconds(last.slacks[std::ranges::max_element(last.segments, {}, &Segment::duration)->slack]);
}

}  // namespace longpole
