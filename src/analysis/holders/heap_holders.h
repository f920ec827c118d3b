// What keeps a heap's objects alive.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "base/time.h"

namespace longpole {

struct TypeTotal {
  std::string name;
  std::uint64_t objects = 0;
  std::uint64_t bytes = 0;
};

// No object is in two rows.
struct HolderRow {
  std::string name;
  std::uint64_t bytes = 0;  // What would be freed if it let go.
  std::uint64_t objects = 0;
  double share = 0;
  std::vector<TypeTotal> types;   // The largest.
  std::vector<std::string> path;  // From a root. The middle of a long one is left out.
  std::size_t holder_in_path = 0;
  // The user's type whose objects keep most of the bytes, and those bytes.
  std::optional<TypeTotal> item;
  bool is_shared = false;  // Most of the bytes have other holders too, so they would stay.
  bool is_event = false;
  bool is_queue = false;
  bool is_finalizer_queue = false;
  std::int64_t grown_bytes = 0;
};

struct HeapHolders {
  std::uint64_t objects = 0;
  std::uint64_t bytes = 0;
  std::uint64_t roots = 0;  // Nodes that are not objects.
  std::vector<TypeTotal> types;
  std::vector<HolderRow> rows;  // Largest first, or those that grew most.
  std::string why_partial;
  Nanos pause = 0;
  std::optional<std::uint64_t> earlier_bytes;  // Set if two graphs were compared.
};

}  // namespace longpole
