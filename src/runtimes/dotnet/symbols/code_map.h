// Which method lies at each address now. Dynamic methods are freed and their addresses used again, so the
// map is right only for the time of the last event applied to it.
#pragma once

#include <boost/unordered/unordered_flat_map.hpp>
#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "model/stacks.h"
#include "runtimes/dotnet/wire/marks.h"
#include "runtimes/dotnet/wire/runtime_events.h"

namespace longpole::dotnet {

// A method as the load, unload and rundown events give it. The names point into the payload.
struct MethodRecord {
  std::uint64_t id = 0;  // The same for all of its compiled bodies.
  std::uint64_t module = 0;
  Address start = 0;
  std::uint32_t size = 0;
  std::uint32_t token = 0;
  bool is_dynamic = false;
  Bytes type_and_name;  // Two UTF-16 strings.
};

std::optional<MethodRecord> parse_method(const nettrace::Event& event);

struct Method {
  Address start = 0;
  std::uint32_t size = 0;
  bool is_dynamic = false;
  Nanos loaded_at = -kForever;  // -kForever if the load was not seen.
  std::string type;
  std::string name;
  FunctionId function{};  // Filled in when a stack first shows it.
};

class CodeMap {
 public:
  // Methods past either limit stay unnamed.
  static constexpr std::size_t kMaxMethods = 1'000'000;
  static constexpr std::size_t kMaxNameBytes = 256 << 20;

  // Replaces whatever it overlaps.
  void load(const MethodRecord& record, Nanos time);
  // For a method whose load may have gone unseen. Changes nothing if the address is known.
  void add_if_unknown(const MethodRecord& record);
  void unload(const MethodRecord& record);

  [[nodiscard]] bool knows(const MethodRecord& record) const;
  // Null if the method that is there now came later than `time`.
  Method* find(Address address, Nanos time);

  // The bodies of the async methods that go by this state_machine_name().
  std::vector<Method*> async_methods(const std::string& name);

  // They can come before or after their method.
  void add_lines(MethodLines lines);
  // Null if they are not known.
  [[nodiscard]] const MethodLines* lines_of(const Method& method) const;

  // Rises whenever an address loses its method.
  [[nodiscard]] std::uint64_t removals() const { return removals_; }
  [[nodiscard]] std::size_t size() const { return methods_.size(); }

 private:
  using Methods = std::map<Address, Method>;

  [[nodiscard]] Methods::const_iterator first_overlapping(const MethodRecord& record) const;
  void insert(const MethodRecord& record, Nanos time);

  Methods methods_;  // By start. None overlap.
  boost::unordered_flat_map<std::string, std::vector<Address>> async_starts_;
  boost::unordered_flat_map<Address, MethodLines> lines_;
  std::size_t name_bytes_ = 0;
  std::uint64_t removals_ = 0;
};

}  // namespace longpole::dotnet
