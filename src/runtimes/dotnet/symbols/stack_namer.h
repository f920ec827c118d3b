// Turns stacks of addresses into stacks of names. Frames are looked up as their event passes, when the map
// of code is right for them. Precompiled code raises no event when it first runs, so a live stack can stay
// open until a rundown fills its gaps.
#pragma once

#include <array>
#include <boost/unordered/unordered_flat_map.hpp>
#include <cstdint>
#include <memory>
#include <span>
#include <vector>

#include "base/inline.h"
#include "base/warnings.h"
#include "model/stacks.h"
#include "runtimes/dotnet/symbols/code_map.h"

namespace longpole::dotnet {

class OpenStack {
 public:
  // Whether a rundown could still name more of its frames.
  [[nodiscard]] bool has_gaps() const { return !frames_.empty(); }

 private:
  friend class StackNamer;

  struct Frame {
    Address address = 0;
    FunctionId function{};
  };

  Nanos seen_at_ = 0;
  std::vector<Frame> frames_;  // Innermost first; empty once `id_` is final.
  StackId id_{};
};

// Null for an event without a stack.
using StackHandle = std::shared_ptr<OpenStack>;

class StackNamer {
 public:
  // Past the first limit, the cache of addresses is cleared. Past the second, a stack with gaps is closed as
  // it is. Past the third, a new stack keeps only the frame that it blames.
  static constexpr std::size_t kMaxCachedStacks = 32'768;
  static constexpr std::size_t kMaxOpenFrames = 500'000;
  static constexpr std::size_t kMaxWholeStacks = 400'000;

  StackNamer(CodeMap& code, StackTable& stacks, Warnings& warnings)
      : code_(code), stacks_(stacks), warnings_(warnings) {}

  // For a file, whose map of code already holds all that will be known. The memory that open stacks would
  // take goes to the cache.
  void expect_no_rundown() {
    max_open_frames_ = 0;
    max_cached_stacks_ = 4 * kMaxCachedStacks;
  }

  // Keeps the map of code current. Other kinds of event are ignored.
  void follow(EventKind kind, const nettrace::Event& event, Nanos time);

  StackHandle look_up(std::span<const Address> addresses, Nanos time);
  // The best that is known now, with any gaps as unnamed frames.
  StackId name(const StackHandle& stack);
  // Both at once, for a stack that is not empty. `key` is any well-spread number that only these addresses
  // have.
  LONGPOLE_INLINE StackId name(std::span<const Address> addresses, std::uint64_t key, Nanos time) {
    const Recent& recent = recent_[key % recent_.size()];
    if (recent.key == key && recent.stack != StackId::none && !is_cache_stale()) [[likely]]
      return recent.stack;
    return name_and_remember(addresses, key, time);
  }

  // For a stack from the kernel, whose frames of native code are left out.
  StackId name_managed_frames(std::span<const Address> addresses, Nanos time);
  // The async methods that go by this state_machine_name(), each once and in order of name. A frame has a
  // line if its method has only one await.
  std::vector<Frame> async_methods(const std::string& name);
  // Whether a stack has shown the function as an async method.
  [[nodiscard]] bool is_async(FunctionId function) const {
    return index_of(function) < function_traits_.size() && function_traits_[index_of(function)].is_async;
  }

  [[nodiscard]] bool has_open_stacks() const { return !open_.empty(); }
  // Fills what gaps it can. Stacks seen before the rundown `began` will get no better, and are closed.
  void after_rundown(Nanos began);

  [[nodiscard]] const StackTable& stacks() const { return stacks_; }
  [[nodiscard]] bool named_dynamic_method() const { return named_dynamic_method_; }

 private:
  struct FunctionTraits {
    bool runs_continuations = false;
    bool is_async = false;
  };

  struct Recent {
    std::uint64_t key = 0;
    StackId stack{};
  };

  [[nodiscard]] bool is_cache_stale() const {
    return code_.removals() != removals_seen_ || by_hash_.size() == max_cached_stacks_;
  }
  StackId name_and_remember(std::span<const Address> addresses, std::uint64_t key, Nanos time);
  Method* method_at(Address address, Nanos time);
  bool fill_gaps(OpenStack& stack);
  // The first caller that is seen decides whose a dynamic method is.
  FunctionId function_of(Method& method, FunctionId caller = {});
  Frame frame_at(StackId caller, FunctionId function, Address address);
  StackId intern(std::span<const OpenStack::Frame> frames);
  void close(OpenStack& stack);

  CodeMap& code_;
  StackTable& stacks_;
  Warnings& warnings_;
  boost::unordered_flat_map<std::uint64_t, StackHandle> by_hash_;
  std::array<Recent, 2048> recent_{};  // Some of those whose names are final.
  boost::unordered_flat_map<Address, Method*>
      methods_;  // Those that frames were found in. Stacks share most of their frames.
  std::uint64_t removals_seen_ = 0;
  std::uint64_t methods_removals_ = 0;
  std::vector<StackHandle> open_;
  std::size_t open_frames_ = 0;
  std::size_t max_open_frames_ = kMaxOpenFrames;
  std::size_t max_cached_stacks_ = kMaxCachedStacks;
  std::vector<FunctionTraits> function_traits_{1};  // By function.
  bool named_dynamic_method_ = false;
};

}  // namespace longpole::dotnet
