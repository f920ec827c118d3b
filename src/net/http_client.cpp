#include "net/http_client.h"

#include <fmt/format.h>
#include <sys/socket.h>

#include <algorithm>
#include <array>
#include <boost/asio/connect.hpp>
#include <boost/asio/generic/stream_protocol.hpp>
#include <boost/asio/ip/tcp.hpp>
#include <boost/asio/local/stream_protocol.hpp>
#include <boost/asio/ssl.hpp>
#include <boost/asio/write.hpp>
#include <boost/beast/core/flat_buffer.hpp>
#include <boost/beast/http/buffer_body.hpp>
#include <boost/beast/http/parser.hpp>
#include <chrono>
#include <limits>
#include <optional>
#include <utility>
#include <vector>

#include "base/error.h"
#include "net/tls_context.h"

namespace longpole {
namespace {

namespace asio = boost::asio;
namespace http = boost::beast::http;
using Tcp = asio::ip::tcp;
using Stream = asio::generic::stream_protocol;
using ErrorCode = boost::system::error_code;

constexpr Nanos kConnectTimeout = 10 * kSecond;
constexpr std::chrono::milliseconds kPollInterval{20};
constexpr std::size_t kReadSize = std::size_t{64} * 1024;

// A server may send any number of "103 Early Hints" and the like before its answer.
bool is_interim(unsigned status) {
  return status / 100 == 1 && status != 101;
}

std::string request_text(const Url& url, const HttpSettings& settings) {
  std::string text =
      fmt::format("GET {}{}{} HTTP/1.1\r\n", url.path, url.query.empty() ? "" : "?", url.query);
  for (const HttpHeader& header : settings.headers_for(url))
    text += header.name + ": " + header.value + "\r\n";
  return text + "\r\n";
}

// Before TLS 1.3, a server that misses a certificate says only that the handshake failed.
bool is_about_our_certificate(const ErrorCode& error) {
  constexpr std::array kAlerts{SSL_R_TLSV13_ALERT_CERTIFICATE_REQUIRED,
                               SSL_R_SSLV3_ALERT_BAD_CERTIFICATE,
                               SSL_R_SSLV3_ALERT_CERTIFICATE_EXPIRED,
                               SSL_R_SSLV3_ALERT_CERTIFICATE_UNKNOWN,
                               SSL_R_SSLV3_ALERT_CERTIFICATE_REVOKED,
                               SSL_R_SSLV3_ALERT_UNSUPPORTED_CERTIFICATE,
                               SSL_R_TLSV1_ALERT_UNKNOWN_CA,
                               SSL_R_SSLV3_ALERT_HANDSHAKE_FAILURE};
  return error.category() == asio::error::get_ssl_category() &&
         std::ranges::count(kAlerts, ERR_GET_REASON(static_cast<unsigned>(error.value()))) > 0;
}

}  // namespace

class HttpGet::Connection {
 public:
  Connection(Url url, std::function<bool()> gives_up)
      : url_(std::move(url)), gives_up_(std::move(gives_up)) {}

  void open(const HttpSettings& settings, Nanos header_timeout) {
    if (url_.uses_tls) tls_context_ = make_tls_context(settings);
    deadline_ = monotonic_now() + kConnectTimeout;
    settings.unix_socket.empty() ? connect_by_tcp() : connect_to_socket(settings.unix_socket);
    if (tls_context_) shake_hands(*tls_context_);

    deadline_ = monotonic_now() + header_timeout;
    const std::string request = request_text(url_, settings);
    ErrorCode error =
        transfer([&](auto& stream, auto done) { asio::async_write(stream, asio::buffer(request), done); });
    // Under TLS 1.3 a server refuses our certificate after the handshake, so its alert may wait behind a
    // reset.
    if (!error || tls_) error = read_header();
    if (is_about_our_certificate(error)) refuse_our_certificate(error);
    if (error == asio::error::timed_out) {
      throw Error(
          fmt::format("{} sent no answer in {}", url_.to_string(), format_duration(header_timeout)),
          "The service may be frozen, or another client may have stalled while tracing it. Check both.");
    }
    if (error) {
      throw Error(fmt::format("{} gave no HTTP response: {}", url_.to_string(), error.message()),
                  "Check that this is the service's debug port, and whether it needs https:// or http://.");
    }
    deadline_ = kForever;
  }

  [[nodiscard]] const http::response<http::buffer_body>& response() const { return parser_->get(); }

  std::size_t read(std::span<std::uint8_t> into) {
    auto& body = parser_->get().body();
    body.data = into.data();
    body.size = into.size();
    while (body.size == into.size() && !parser_->is_done()) {
      // The error is remembered, because reading a socket past its end would wait for ever.
      if (const ErrorCode error = broken_ ? broken_ : (broken_ = advance())) {
        if (body.size < into.size()) break;
        const bool was_closed = error == http::error::partial_message;
        throw Error(
            fmt::format("the connection to {} {}", url_.authority(),
                        was_closed ? "closed before the response ended" : "broke: " + error.message()),
            "Check that the service is still running, and any proxy's limits.");
      }
    }
    return into.size() - body.size;
  }

  void stop_sending() { ::shutdown(socket_.native_handle(), SHUT_WR); }

 private:
  using Parser = http::response_parser<http::buffer_body>;

  void connect_to_socket(const std::string& path) {
    ErrorCode error = asio::error::name_too_long;
    if (path.size() < sizeof(sockaddr_un::sun_path)) {
      error = await(
          [&](auto done) { socket_.async_connect(asio::local::stream_protocol::endpoint(path), done); });
    }
    if (error) {
      throw Error(
          fmt::format("cannot connect to the socket {}: {}", path, error.message()),
          "Check that the service is running and listens there, and that you may write to the socket.");
    }
  }

  void connect_by_tcp() {
    Tcp::resolver resolver(io_);
    std::vector<Stream::endpoint> addresses;
    ErrorCode error = await([&](auto done) {
      resolver.async_resolve(url_.host, url_.port,
                             [&addresses, done](ErrorCode code, const auto& found) mutable {
                               for (const auto& each : found) addresses.emplace_back(each.endpoint());
                               done(code);
                             });
    });
    if (error) {
      throw Error(fmt::format("cannot look up {}: {}", url_.host, error.message()), "Check the host's name.");
    }
    error = await([&](auto done) { asio::async_connect(socket_, addresses, done); });
    if (error) {
      throw Error(
          fmt::format("cannot connect to {}: {}", url_.authority(), error.message()),
          "Check that the service is running and serves net/http/pprof on this port. If it listens on "
          "localhost only, run longpole on its host or forward the port.");
    }
  }

  void shake_hands(asio::ssl::context& context) {
    auto& tls = tls_.emplace(socket_, context);
    tls.set_verify_mode(asio::ssl::verify_peer);
    SSL* session = tls.native_handle();
    if (X509_VERIFY_PARAM_set1_ip_asc(SSL_get0_param(session), url_.host.c_str()) != 1) {
      SSL_set1_host(session, url_.host.c_str());
      SSL_set_tlsext_host_name(session, url_.host.c_str());
    }
    const ErrorCode error =
        await([&](auto done) { tls.async_handshake(asio::ssl::stream_base::client, done); });
    if (!error) return;
    if (const long verdict = SSL_get_verify_result(session); verdict != X509_V_OK) {
      throw Error(fmt::format("the certificate of {} is not trusted: {}", url_.authority(),
                              X509_verify_cert_error_string(verdict)),
                  "Give its signer's certificate with --ca-file, and use a host name that it lists.");
    }
    if (is_about_our_certificate(error)) refuse_our_certificate(error);
    throw Error(fmt::format("TLS with {} failed: {}", url_.authority(), error.message()),
                "If this port serves plain HTTP, use http://, and leave out --ca-file, --cert and --key.");
  }

  [[noreturn]] void refuse_our_certificate(const ErrorCode& error) const {
    throw Error(
        fmt::format("{} refused the TLS connection: {}", url_.authority(), error.message()),
        "It may want a client certificate. Give one that it trusts, with --cert FILE and --key FILE.");
  }

  ErrorCode read_header() {
    ErrorCode error;
    do {
      parser_ = std::make_unique<Parser>();
      parser_->eager(true);
      parser_->body_limit(std::numeric_limits<std::uint64_t>::max());
      parser_->header_limit(kReadSize);
      while (!error && !parser_->is_header_done()) error = advance();
    } while (!error && is_interim(response().result_int()));
    return error;
  }

  // Parses what has come in, or else waits for more.
  ErrorCode advance() {
    ErrorCode error;
    if (buffer_.size() > 0) {
      const std::size_t parsed = parser_->put(buffer_.data(), error);
      buffer_.consume(parsed);
      if (error == http::error::need_buffer || (error == http::error::need_more && parsed > 0)) return {};
      if (error != http::error::need_more) return error;
    }
    if (buffer_.size() > kReadSize) return http::error::buffer_overflow;
    error = transfer([&](auto& stream, auto done) {
      stream.async_read_some(buffer_.prepare(kReadSize),
                             [this, done](ErrorCode code, std::size_t size) mutable {
                               buffer_.commit(size);
                               done(code);
                             });
    });
    const bool is_closed = error == asio::error::eof || error == asio::ssl::error::stream_truncated;
    if (is_closed && parser_->got_some()) parser_->put_eof(error);
    return error;
  }

  template <class Start>
  ErrorCode transfer(Start start) {
    return await([&](auto done) { tls_ ? start(*tls_, done) : start(socket_, done); });
  }

  // Runs one asynchronous operation to its end. One that is cancelled or times out is never resumed, so its
  // handler cannot touch locals that are gone.
  template <class Start>
  ErrorCode await(Start start) {
    std::optional<ErrorCode> result;
    start([&result](ErrorCode code, auto&&... /*more*/) { result = code; });
    io_.restart();
    while (!result) {
      if (gives_up_()) throw HttpCancelled();
      if (monotonic_now() > deadline_) return asio::error::timed_out;
      io_.run_one_for(kPollInterval);
    }
    return *result;
  }

  Url url_;
  std::function<bool()> gives_up_;
  Nanos deadline_ = kForever;
  ErrorCode broken_;
  asio::io_context io_;
  Stream::socket socket_{io_};
  std::optional<asio::ssl::context> tls_context_;
  std::optional<asio::ssl::stream<Stream::socket&>> tls_;
  boost::beast::flat_buffer buffer_;
  std::unique_ptr<Parser> parser_;
};

HttpGet::HttpGet(const Url& url, const HttpSettings& settings, Nanos header_timeout,
                 std::function<bool()> gives_up)
    : connection_(std::make_unique<Connection>(url, std::move(gives_up))) {
  connection_->open(settings, header_timeout);
}

HttpGet::~HttpGet() = default;

unsigned HttpGet::status() const {
  return connection_->response().result_int();
}

std::string HttpGet::reason() const {
  return connection_->response().reason();
}

std::string HttpGet::header(std::string_view name) const {
  return connection_->response()[name];
}

std::size_t HttpGet::read(std::span<std::uint8_t> into) {
  return connection_->read(into);
}

void HttpGet::stop_sending() {
  connection_->stop_sending();
}

}  // namespace longpole
