// A small HTTP server on one thread of its own. It answers one request per connection, within fixed limits.
#pragma once

#include <sys/types.h>

#include <cstddef>
#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "base/file_descriptor.h"
#include "base/time.h"
#include "net/http_settings.h"
#include "net/url.h"

namespace longpole {

struct HttpRequest {
  std::string method;  // HEAD comes as GET.
  std::string target;  // As sent: the path and any query.
  // These headers are empty if they were not sent.
  std::string authorization;
  std::string host;
  std::string origin;
  // Looks up the local user who sent it, which takes a moment. Only the handler may call it.
  std::function<std::optional<uid_t>()> find_sender = [] { return std::nullopt; };
};

struct HttpResponse {
  unsigned status = 200;
  std::string content_type;
  std::string body;
  std::vector<HttpHeader> headers;
  FileDescriptor file;  // If open, this file is sent as the body.
  // For a response that is not ready. If set, the other fields are ignored, and this is polled until
  // it returns the response.
  std::function<std::optional<HttpResponse>()> later;
};

struct HttpLimits {
  // At this limit, the oldest connection that is not being answered is closed; failing
  // that, the oldest of all.
  std::size_t connections = 64;
  std::size_t header_bytes = 8192;
  std::size_t body_bytes = 1024;
  Nanos request_time = 5 * kSecond;
  Nanos stall_time = 10 * kSecond;  // How long a client may go without reading any of its response.
  Nanos total_time = 600 * kSecond;
};

class HttpServer {
 public:
  // It runs on the server's thread, so it must not wait.
  using Handler = std::function<HttpResponse(const HttpRequest&)>;

  // Binds the address, but answers nobody until start(). Throws Error.
  explicit HttpServer(const ListenAddress& address, HttpLimits limits = {});
  HttpServer(const HttpServer&) = delete;
  HttpServer& operator=(const HttpServer&) = delete;
  ~HttpServer();

  void start(Handler handler);

  // For port 0, this has the port that the system chose.
  [[nodiscard]] std::string address() const;
  [[nodiscard]] bool is_loopback() const;

 private:
  class Listener;
  std::unique_ptr<Listener> listener_;
};

}  // namespace longpole
