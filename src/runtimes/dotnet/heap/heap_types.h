// Gives a heap graph's types the same names, whether they come from the runtime or from a .gcdump.
#pragma once

#include <boost/unordered/unordered_flat_map.hpp>
#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "model/footprint/heap_graph.h"

namespace longpole::dotnet {

class HeapTypes {
 public:
  // Takes a name in either spelling, or that of a root, such as "[static var T.field]". `module` is the path
  // of its assembly, or empty. Types that get the same name get the same index.
  std::uint32_t intern(std::string_view name, std::string_view module = {});

  // The most that a type takes, here and in the ranking of holders.
  static std::uint64_t bytes_for(std::string_view name) { return 400 + 3 * name.size(); }

  std::vector<HeapGraph::Type> take() { return std::move(types_); }

 private:
  std::vector<HeapGraph::Type> types_;
  boost::unordered_flat_map<std::pair<std::string, HeapGraph::Role>, std::uint32_t> indexes_;
};

}  // namespace longpole::dotnet
