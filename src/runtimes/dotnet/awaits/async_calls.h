// The runtime announces an async method by name when it first has to wait, and each await says which method's
// task it belongs to and which task it waits for. So the awaits form a tree, with no stack taken:
//
//   Show ──awaits──▶ FindOrdersAsync ──awaits──▶ ToListAsync ──awaits──▶ NextResult
#pragma once

#include <boost/unordered/unordered_flat_map.hpp>
#include <cstdint>
#include <string>
#include <vector>

#include "base/bytes.h"
#include "runtimes/dotnet/walk/step_log.h"

namespace longpole::dotnet {

enum class TaskName : std::uint32_t { none };
enum class AsyncCallId : std::uint64_t { none };
enum class AwaitId : std::uint64_t { none };

// A longer chain of awaiters loses its outer ones.
inline constexpr int kMostAwaiters = 300;

// One run of an async method. It has no name if it began before the trace did.
struct AsyncCall {
  TaskName name{};
  std::uint32_t task = 0;
  std::uint64_t activity = 0;
  AwaitId
      awaited_by{};  // Its caller's await. A task that other requests wait for is not part of their stacks.
  AwaitId last_await{};
  std::uint32_t awaits = 0;
};

struct Await {
  AsyncCallId call{};
  AsyncCallId callee{};
  TaskName awaited{};
  std::uint32_t awaited_task = 0;
  std::uint32_t ordinal = 0;  // Among its call's awaits.
  StackId sighted{};          // Its real stack, if one was taken.
  StepId begin{};
  StepId end{};
};

class AsyncCalls {
 public:
  // Further names count as none, and a table of tasks that is full is cleared.
  static constexpr std::size_t kMaxNames = 100'000;
  static constexpr std::size_t kMaxTasks = 400'000;

  explicit AsyncCalls(std::size_t max_awaits) : calls(max_awaits), awaits(max_awaits) {}

  // `name` is in UTF-16, as the event has it.
  TaskName on_named(std::uint32_t task, Bytes name, std::uint64_t activity);
  void on_ended(std::uint32_t task) { tasks_.erase(task); }
  void on_await(StepId begin, std::uint32_t waiter, std::uint32_t awaited, std::uint64_t activity);
  // A session with stacks reports the same await, just before or just after the one without.
  void on_sighted(std::uint32_t waiter, std::uint32_t awaited, StackId stack);
  void forget() { tasks_.clear(); }

  // Null if that step is not an await that is still known.
  Await* await_at(StepId begin);
  [[nodiscard]] TaskName name_of(std::uint32_t task) const;
  [[nodiscard]] AsyncCallId call_of(std::uint32_t task) const;
  // The state_machine_name() of an async method, and empty for any other task.
  [[nodiscard]] const std::string& method_of(TaskName name) const { return names_[index_of(name)].method; }
  [[nodiscard]] bool is_delay(TaskName name) const { return names_[index_of(name)].is_delay; }

  RecentLog<AsyncCallId, AsyncCall> calls;
  RecentLog<AwaitId, Await> awaits;

 private:
  struct Name {
    std::string method;
    bool is_delay = false;
  };

  struct Task {
    TaskName name{};
    AsyncCallId call{};
    // A stack that came before its await.
    std::uint32_t sighted_awaiting = 0;
    StackId sighted{};
  };

  struct TextHash : std::hash<std::string_view> {
    using is_transparent = void;  // NOLINT(readability-identifier-naming): the name is the standard's.
  };

  TaskName intern(Bytes name);
  Task& task_of(std::uint32_t task);

  std::vector<Name> names_{1};
  boost::unordered_flat_map<std::string, TaskName, TextHash, std::equal_to<>> name_ids_;
  boost::unordered_flat_map<std::uint32_t, Task> tasks_;
};

}  // namespace longpole::dotnet
