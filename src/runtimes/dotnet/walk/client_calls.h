// The queries and HTTP requests that a service sends, each distinct one once.
#pragma once

#include <boost/unordered/unordered_flat_map.hpp>
#include <cstdint>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "model/path.h"

namespace longpole::dotnet {

enum class ClientCallId : std::uint32_t { none };

class ClientCalls {
 public:
  // Further calls go without their text.
  static constexpr std::size_t kMaxCalls = 5000;

  explicit ClientCalls(StackTable& stacks) : stacks_(stacks) {}

  // The statement must have lost its literals already.
  ClientCallId query(std::string_view sql);
  ClientCallId request(std::string_view host, std::string_view path, std::string_view content_type);

  // Whether the trace has shown any HTTP or gRPC request being sent.
  [[nodiscard]] bool has_requests() const { return has_requests_; }
  // Says in the link that it waits for this call.
  void describe(ClientCallId call, Link& link) const;

 private:
  using Call = std::pair<WaitOn, TextId>;

  ClientCallId intern(WaitOn type, std::string_view text);

  StackTable& stacks_;
  std::vector<Call> calls_;
  boost::unordered_flat_map<std::pair<WaitOn, std::string>, ClientCallId> ids_;
  bool has_requests_ = false;
};

}  // namespace longpole::dotnet
