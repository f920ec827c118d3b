// Gives each kind of request an id, counts them, and at the end picks those to list.
#pragma once

#include <array>
#include <boost/unordered/unordered_flat_map.hpp>
#include <cstdint>
#include <deque>
#include <string_view>

#include "base/warnings.h"
#include "model/request.h"

namespace longpole::go {

// A subtask is a step of a request, unless its parent is something like "the server".
inline constexpr std::uint64_t kChildrenOfAServer = 20;

// Where an endpoint's name comes from.
enum class NameSource : std::uint8_t { task, subtask, handler };

class EndpointTable {
 public:
  static constexpr std::size_t kMaxPerSource = 1000;

  EndpointTable(RequestSink& sink, Warnings& warnings) : sink_(sink), warnings_(warnings) {}

  EndpointId intern(NameSource source, std::string_view name);
  [[nodiscard]] std::string_view name(EndpointId endpoint) const {
    return entries_[index_of(endpoint)].endpoint.name;
  }
  void add_fallback(EndpointId endpoint, EndpointId fallback);

  // A request that a server took in, whole or not. It counts as soon as it ends, though it may be named
  // later.
  void count_served(Nanos end, bool has_name);
  void list(EndpointId endpoint) { entries_[index_of(endpoint)].endpoint.listed = true; }
  void note_sign(bool is_task) { (is_task ? signs_.tasks : signs_.http) = true; }
  void count_partial_served() { ++partial_served_; }
  void count_stream(EndpointId endpoint) { ++entries_[index_of(endpoint)].streams; }
  void count_lost_handler() { ++lost_handlers_; }
  void count_complete(EndpointId endpoint) { ++entries_[index_of(endpoint)].complete; }

  // These are for the tasks that mark no server's request.
  void count_task(EndpointId endpoint);
  void count_partial_task(EndpointId endpoint);
  void count_nameless_task() { ++nameless_tasks_; }
  void note_parent(EndpointId subtask, std::uint64_t parent);
  // Whether such tasks are the service's requests, by what has been seen so far.
  [[nodiscard]] bool lists_tasks(EndpointId endpoint) const;

  RequestCatalog catalog();

 private:
  struct Entry {
    Endpoint endpoint;
    NameSource source = NameSource::task;
    std::uint64_t complete = 0;
    std::uint64_t tasks = 0;
    std::uint64_t partial_tasks = 0;
    std::uint64_t streams = 0;
    std::uint64_t last_parent = 0;
    std::uint64_t parent_changes = 0;
    bool is_overflow = false;
  };

  [[nodiscard]] bool serves_little_else() const;
  [[nodiscard]] bool is_top_level(const Entry& entry) const;
  void warn_of_streams();

  RequestSink& sink_;
  Warnings& warnings_;
  std::deque<Entry> entries_;  // A deque, so that the keys of ids_ stay valid.
  std::array<boost::unordered_flat_map<std::string_view, EndpointId>, 3> ids_;  // By source.
  RequestSigns signs_;
  Nanos latest_end_ = 0;
  std::uint64_t served_ = 0;
  std::uint64_t named_served_ = 0;
  std::uint64_t partial_served_ = 0;
  std::uint64_t tasks_ = 0;
  std::uint64_t top_tasks_ = 0;
  std::uint64_t nameless_tasks_ = 0;
  std::uint64_t lost_handlers_ = 0;
};

}  // namespace longpole::go
