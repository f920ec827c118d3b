#include "runtimes/dotnet/symbols/stack_namer.h"

#include <algorithm>
#include <iterator>
#include <ranges>
#include <utility>

#include "model/memory.h"
#include "runtimes/dotnet/symbols/code_owner.h"
#include "runtimes/dotnet/symbols/demangle.h"

namespace longpole::dotnet {
namespace {

// Dynamic methods can bring new names without end.
constexpr std::size_t kMaxFunctions = 250'000;

constexpr std::string_view kSemaphoreRelease = "System.Threading.SemaphoreSlim.Release";
// The most frames between where a task's continuations run and the code that completed it.
constexpr std::ptrdiff_t kFramesToComplete = 6;

// A continuation runs on top of the code that completed its task, and that code is not its caller.
bool runs_continuations(const Method& method) {
  return method.type.starts_with("System.Threading.Tasks.") &&
         (method.name == "RunContinuations" || method.name == "RunOrScheduleAction");
}

}  // namespace

void StackNamer::follow(EventKind kind, const nettrace::Event& event, Nanos time) {
  if (auto lines = kind == EventKind::method_lines ? parse_method_lines(event.payload) : std::nullopt)
    code_.add_lines(std::move(*lines));
  if (kind != EventKind::method_load && kind != EventKind::method_unload &&
      kind != EventKind::method_rundown) {
    return;
  }
  const auto method = parse_method(event);
  if (!method) return;
  if (kind == EventKind::method_load) code_.load(*method, time);
  if (kind == EventKind::method_rundown) code_.add_if_unknown(*method);
  if (kind != EventKind::method_unload) return;
  if (!code_.knows(*method)) {
    // The method is being freed before any rundown named it, so this is the last chance to name its frames.
    code_.add_if_unknown(*method);
    for (const StackHandle& stack : open_) fill_gaps(*stack);
  }
  code_.unload(*method);
}

StackHandle StackNamer::look_up(std::span<const Address> addresses, Nanos time) {
  if (addresses.empty()) return nullptr;
  if (is_cache_stale()) {
    by_hash_ = {};
    recent_ = {};
    removals_seen_ = code_.removals();
  }
  StackHandle& stack = by_hash_[nettrace::hash_of(addresses)];
  if (stack) return stack;

  stack = std::make_shared<OpenStack>();
  stack->seen_at_ = time;
  stack->frames_.reserve(addresses.size());
  for (const Address address : addresses) stack->frames_.push_back({address});
  if (fill_gaps(*stack) || open_frames_ + addresses.size() > max_open_frames_) {
    close(*stack);
  } else {
    open_.push_back(stack);
    open_frames_ += addresses.size();
  }
  return stack;
}

StackId StackNamer::name(const StackHandle& stack) {
  if (!stack) return StackId::none;
  if (!stack->has_gaps()) return stack->id_;
  fill_gaps(*stack);
  return intern(stack->frames_);
}

StackId StackNamer::name_and_remember(std::span<const Address> addresses, std::uint64_t key, Nanos time) {
  const StackHandle stack = look_up(addresses, time);
  if (!stack->has_gaps()) recent_[key % recent_.size()] = {key, stack->id_};
  return name(stack);
}

StackId StackNamer::name_managed_frames(std::span<const Address> addresses, Nanos time) {
  std::vector<Address> managed;
  Method* callee = nullptr;
  for (const Address address : addresses) {
    Method* method = code_.find(address, time);
    if (method == nullptr) continue;
    // A method that was recompiled while it ran has the frame of its old code under the new one.
    const bool is_replaced =
        callee != nullptr && method != callee && method->type == callee->type && method->name == callee->name;
    if (!is_replaced) managed.push_back(address);
    callee = method;
  }
  return name(look_up(managed, time));
}

std::vector<Frame> StackNamer::async_methods(const std::string& name) {
  std::vector<Frame> frames;
  for (Method* method : code_.async_methods(name)) {
    const FunctionId function = function_of(*method);
    auto frame = std::ranges::find(frames, function, &Frame::function);
    if (frame == frames.end()) frame = frames.insert(frames.end(), {.function = function});
    if (const MethodLines* lines = code_.lines_of(*method)) {
      const std::vector<std::uint32_t>& awaits = lines->await_lines;
      frame->file = stacks_.intern_text(lines->file);
      if (!awaits.empty() && std::ranges::count(awaits, awaits.front()) == std::ssize(awaits))
        frame->line = awaits.front();
    }
  }
  std::ranges::sort(frames, {}, [this](const Frame& frame) { return stacks_.name(frame.function); });
  return frames;
}

Frame StackNamer::frame_at(StackId caller, FunctionId function, Address address) {
  const Method* method =
      stacks_.owner(function) < Owner::dependency ? nullptr : code_.find(address, kForever);
  const MethodLines* lines =
      method == nullptr || method->function != function ? nullptr : code_.lines_of(*method);
  if (lines == nullptr) return {caller, function};
  return {caller, function, stacks_.intern_text(lines->file), lines->line_of_call(address)};
}

void StackNamer::after_rundown(Nanos began) {
  std::erase_if(open_, [&](const StackHandle& stack) {
    if (!fill_gaps(*stack) && stack->seen_at_ >= began) return false;
    open_frames_ -= stack->frames_.size();
    close(*stack);
    return true;
  });
}

Method* StackNamer::method_at(Address address, Nanos time) {
  if (std::exchange(methods_removals_, code_.removals()) != code_.removals() ||
      methods_.size() == kMaxCachedStacks)
    methods_ = {};
  Method*& method = methods_[address];
  if (method == nullptr) method = code_.find(address, kForever);
  return method != nullptr && method->loaded_at <= time ? method : nullptr;
}

bool StackNamer::fill_gaps(OpenStack& stack) {
  bool is_whole = true;
  FunctionId caller{};
  for (OpenStack::Frame& frame : std::views::reverse(stack.frames_)) {
    if (frame.function == FunctionId::none) {
      Method* method = method_at(frame.address, stack.seen_at_);
      if (method != nullptr) frame.function = function_of(*method, caller);
      is_whole = is_whole && method != nullptr;
    }
    caller = frame.function;
  }
  return is_whole;
}

FunctionId StackNamer::function_of(Method& method, FunctionId caller) {
  if (method.function != FunctionId::none) return method.function;
  const std::string name = stacks_.function_count() < kMaxFunctions
                               ? demangle_method(method.type, method.name)
                               : std::string(kUnnamedFunction);
  const bool is_generated =
      is_generated_client(method.type) || is_compilers_method(method.name) ||
      (method.is_dynamic && emits_own_methods(stacks_.name(caller), guess_owner(stacks_.name(caller))));
  const Owner owner = std::min(guess_owner(name), is_generated ? Owner::dependency : Owner::user);
  method.function = stacks_.intern_function(name, {}, {owner, enclosing_method(name)});
  if (owner != Owner::user && dispatches(name)) stacks_.mark_dispatch(method.function);
  named_dynamic_method_ = named_dynamic_method_ || (method.is_dynamic && owner == Owner::user);
  function_traits_.resize(stacks_.function_count());
  FunctionTraits& traits = function_traits_[index_of(method.function)];
  traits = {runs_continuations(method), traits.is_async || method.name == "MoveNext"};
  return method.function;
}

StackId StackNamer::intern(std::span<const OpenStack::Frame> frames) {
  const auto function_in = [this](const OpenStack::Frame& frame) {
    if (frame.function != FunctionId::none) return frame.function;
    return stacks_.intern_function(kUnnamedFunction, {}, guess_owner(kUnnamedFunction));
  };
  const auto waker = std::ranges::find_if(frames, [this](const OpenStack::Frame& frame) {
    return frame.function != FunctionId::none &&
           function_traits_[index_of(frame.function)].runs_continuations;
  });
  if (waker != frames.end()) {
    // Keep a semaphore's Release frame. It only queues the waiter's continuation, and is the one sign
    // of what was waited for.
    const auto completers =
        std::span(waker, frames.end()).first(std::min(frames.end() - waker, kFramesToComplete));
    const auto release = std::ranges::find(completers, kSemaphoreRelease, [&](const OpenStack::Frame& frame) {
      return stacks_.name(frame.function);
    });
    frames = {frames.begin(), (release == completers.end() ? waker : release) + 1};
  }

  if (stacks_.own_stack_count() >= kMaxWholeStacks) {
    warnings_.add(Warning::callers_dropped);
    const auto blamed = std::ranges::max_element(
        frames, {}, [&](const auto& frame) { return stacks_.owner(function_in(frame)); });
    frames = {blamed, 1};
  }
  StackId stack = StackId::none;
  for (auto frame = frames.rbegin(); frame != frames.rend(); ++frame) {
    stack = stacks_.intern(frame_at(stack, function_in(*frame), frame->address));
  }
  return stack;
}

void StackNamer::close(OpenStack& stack) {
  stack.id_ = intern(stack.frames_);
  stack.frames_ = std::vector<OpenStack::Frame>();
}

}  // namespace longpole::dotnet
