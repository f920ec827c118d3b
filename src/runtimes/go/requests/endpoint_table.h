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

class EndpointTable {
 public:
  static constexpr std::size_t kMaxPerOrigin = 1000;

  EndpointTable(RequestSink& sink, Warnings& warnings) : sink_(sink), warnings_(warnings) {}

  EndpointId intern(RequestOrigin origin, std::string_view name);
  void add_fallback(EndpointId endpoint, EndpointId fallback);

  void count_complete(EndpointId endpoint) { ++entries_[index_of(endpoint)].complete; }
  void count_partial(EndpointId endpoint) { ++entries_[index_of(endpoint)].partial; }
  void count_stream(EndpointId endpoint) { ++entries_[index_of(endpoint)].streams; }
  void count_lost_handler() { ++lost_handlers_; }
  void count_nameless_partial(RequestOrigin origin) { ++nameless_partial_.at(index_of(origin)); }
  void note_parent(EndpointId subtask, std::uint64_t parent);

  // Lists tasks if they stand for the requests, else HTTP requests.
  RequestCatalog catalog();

 private:
  struct Entry {
    Endpoint endpoint;
    std::uint64_t complete = 0;
    std::uint64_t partial = 0;
    std::uint64_t streams = 0;
    std::uint64_t last_parent = 0;
    std::uint64_t parent_changes = 0;
    bool is_overflow = false;
  };

  void warn_of_streams(const RequestCatalog& catalog, bool has_requests);

  RequestSink& sink_;
  Warnings& warnings_;
  std::deque<Entry> entries_;  // A deque, so that the keys of ids_ stay valid.
  std::array<boost::unordered_flat_map<std::string_view, EndpointId>, kRequestOrigins> ids_;
  std::array<std::uint64_t, kRequestOrigins> nameless_partial_{};
  std::uint64_t lost_handlers_ = 0;
};

}  // namespace longpole::go
