// One HTTP GET, streamed. Redirects are not followed, so a header with a secret goes only where it was sent.
#pragma once

#include <cstddef>
#include <cstdint>
#include <exception>
#include <functional>
#include <memory>
#include <span>
#include <string>
#include <string_view>

#include "base/time.h"
#include "net/http_settings.h"
#include "net/url.h"

namespace longpole {

// Thrown when the caller's `gives_up` returns true.
class HttpCancelled : public std::exception {};

// Its calls throw Error or HttpCancelled. Destroying it closes the connection.
class HttpGet {
 public:
  // Returns once the response's header is in. `gives_up` is asked many times a second during every wait.
  HttpGet(const Url& url, const HttpSettings& settings, Nanos header_timeout, std::function<bool()> gives_up);
  HttpGet(const HttpGet&) = delete;
  HttpGet& operator=(const HttpGet&) = delete;
  ~HttpGet();

  [[nodiscard]] unsigned status() const;
  [[nodiscard]] std::string reason() const;
  // Empty if the response has no such header.
  [[nodiscard]] std::string header(std::string_view name) const;

  // Waits for at least one byte of the body. Zero at its proper end.
  std::size_t read(std::span<std::uint8_t> into);
  // Closes our half of the connection, which a Go handler takes as the sign to finish.
  void stop_sending();

 private:
  class Connection;
  std::unique_ptr<Connection> connection_;
};

}  // namespace longpole
