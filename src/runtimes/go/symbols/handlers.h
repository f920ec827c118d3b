// Finds the function in a stack that differs between routes, behind routers, middleware and adapters.
//
// A ServeHTTP method is a handler, and so is whatever http.HandlerFunc calls. Other frameworks and adapters
// are known by the shape of their stacks: nothing but closures leads on from a handler, and then one
// instruction calls different functions in different requests.
#pragma once

#include <boost/container/small_vector.hpp>
#include <boost/unordered/unordered_flat_map.hpp>
#include <boost/unordered/unordered_flat_set.hpp>
#include <cstdint>
#include <span>
#include <utility>
#include <vector>

#include "model/stacks.h"
#include "runtimes/go/wire/generation.h"

namespace longpole::go {

class Handlers {
 public:
  explicit Handlers(const StackTable& stacks) : stacks_(stacks), places_(1) {}

  // Takes in a stack that is new to this trace, with its frames as the trace has them.
  void learn(StackId stack, std::span<const go_trace::Generation::Frame> frames, bool waits);
  // One request was in both of these, one after the other, called from the same place.
  void note_succession(StackId earlier, StackId later);
  // `all` has callers before their callees, and is new from `known` on. Returns from where on the answers
  // below may have changed.
  std::size_t update(std::span<const StackId> all, std::size_t known);

  // The prefix of the stack that ends in its handler, or none.
  [[nodiscard]] StackId of(StackId stack) const;
  // Whether some stack has shown it passing a request on.
  [[nodiscard]] bool is_middleware(StackId handler) const {
    return middleware_.contains(stacks_.function(handler));
  }
  // Whether the requests of several routes pass through it, so that it names none.
  [[nodiscard]] bool is_shared(StackId handler) const { return shared_.contains(stacks_.function(handler)); }

 private:
  using Line = std::pair<FunctionId, std::uint32_t>;
  using Functions = boost::container::small_vector<FunctionId, 2>;

  struct Place {
    StackId handler{};        // The innermost, even if it is only a library's that the user's calls.
    std::uint8_t steps = 0;   // The functions since then that are not just closures or the like.
    bool is_routing = false;  // A call from here may still choose the route.
    bool is_rpc = false;
  };

  [[nodiscard]] const Place& place(StackId stack) const { return places_[index_of(stack)]; }
  [[nodiscard]] Line line_of(StackId frame) const {
    return {stacks_.function(frame), stacks_.frame(frame).line};
  }
  [[nodiscard]] bool is_users(StackId frame) const { return stacks_.guessed_owner(frame) == Owner::user; }
  void learn_call(StackId callee, std::uint64_t program_counter);
  void note_change_to(StackId frame) { is_stale_ |= routing_.contains(stacks_.function(frame)); }

  Place derive(StackId stack);
  [[nodiscard]] bool is_called_as_handler(StackId stack) const;
  [[nodiscard]] bool is_route(StackId stack) const;
  [[nodiscard]] bool is_adapter(StackId frame) const;
  [[nodiscard]] bool is_rpc_method(StackId stack) const;
  void link(StackId outer, StackId inner);
  void share(FunctionId handler);

  const StackTable& stacks_;
  std::vector<Place> places_;  // By stack.
  bool is_stale_ = false;

  // What the stacks show, wherever they are.
  boost::unordered_flat_map<std::pair<Line, std::uint64_t>, StackId> first_callees_;
  boost::unordered_flat_set<std::pair<Line, FunctionId>> varying_calls_;
  boost::unordered_flat_set<FunctionId> callers_of_handlers_;
  // For a ServeHTTP method: the one line on which it calls the user's code, or zero if there are several.
  boost::unordered_flat_map<FunctionId, std::uint32_t> only_lines_;
  boost::unordered_flat_set<FunctionId> waiting_functions_;
  boost::unordered_flat_set<Line> waiting_lines_;
  // What the requests show.
  boost::unordered_flat_set<Line> loops_;
  boost::unordered_flat_map<FunctionId, int> times_followed_;

  // What follows from both.
  boost::unordered_flat_set<FunctionId> routing_;
  boost::unordered_flat_map<FunctionId, FunctionId> first_inner_;
  boost::unordered_flat_map<FunctionId, Functions> outers_;
  boost::unordered_flat_set<FunctionId> middleware_;
  boost::unordered_flat_set<FunctionId> shared_;
};

}  // namespace longpole::go
