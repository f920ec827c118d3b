#include "support/text_trace.h"

#include <algorithm>
#include <cmath>
#include <cstdint>
#include <initializer_list>
#include <iterator>
#include <map>
#include <sstream>
#include <stdexcept>
#include <utility>
#include <vector>

#include "base/time.h"
#include "runtimes/go/wire/event_types.h"

namespace longpole {
namespace {

using go_trace::GoStatus;
using go_trace::Type;
using Numbers = std::initializer_list<std::uint64_t>;
using Words = std::vector<std::string>;

void append(std::string& bytes, Numbers numbers) {
  for (std::uint64_t number : numbers) {
    for (; number >= 0x80; number >>= 7) bytes += static_cast<char>(number | 0x80);
    bytes += static_cast<char>(number);
  }
}

void append(std::string& bytes, Type type, Numbers numbers) {
  bytes += static_cast<char>(type);
  append(bytes, numbers);
}

// Each goroutine has a thread and a processor of its own, which share its number.
class Encoder {
 public:
  void add_line(const std::string& line) {
    std::istringstream stream(line);
    Words words{std::istream_iterator<std::string>(stream), {}};
    if (words.empty()) return;
    if (words.front() == "generation") return close_generation();
    if (words.front() == "clock-back") {
      now_ = 0;
      return;
    }
    const auto at = std::ranges::find(words, "@");
    const std::uint64_t stack = at == words.end() ? 0 : stack_id({at + 1, words.end()});
    now_ = std::max<std::uint64_t>(now_, std::llround(std::stod(words.at(0)) * kMillisecond));
    act(std::stoull(words.at(1)), words.at(2), {words.begin() + 3, at}, stack);
  }

  std::string finish() {
    close_generation();
    return trace_;
  }

 private:
  struct Goroutine {
    GoStatus status = GoStatus::running;
    std::uint64_t sequence = 0;
    std::uint64_t described_in = 0;
  };

  void act(std::uint64_t self, const std::string& verb, const Words& words, std::uint64_t stack) {
    const auto number = [&](std::size_t index) -> std::uint64_t {
      return index < words.size() ? std::stoull(words[index]) : 0;
    };
    const auto text = [&](std::size_t index) { return string_id(words.at(index)); };
    if (verb == "parked") goroutines_[self].status = GoStatus::waiting;
    if (self != 0) describe(self, stack);

    if (verb == "begin") return emit(self, Type::UserTaskBegin, {number(0), number(2), text(1), stack});
    if (verb == "end") return emit(self, Type::UserTaskEnd, {number(0), stack});
    if (verb == "region") return emit(self, Type::UserRegionBegin, {number(0), text(1), stack});
    if (verb == "endregion") return emit(self, Type::UserRegionEnd, {number(0), text(1), stack});
    if (verb == "log") return emit(self, Type::UserLog, {number(0), text(1), text(2), stack});
    if (verb == "block") return change(self, GoStatus::waiting, Type::GoBlock, {text(0), stack});
    if (verb == "preempt")
      return change(self, GoStatus::runnable, Type::GoStop, {string_id("preempted"), stack});
    if (verb == "syscall") return change(self, GoStatus::syscall, Type::GoSyscallBegin, {0, stack});
    if (verb == "return") return change(self, GoStatus::running, Type::GoSyscallEnd, {});
    if (verb == "start") return start(self);
    if (verb == "exit") return emit(self, Type::GoDestroy, {});
    if (verb == "assist") return emit(self, Type::GCMarkAssistBegin, {stack});
    if (verb == "assisted") return emit(self, Type::GCMarkAssistEnd, {});
    if (verb == "stop-world") return emit(self, Type::STWBegin, {text(0), stack});
    if (verb == "heap") return emit(self, Type::HeapAlloc, {number(0)});
    if (verb == "collect") return emit(self, Type::GCBegin, {++collection_sequence_, stack});
    if (verb == "collected") return emit(self, Type::GCEnd, {++collection_sequence_});
    if (verb == "start-world") return emit(self, Type::STWEnd, {});
    if (verb == "sample") return append(samples_, Type::CPUSample, {++now_, self, self, self, stack});
    if (verb == "wake" || verb == "ready") {
      wake(self, number(0), stack);
    } else if (verb == "go") {
      emit(self, Type::GoCreate, {number(0), stack_id({words.at(1)}), stack});
      goroutines_[number(0)] = {GoStatus::runnable, 0, generation_};
    } else if (verb != "parked") {
      throw std::invalid_argument("unknown verb " + verb);
    }
    if (verb == "wake" || verb == "go") start(number(0));
  }

  void describe(std::uint64_t id, std::uint64_t stack) {
    Goroutine& goroutine = goroutines_[id];
    if (goroutine.described_in == generation_) return;
    goroutine = {goroutine.status, 0, generation_};
    const bool is_waiting = goroutine.status == GoStatus::waiting;
    emit(id, Type::GoStatusStack,
         {id, id, static_cast<std::uint64_t>(goroutine.status), is_waiting ? stack : 0});
  }

  void wake(std::uint64_t self, std::uint64_t id, std::uint64_t stack) {
    describe(id, 0);
    goroutines_[id].status = GoStatus::runnable;
    emit(self, Type::GoUnblock, {id, ++goroutines_[id].sequence, stack});
  }

  void start(std::uint64_t id) {
    change(id, GoStatus::running, Type::GoStart, {id, ++goroutines_[id].sequence});
  }

  void change(std::uint64_t id, GoStatus status, Type type, Numbers arguments) {
    goroutines_[id].status = status;
    emit(id, type, arguments);
  }

  // One batch an event keeps times absolute.
  void emit(std::uint64_t thread, Type type, Numbers arguments) {
    std::string events;
    if (std::exchange(thread_generations_[thread], generation_) != generation_) {
      append(events, Type::ProcStatus,
             {0, thread, static_cast<std::uint64_t>(go_trace::ProcStatus::running)});
    }
    append(events, type, {0});
    append(events, arguments);
    add_batch(thread, events);
  }

  void add_batch(std::uint64_t thread, const std::string& payload) {
    append(trace_, Type::EventBatch, {generation_, thread, ++now_, payload.size()});
    trace_ += payload;
  }

  void add_table(Type type, const std::string& records) {
    add_batch(go_trace::kNoThread, static_cast<char>(type) + records);
  }

  std::uint64_t string_id(std::string text) {
    std::ranges::replace(text, '_', ' ');
    return strings_.try_emplace(text, strings_.size() + 1).first->second;
  }

  // A frame is "function" or "function:line", in a file named for its package.
  std::uint64_t stack_id(const Words& frames) {
    const auto [entry, is_new] = stack_ids_.try_emplace(frames, stack_ids_.size() + 1);
    if (!is_new) return entry->second;
    append(stacks_, Type::Stack, {entry->second, frames.size()});
    for (auto frame = frames.rbegin(); frame != frames.rend(); ++frame) {
      const std::size_t colon = frame->find(':');
      const std::uint64_t line = colon == std::string::npos ? 1 : std::stoull(frame->substr(colon + 1));
      append(stacks_, {0, string_id(frame->substr(0, colon)),
                       string_id("/src/" + frame->substr(0, frame->find('.')) + ".go"), line});
    }
    return entry->second;
  }

  void close_generation() {
    std::string clock;
    append(clock, Type::Frequency, {kSecond});
    add_table(Type::Sync, clock);
    if (!samples_.empty()) add_table(Type::CPUSamples, samples_);
    add_table(Type::Stacks, stacks_);
    for (const auto& [text, id] : strings_) {
      std::string record;
      append(record, Type::String, {id, text.size()});
      add_table(Type::Strings, record + text);
    }
    trace_ += static_cast<char>(Type::EndOfGeneration);
    ++generation_;
    strings_.clear();
    stack_ids_.clear();
    stacks_.clear();
    samples_.clear();
  }

  std::string trace_{"go 1.26 trace\0\0\0", 16};
  std::uint64_t generation_ = 1;
  std::uint64_t now_ = 0;
  std::uint64_t collection_sequence_ = 0;
  std::map<std::uint64_t, Goroutine> goroutines_;
  std::map<std::uint64_t, std::uint64_t> thread_generations_;
  std::map<std::string, std::uint64_t> strings_;
  std::map<Words, std::uint64_t> stack_ids_;
  std::string stacks_;
  std::string samples_;
};

}  // namespace

std::string encode_text_trace(std::string_view script) {
  Encoder encoder;
  std::istringstream lines{std::string(script)};
  for (std::string line; std::getline(lines, line);) encoder.add_line(line);
  return encoder.finish();
}

}  // namespace longpole
