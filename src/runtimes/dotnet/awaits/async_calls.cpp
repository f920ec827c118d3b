#include "runtimes/dotnet/awaits/async_calls.h"

#include <utility>

#include "base/utf16.h"
#include "runtimes/dotnet/walk/recent_search.h"
#include "runtimes/dotnet/wire/request_events.h"

namespace longpole::dotnet {

TaskName AsyncCalls::intern(Bytes name) {
  constexpr std::size_t kLongestName = 1024;
  if (const auto known = name_ids_.find(as_text(name)); known != name_ids_.end()) return known->second;
  if (names_.size() == kMaxNames || name.size() > kLongestName) return TaskName::none;
  const std::string text = utf16_to_utf8(name);
  names_.push_back({text.starts_with(kAsyncMethodPrefix) ? text.substr(kAsyncMethodPrefix.size()) : "",
                    text == "Task.Delay"});
  return name_ids_[std::string(as_text(name))] = id_at<TaskName>(names_.size() - 1);
}

AsyncCalls::Task& AsyncCalls::task_of(std::uint32_t task) {
  if (tasks_.size() == kMaxTasks) forget();
  return tasks_[task];
}

TaskName AsyncCalls::on_named(std::uint32_t task, Bytes name, std::uint64_t activity) {
  const TaskName id = intern(name);
  task_of(task) = {id, method_of(id).empty() ? AsyncCallId::none : calls.add({id, task, activity})};
  return id;
}

void AsyncCalls::on_await(StepId begin, std::uint32_t waiter, std::uint32_t awaited, std::uint64_t activity) {
  Await await{.awaited = name_of(awaited), .awaited_task = awaited, .begin = begin};
  Task& task = task_of(waiter);
  if (calls.find(task.call) == nullptr || waiter == 0) task.call = calls.add({task.name, waiter, activity});
  if (std::exchange(task.sighted_awaiting, 0) == awaited) await.sighted = task.sighted;

  AsyncCall& call = *calls.find(task.call);
  await.call = task.call;
  await.ordinal = call.awaits++;
  AsyncCall* callee = waiter == awaited ? nullptr : calls.find(call_of(awaited));
  const bool is_caller =
      callee != nullptr && callee->activity == activity && callee->awaited_by == AwaitId::none;
  if (is_caller) await.callee = call_of(awaited);
  call.last_await = awaits.add(await);
  if (is_caller) callee->awaited_by = call.last_await;
}

void AsyncCalls::on_sighted(std::uint32_t waiter, std::uint32_t awaited, StackId stack) {
  Task& task = task_of(waiter);
  const AsyncCall* call = calls.find(task.call);
  if (Await* last = call == nullptr ? nullptr : awaits.find(call->last_await);
      last != nullptr && last->awaited_task == awaited) {
    last->sighted = stack;
  } else {
    task.sighted_awaiting = awaited;
    task.sighted = stack;
  }
}

Await* AsyncCalls::await_at(StepId begin) {
  const auto all = awaits.all();
  const auto found = recent_partition_point(all.begin(), all.end(),
                                            [begin](const Await& each) { return each.begin < begin; });
  return found != all.end() && (*found).begin == begin ? &*found : nullptr;
}

TaskName AsyncCalls::name_of(std::uint32_t task) const {
  const auto known = tasks_.find(task);
  return known == tasks_.end() ? TaskName::none : known->second.name;
}

AsyncCallId AsyncCalls::call_of(std::uint32_t task) const {
  const auto known = tasks_.find(task);
  return known == tasks_.end() ? AsyncCallId::none : known->second.call;
}

}  // namespace longpole::dotnet
