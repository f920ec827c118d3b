// Finds the source lines of the user's methods while their PDBs are at hand, so that a recording can keep
// them.
//
// The runtime gives each compiled body a map from its machine code to the method's IL, and the PDB leads from
// there to a line. A rundown lists modules last, so methods wait until it ends.
#pragma once

#include <boost/unordered/unordered_flat_map.hpp>
#include <functional>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "runtimes/dotnet/symbols/portable_pdb.h"
#include "runtimes/dotnet/wire/marks.h"
#include "runtimes/dotnet/wire/runtime_events.h"

namespace longpole::dotnet {

class SourceLines {
 public:
  // Reads a file by the path that the process knows it by. Gives no bytes if it cannot.
  using FileReader = std::function<std::vector<std::uint8_t>(const std::string&)>;

  // Further methods of one rundown go without lines.
  static constexpr std::size_t kMaxWaiting = 200'000;

  SourceLines(FileReader read_file, std::function<void(const MethodLines&)> on_lines)
      : read_file_(std::move(read_file)), on_lines_(std::move(on_lines)) {}

  static bool wants(EventKind kind);
  // Each thread's events must come in order.
  void follow(EventKind kind, const nettrace::Event& event);

 private:
  struct Offset {
    std::uint32_t native = 0;
    std::int32_t il = 0;  // Negative in a prologue, an epilogue and the like.
  };

  struct Body {
    std::uint64_t method = 0;
    std::uint64_t module = 0;
    Address start = 0;
    std::uint32_t size = 0;
    std::uint32_t token = 0;
    std::vector<Offset> offsets;
  };

  struct Module {
    std::string path;
    nettrace::Guid pdb_id{};
    bool was_looked_up = false;
    std::optional<PortablePdb> pdb;
  };

  void on_method(const nettrace::Event& event, bool is_in_rundown);
  void on_offsets(const nettrace::Event& event);
  void on_module(Bytes payload);
  const PortablePdb* pdb_of(std::uint64_t module);
  void resolve(Body body);

  FileReader read_file_;
  std::function<void(const MethodLines&)> on_lines_;
  // A method and its map are neighbours on their thread. The map comes first in a rundown, and second
  // otherwise.
  boost::unordered_flat_map<ThreadId, Body> halves_;
  std::vector<Body> waiting_;
  std::map<std::uint64_t, Module> modules_;
};

}  // namespace longpole::dotnet
