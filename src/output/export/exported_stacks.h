// A profile's stacks as a format without line numbers has them, so that those which look alike are one. They
// share their outer frames, since spelt out they can be a hundred times the size of the profile.
#pragma once

#include <boost/unordered/unordered_flat_map.hpp>
#include <cstdint>
#include <map>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "model/profile.h"

namespace longpole {

struct ExportedFrame {
  std::string function;
  std::string_view file;

  auto operator<=>(const ExportedFrame&) const = default;
};

class ExportedStacks {
 public:
  using Node = std::uint32_t;
  // Gives a frame as the format shows it.
  using Spelling = ExportedFrame (*)(ExportedFrame);

  ExportedStacks(const StackTable& stacks, Spelling spell) : stacks_(stacks), spell_(spell) {}

  // A row's kind of time becomes its outermost frame.
  void add(const Profile::Row& row);

  // In the order that they were first seen.
  [[nodiscard]] const std::vector<const ExportedFrame*>& frames() const { return frames_; }
  // The stacks whose value is over zero, sorted frame by frame from the outermost. Each frame has two ranks:
  // the first is for where it ends a stack, and the second for where others follow it.
  [[nodiscard]] std::vector<Node> in_order(std::span<const std::uint32_t> ranks) const;
  // Indexes into frames(), outermost first.
  [[nodiscard]] std::vector<std::uint32_t> places_of(Node stack) const;
  [[nodiscard]] std::int64_t value_of(Node stack) const { return calls_[stack].value; }

 private:
  static constexpr Node kRoot = 0;

  struct Call {
    Node caller = kRoot;
    std::uint32_t place = 0;
    std::int64_t value = 0;
  };

  std::uint32_t place_of(ExportedFrame frame);
  std::uint32_t place_of(StackId frame);
  Node call_from(Node caller, std::uint32_t place);

  const StackTable& stacks_;
  Spelling spell_;
  std::map<ExportedFrame, std::uint32_t> places_;
  boost::unordered_flat_map<std::uint64_t, std::uint32_t> places_by_id_;
  std::vector<const ExportedFrame*> frames_;
  std::vector<Call> calls_{1};
  boost::unordered_flat_map<std::uint64_t, Node> nodes_;
};

}  // namespace longpole
