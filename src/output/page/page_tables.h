// The tables that the parts of a page share, so that each stack and chain is written once and then
// referred to by number.
#pragma once

#include <boost/unordered/unordered_flat_map.hpp>
#include <cstddef>
#include <cstdint>
#include <map>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "model/memory.h"
#include "model/path.h"
#include "output/json/json.h"

namespace longpole {

class PageTables {
 public:
  PageTables();

  // Each returns a number in the page's table. Zero stands for none.
  std::uint32_t function(const StackTable& stacks, FunctionId id);
  std::uint32_t stack(const StackTable& stacks, StackId id);
  // Stores the chain with its sentences. `blamed` is the frame to name, or none.
  std::uint32_t chain(const StackTable& stacks, Chain links, StackId blamed, const RuntimeTraits& runtime,
                      std::span<const StackId> callers = {});

  // Roughly how many bytes write() will produce.
  [[nodiscard]] std::size_t bytes() const { return bytes_; }
  // Writes the fields `files`, `functions`, `frames` and `chains`.
  void write(Json& json) const;

 private:
  struct Function {
    std::string name;
    Owner owner = Owner::runtime;
  };
  struct Line {
    std::uint32_t caller = 0;
    std::uint32_t function = 0;
    std::uint32_t file = 0;
    std::uint32_t line = 0;
  };
  struct WordedLink {
    std::string words;
    std::uint32_t stack = 0;
  };
  struct WordedChain {
    Kind kind = Kind::other;
    std::string state;
    std::string headline;
    std::string location;
    std::uint32_t blamed = 0;
    std::size_t site = 0;
    std::vector<WordedLink> links;
  };

  std::uint32_t file(std::string_view name);

  std::vector<std::string> files_;
  std::map<std::string, std::uint32_t, std::less<>> file_numbers_;
  std::vector<Function> functions_;
  std::map<std::string, std::uint32_t, std::less<>> function_numbers_;
  std::vector<Line> frames_;
  boost::unordered_flat_map<std::pair<const StackTable*, StackId>, std::uint32_t> frame_numbers_;
  std::vector<WordedChain> chains_;
  std::map<std::vector<std::size_t>, std::uint32_t> chain_numbers_;
  std::size_t bytes_ = 0;
};

}  // namespace longpole
