// A running copy of what a .NET rundown would say, so that a snapshot has its names even if the process is
// killed. It also notices code that it does not know: precompiled methods raise no event when they first run.
#pragma once

#include <boost/unordered/unordered_flat_set.hpp>
#include <cstdint>
#include <map>
#include <vector>

#include "runtimes/dotnet/wire/request_events.h"
#include "runtimes/dotnet/wire/runtime_events.h"
#include "runtimes/dotnet/wire/writer.h"

namespace longpole::dotnet {

class RundownCache {
 public:
  explicit RundownCache(std::uint64_t max_bytes) : max_bytes_(max_bytes) {}

  // True if the event is part of a rundown, in which case the caller need not keep it.
  bool follow(const nettrace::Event& event);

  [[nodiscard]] bool has_unknown_code() const { return !unknown_.empty() || has_unknown_async_name_; }
  // Each unknown address causes only one rundown: if that does not name it, it is not managed code.
  void begin_rundown();
  void end_rundown();

  void write_rundown(nettrace::Writer& writer, nettrace::Ticks ticks) const;
  [[nodiscard]] std::uint64_t bytes() const { return bytes_; }

 private:
  using Address = nettrace::Address;
  using Payload = std::vector<std::uint8_t>;

  struct Method {
    std::uint32_t size = 0;
    Payload payload;
    Payload lines;
  };
  struct Other {
    const nettrace::EventType* type = nullptr;
    Payload payload;
  };

  void add_method(const nettrace::Event& event);
  void add_lines(const nettrace::Event& event);
  void check_async_name(Bytes payload);
  void remove_method(Address start);
  void check(const nettrace::Event& event);
  [[nodiscard]] bool knows(Address address) const;

  std::uint64_t max_bytes_;
  std::uint64_t bytes_ = 0;
  EventKinds kinds_;
  PerType<bool> is_rundown_;
  const nettrace::EventType* method_type_ = nullptr;
  const nettrace::EventType* lines_type_ = nullptr;
  RequestEvents request_events_;
  std::map<Address, Method> methods_;
  std::vector<Other> others_;  // Modules and the like, from the last whole rundown.
  std::vector<Other> next_others_;

  boost::unordered_flat_set<std::uint64_t> checked_stacks_;
  boost::unordered_flat_set<Address> unknown_;
  boost::unordered_flat_set<Address> asked_about_;
  // Hashes of the names of async methods, as the runtime announces them: those that are known or were asked
  // about.
  boost::unordered_flat_set<std::size_t> async_names_;
  bool has_unknown_async_name_ = false;
};

}  // namespace longpole::dotnet
