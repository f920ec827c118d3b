#include "runtimes/dotnet/walk/client_calls.h"

#include <tuple>

#include "base/text.h"
#include "runtimes/dotnet/requests/route_template.h"

namespace longpole::dotnet {

ClientCallId ClientCalls::query(std::string_view sql) {
  return intern(WaitOn::db_query, sql);
}

ClientCallId ClientCalls::request(std::string_view host, std::string_view path,
                                  std::string_view content_type) {
  has_requests_ = true;
  if (content_type.starts_with("application/grpc")) return intern(WaitOn::rpc, path);
  // Ids can be private, and would make each request a call of its own.
  std::string text(host);
  for (const RouteSegment& segment : split_path(path))
    text += "/" + (looks_like_id(segment.text) ? "{id}" : segment.text);
  return intern(WaitOn::http_response, text == host ? text + "/" : text);
}

ClientCallId ClientCalls::intern(WaitOn type, std::string_view text) {
  constexpr std::size_t kWidestText = 2000;
  std::pair key(type, text.size() > kWidestText ? shorten(text, kWidestText) : std::string(text));
  if (const auto known = ids_.find(key); known != ids_.end()) return known->second;
  if (text.empty() || calls_.size() == kMaxCalls) return ClientCallId::none;
  calls_.emplace_back(type, stacks_.intern_text(key.second));
  return ids_[std::move(key)] = id_at<ClientCallId>(calls_.size());
}

void ClientCalls::describe(ClientCallId call, Link& link) const {
  // Time in which its connection is still being opened is not the call's own.
  if (call != ClientCallId::none && link.wait_on < WaitOn::connect)
    std::tie(link.wait_on, link.detail) = calls_[index_of(call) - 1];
}

}  // namespace longpole::dotnet
