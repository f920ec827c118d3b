// Writes a small .gcdump, as dotnet-gcdump would.
#pragma once

#include <cstdint>
#include <map>
#include <string>
#include <vector>

#include "base/byte_writer.h"

namespace longpole {

class GcdumpWriter {
 public:
  using Node = std::int32_t;

  static constexpr Node kStatics = 1;
  static constexpr Node kLocals = 2;
  static constexpr Node kFinalizers = 3;

  GcdumpWriter() {
    add("[.NET Roots]", 0, {kStatics, kLocals, kFinalizers});
    for (const char* group : {"[static vars]", "[local vars]", "[finalizer Handles]"}) add(group, 0);
  }

  // A type whose name starts with "Shop." is in the user's assembly.
  Node add(const std::string& type, std::int32_t size, std::vector<Node> targets = {}) {
    nodes_.push_back({types_.try_emplace(type, types_.size()).first->second, size, std::move(targets)});
    return static_cast<Node>(nodes_.size() - 1);
  }
  void refer(Node from, Node to) { nodes_.at(static_cast<std::size_t>(from)).targets.push_back(to); }
  void add_static(const std::string& field, Node object) {
    refer(kStatics, add("[static var T." + field + "]", 0, {object}));
  }

  [[nodiscard]] std::string bytes(float thinning = 1) const {
    ByteWriter out;
    const auto text = [&](const std::string& value) {
      out.fixed<std::uint32_t>(static_cast<std::uint32_t>(value.size())).append(as_bytes(value));
    };
    text("!FastSerialization.1");
    for (const char* type : {"GCHeapDump", "Graphs.MemoryGraph"}) {
      out.append(as_bytes("\4\4\1")).fixed<std::uint64_t>(0);
      text(type);
      out.fixed<std::uint8_t>(6);
    }
    ByteWriter offsets;
    ByteWriter blob;
    std::uint64_t total = 0;
    for (Node index = 0; const Stored& node : nodes_) {
      offsets.fixed<std::uint32_t>(static_cast<std::uint32_t>(blob.bytes().size()));
      for (const std::int64_t value : {2L * node.type + 1, std::int64_t{node.size}, std::ssize(node.targets)})
        compress(blob, value);
      for (const Node target : node.targets) compress(blob, target - index);
      total += static_cast<std::uint64_t>(node.size);
      ++index;
    }
    std::vector<std::string> names(types_.size());
    for (const auto& [name, index] : types_) names.at(static_cast<std::size_t>(index)) = name;
    out.fixed<std::uint64_t>(total).fixed<std::uint32_t>(0).fixed<std::uint32_t>(
        static_cast<std::uint32_t>(names.size()));
    for (const std::string& name : names) {
      text(name);
      out.fixed<std::int32_t>(-1);
      text(name.starts_with("Shop.") ? "/app/Shop.dll" : "/dotnet/System.Private.CoreLib.dll");
    }
    out.fixed<std::uint32_t>(static_cast<std::uint32_t>(nodes_.size())).append(offsets.bytes());
    out.fixed<std::uint32_t>(static_cast<std::uint32_t>(blob.bytes().size())).append(blob.bytes());
    out.fixed<std::uint32_t>(0).append(as_bytes("\10\1\6\1")).fixed<float>(thinning);
    return std::string(as_text(out.bytes()));
  }

 private:
  struct Stored {
    std::int32_t type = 0;
    std::int32_t size = 0;
    std::vector<Node> targets;
  };

  static void compress(ByteWriter& out, std::int64_t value) {
    int shift = 0;
    while (value >> (shift + 6) != 0 && value >> (shift + 6) != -1) shift += 7;
    for (; shift >= 0; shift -= 7)
      out.fixed<std::uint8_t>(static_cast<std::uint8_t>((value >> shift & 0x7f) | (shift > 0 ? 0x80 : 0)));
  }

  std::map<std::string, std::int32_t> types_;
  std::vector<Stored> nodes_;
};

}  // namespace longpole
