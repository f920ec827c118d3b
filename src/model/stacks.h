// Interned call stacks. They share their outer frames in a tree, so a stack is one integer, and an id is
// always greater than its caller's.
#pragma once

#include <boost/unordered/unordered_flat_map.hpp>
#include <cstdint>
#include <deque>
#include <map>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "base/id.h"
#include "model/ids.h"

namespace longpole {

struct RuntimeTraits;

enum class StackId : std::uint32_t { none };
enum class FunctionId : std::uint32_t { none };
enum class TextId : std::uint32_t { none };

// Whose code a function is, in rising order of how much its name helps the user.
enum class Owner : std::uint8_t { runtime, standard_library, dependency, user };

// What a runtime can tell from a function's name.
struct FunctionFacts {
  Owner owner = Owner::runtime;  // A guess, which the user may overrule.
  std::string_view enclosing;    // For a closure or a lambda, the function that holds it.
  bool is_ambiguous = false;     // The name lists several functions, any of which it may be.
};

// The innermost frame of a stack, and the stack that called it.
struct Frame {
  StackId caller{};
  FunctionId function{};
  TextId file{};
  std::uint32_t line = 0;

  bool operator==(const Frame&) const = default;
};

// A service that a path was followed into.
struct ServiceName {
  std::string source;  // As the user gave it, less any secret.
  std::string label;   // For a sentence: "process 4242".
  const RuntimeTraits* runtime = nullptr;
};

class StackTable {
 public:
  // Turns the ids of an adopted table into this one's.
  struct Adoption {
    std::size_t first_stack = 0;
    std::size_t first_text = 0;

    [[nodiscard]] StackId of(StackId id) const {
      return id == StackId::none ? id : id_at<StackId>(first_stack + index_of(id));
    }
    [[nodiscard]] TextId of(TextId id) const {
      return id == TextId::none ? id : id_at<TextId>(first_text + index_of(id));
    }
  };

  static constexpr std::size_t kMaxStacks = 1'000'000;
  // Runtimes keep only the innermost frames of a deep stack, and Go's CPU profiler as few as 64. A stack with
  // this many frames may have lost its outer ones.
  static constexpr std::size_t kMaybeCut = 56;

  // With prefixes, the user's code is exactly the functions or files that start with one of them.
  explicit StackTable(std::vector<std::string> app_prefixes = {});
  StackTable(const StackTable&) = delete;
  StackTable& operator=(const StackTable&) = delete;

  TextId intern_text(std::string_view text);
  FunctionId intern_function(std::string_view name, std::string_view file, FunctionFacts facts);
  FunctionId intern_function(std::string_view name, std::string_view file, Owner guess) {
    return intern_function(name, file, FunctionFacts{guess});
  }
  // Whose a function or a type is: the guess, unless the user has claimed some prefixes.
  [[nodiscard]] Owner owner_of(std::string_view name, std::string_view file, Owner guess) const;
  // Says that the frames outside this function only pass a request on, as middleware does.
  void mark_dispatch(FunctionId id) { functions_[index_of(id)].is_dispatch = true; }
  // Once the table is full, a new frame is dropped and its caller returned.
  StackId intern(const Frame& frame);

  // Copies another service's stacks. They share no id with any others, since two services can each have a
  // function of one name. A service that has been adopted before is not copied again.
  Adoption adopt(const StackTable& other, ServiceId service, ServiceName name);
  // The service must have been adopted.
  [[nodiscard]] const ServiceName& service(ServiceId id) const { return services_.at(id).first; }

  // Avoids repeated growth, for a caller that knows how much is to come.
  void reserve(std::size_t functions, std::size_t stacks);

  // None if no stack has it.
  [[nodiscard]] FunctionId find_function(std::string_view name) const;

  [[nodiscard]] bool full() const { return own_stack_count() >= kMaxStacks; }
  [[nodiscard]] std::size_t own_stack_count() const { return frames_.size() - adopted_stacks_; }
  [[nodiscard]] std::size_t stack_count() const { return frames_.size(); }
  [[nodiscard]] std::size_t function_count() const { return functions_.size(); }

  [[nodiscard]] const Frame& frame(StackId stack) const { return frames_[index_of(stack)]; }
  [[nodiscard]] StackId caller(StackId stack) const { return frame(stack).caller; }
  [[nodiscard]] FunctionId function(StackId stack) const { return frame(stack).function; }
  [[nodiscard]] std::string_view text(TextId id) const { return texts_[index_of(id)]; }
  [[nodiscard]] std::string_view name(FunctionId id) const { return text(functions_[index_of(id)].name); }
  [[nodiscard]] std::string_view name(StackId stack) const { return name(function(stack)); }
  [[nodiscard]] Owner owner(FunctionId id) const { return functions_[index_of(id)].owner; }
  [[nodiscard]] Owner owner(StackId stack) const { return owner(function(stack)); }

  // Whatever the user claims. It is for finding requests, whose grouping must not depend on that.
  [[nodiscard]] Owner guessed_owner(StackId stack) const { return facts(stack).guessed_owner; }
  [[nodiscard]] bool is_dispatch(StackId stack) const { return facts(stack).is_dispatch; }
  [[nodiscard]] bool is_ambiguous(StackId stack) const { return facts(stack).is_ambiguous; }
  // The function's name, or for a closure that of the function which holds it.
  [[nodiscard]] TextId enclosing(StackId stack) const { return facts(stack).enclosing; }
  [[nodiscard]] TextId enclosing(FunctionId id) const { return functions_[index_of(id)].enclosing; }
  [[nodiscard]] bool is_closure(StackId stack) const { return enclosing(stack) != facts(stack).name; }

  // The innermost frame of the highest owner in a stack. If all frames are the runtime's, it is the
  // outermost, since the inner ones are all alike. To name code in an answer, use analysis/blame instead.
  [[nodiscard]] StackId best_owned_frame(StackId stack) const { return best_owned_[index_of(stack)]; }
  [[nodiscard]] Owner best_owner(StackId stack) const { return owner(best_owned_frame(stack)); }

  // The prefixes of `stack`, from its outermost frame to itself.
  [[nodiscard]] std::vector<StackId> outermost_first(StackId stack) const;

 private:
  struct Function {
    TextId name{};
    TextId enclosing{};
    Owner owner = Owner::runtime;
    Owner guessed_owner = Owner::runtime;
    bool is_dispatch = false;
    bool is_ambiguous = false;
  };
  struct FrameHash {
    std::size_t operator()(const Frame& frame) const;
  };

  [[nodiscard]] const Function& facts(StackId stack) const { return functions_[index_of(function(stack))]; }

  std::vector<std::string> app_prefixes_;
  std::deque<std::string> texts_;  // A deque, so that the keys of text_ids_ stay valid.
  boost::unordered_flat_map<std::string_view, TextId> text_ids_;
  std::vector<Function> functions_;
  boost::unordered_flat_map<TextId, FunctionId> function_ids_;
  std::vector<Frame> frames_;
  std::vector<StackId> best_owned_;
  // Most frames have only one callee. The first is kept in a vector by caller, so it needs no hash lookup.
  std::vector<StackId> first_callees_;
  boost::unordered_flat_map<Frame, StackId, FrameHash> later_callees_;
  std::map<ServiceId, std::pair<ServiceName, Adoption>> services_;
  std::size_t adopted_stacks_ = 0;
};

// The name of a stack's innermost function, for a row that must have one.
inline std::string_view function_label(const StackTable& stacks, StackId frame) {
  return stacks.name(frame).empty() ? "(unknown)" : stacks.name(frame);
}

// The same, but a closure goes by the name of the function that holds it.
inline std::string_view enclosing_label(const StackTable& stacks, StackId frame) {
  return stacks.is_closure(frame) ? stacks.text(stacks.enclosing(frame)) : function_label(stacks, frame);
}

}  // namespace longpole
