#include "net/http_server.h"

#include <fmt/format.h>
#include <sys/stat.h>

#include <algorithm>
#include <boost/asio/ip/tcp.hpp>
#include <boost/asio/ip/v6_only.hpp>
#include <boost/asio/steady_timer.hpp>
#include <boost/beast/core/flat_buffer.hpp>
#include <boost/beast/http/parser.hpp>
#include <boost/beast/http/status.hpp>
#include <boost/beast/http/string_body.hpp>
#include <chrono>
#include <list>
#include <thread>
#include <tuple>
#include <utility>

#include "base/error.h"
#include "net/socket_owner.h"

namespace longpole {
namespace {

namespace asio = boost::asio;
namespace http = boost::beast::http;
using Tcp = asio::ip::tcp;
using ErrorCode = boost::system::error_code;

constexpr std::size_t kReceiveSize = 4096;
constexpr std::size_t kFileChunk = std::size_t{64} * 1024;
constexpr Nanos kTick = 50 * kMillisecond;
// Closing with bytes unread would reset the connection, and the client could lose the response.
constexpr Nanos kLingerTime = kSecond;

HttpResponse refusal_of(const ErrorCode& error) {
  if (error == http::error::header_limit) return {431, "text/plain", "The request's header is too large.\n"};
  if (error == http::error::body_limit) return {413, "text/plain", "No route takes a body.\n"};
  return {400, "text/plain", "That is not an HTTP request.\n"};
}

}  // namespace

// One connection: its request, its response, and the wait for the client to close.
class HttpExchange : public std::enable_shared_from_this<HttpExchange> {
 public:
  HttpExchange(Tcp::socket socket, const HttpLimits& limits, const HttpServer::Handler& handler)
      : socket_(std::move(socket)), limits_(limits), handler_(handler) {
    parser_.header_limit(static_cast<std::uint32_t>(limits.header_bytes));
    parser_.body_limit(limits.body_bytes);
  }

  [[nodiscard]] bool is_open() const { return socket_.is_open(); }
  [[nodiscard]] bool is_being_served() const { return stage_ == Stage::responding; }

  void receive() {
    socket_.async_read_some(received_.prepare(kReceiveSize),
                            [self = shared_from_this()](ErrorCode error, std::size_t size) {
                              if (error || !self->is_open()) return self->close();
                              if (self->stage_ == Stage::closing) return self->receive();
                              self->received_.commit(size);
                              self->parse();
                            });
  }

  void tick(Nanos now) {
    if (now > std::min(deadline_, opened_at_ + limits_.total_time)) return close();
    if (!later_) return;
    if (std::optional<HttpResponse> response = later_()) respond(std::move(*response));
  }

  void close() {
    ErrorCode ignored;
    std::ignore = socket_.close(ignored);
  }

 private:
  enum class Stage : std::uint8_t { receiving, responding, closing };

  void parse() {
    while (!parser_.is_done()) {
      ErrorCode error;
      if (received_.size() > 0) received_.consume(parser_.put(received_.data(), error));
      if (error && error != http::error::need_more) return respond(refusal_of(error));
      // The parser's own limit does not cover the lines of a chunked body.
      if (received_.size() > limits_.header_bytes) return respond(refusal_of(http::error::header_limit));
      if (!parser_.is_done() && (error || received_.size() == 0)) return receive();
    }
    const auto& request = parser_.get();
    is_head_ = request.method() == http::verb::head;
    try {
      respond(handler_({is_head_ ? "GET" : std::string(request.method_string()), request.target(),
                        request[http::field::authorization], request[http::field::host],
                        request[http::field::origin], [this] { return find_sender(); }}));
    } catch (const std::exception& error) {
      respond({500, "text/plain", fmt::format("{}\n", error.what())});
    }
  }

  [[nodiscard]] std::optional<uid_t> find_sender() const {
    ErrorCode error;
    const Tcp::endpoint client = socket_.remote_endpoint(error);
    return error ? std::nullopt : owner_of_client(client, socket_.local_endpoint(error));
  }

  void respond(HttpResponse response) {
    stage_ = Stage::responding;
    deadline_ = kForever;
    later_ = std::move(response.later);
    if (later_) return;

    file_ = std::move(response.file);
    struct stat status {};
    if (file_.is_open() && ::fstat(file_.get(), &status) == 0) file_left_ = status.st_size;
    unsent_ = fmt::format(
        "HTTP/1.1 {} {}\r\nContent-Type: {}\r\nContent-Length: {}\r\nX-Content-Type-Options: nosniff\r\n"
        "Cache-Control: no-store\r\nConnection: close\r\n",
        response.status, std::string(http::obsolete_reason(http::int_to_status(response.status))),
        response.content_type, response.body.size() + file_left_);
    for (const HttpHeader& header : response.headers) unsent_ += header.name + ": " + header.value + "\r\n";
    unsent_ += is_head_ ? "\r\n" : "\r\n" + response.body;
    if (is_head_) file_left_ = 0;
    send();
  }

  void send() {
    if (sent_ == unsent_.size() && !read_from_file()) return linger();
    deadline_ = monotonic_now() + limits_.stall_time;
    socket_.async_write_some(asio::buffer(unsent_) + sent_,
                             [self = shared_from_this()](ErrorCode error, std::size_t size) {
                               if (error) return self->close();
                               self->sent_ += size;
                               self->send();
                             });
  }

  bool read_from_file() {
    if (file_left_ == 0) return false;
    unsent_.resize(std::min(kFileChunk, file_left_));
    const ssize_t size = ::read(file_.get(), unsent_.data(), unsent_.size());
    if (size <= 0) return false;
    unsent_.resize(size);
    file_left_ -= size;
    sent_ = 0;
    return true;
  }

  void linger() {
    stage_ = Stage::closing;
    deadline_ = monotonic_now() + kLingerTime;
    unsent_ = std::string();
    ErrorCode ignored;
    std::ignore = socket_.shutdown(Tcp::socket::shutdown_send, ignored);
    receive();
  }

  Tcp::socket socket_;
  const HttpLimits& limits_;
  const HttpServer::Handler& handler_;
  Stage stage_ = Stage::receiving;
  Nanos opened_at_ = monotonic_now();
  Nanos deadline_ = opened_at_ + limits_.request_time;

  boost::beast::flat_buffer received_;
  http::request_parser<http::string_body> parser_;
  bool is_head_ = false;

  std::function<std::optional<HttpResponse>()> later_;
  std::string unsent_;
  std::size_t sent_ = 0;
  FileDescriptor file_;
  std::size_t file_left_ = 0;
};

class HttpServer::Listener {
 public:
  Listener(const ListenAddress& address, HttpLimits limits) : limits_(limits) {
    ErrorCode error;
    const auto found = Tcp::resolver(io_).resolve(address.host, address.port, Tcp::resolver::passive, error);
    if (!error) listen(found.begin()->endpoint(), error);
    // "[::]" asks for every address, also on a host that has no IPv6.
    if (error == asio::error::address_family_not_supported && !found.empty() &&
        found.begin()->endpoint().address().is_unspecified())
      listen({Tcp::v4(), found.begin()->endpoint().port()}, error);
    if (!error) return;
    const char* next_step = "Give --listen an address of this machine, and a port above 1023.";
    if (error == asio::error::address_in_use)
      next_step =
          "Another program has that port, perhaps another recorder. Stop it, or give --listen another.";
    throw Error(
        fmt::format("cannot listen on {}: {}", host_and_port(address.host, address.port), error.message()),
        next_step);
  }
  Listener(const Listener&) = delete;
  Listener& operator=(const Listener&) = delete;

  ~Listener() {
    io_.stop();
    if (thread_.joinable()) thread_.join();
  }

  void start(Handler handler) {
    handler_ = std::move(handler);
    tick();
    thread_ = std::thread([this] { io_.run(); });
  }

  [[nodiscard]] const Tcp::endpoint& endpoint() const { return endpoint_; }

 private:
  void listen(const Tcp::endpoint& wanted, ErrorCode& error) {
    if (acceptor_.open(wanted.protocol(), error) ||
        (wanted.address().is_v6() && acceptor_.set_option(asio::ip::v6_only(false), error)) ||
        acceptor_.set_option(Tcp::acceptor::reuse_address(true), error) || acceptor_.bind(wanted, error) ||
        acceptor_.listen(Tcp::acceptor::max_listen_connections, error))
      return;
    endpoint_ = acceptor_.local_endpoint(error);
  }

  // After an error, such as having no descriptors left, the next tick tries again.
  void accept() {
    is_accepting_ = true;
    acceptor_.async_accept([this](ErrorCode error, Tcp::socket socket) {
      is_accepting_ = false;
      if (error) return;
      make_room();
      exchanges_.push_back(std::make_shared<HttpExchange>(std::move(socket), limits_, handler_));
      exchanges_.back()->receive();
      accept();
    });
  }

  void make_room() {
    forget_closed();
    if (exchanges_.size() < limits_.connections) return;
    const auto idle = std::ranges::find_if_not(exchanges_, &HttpExchange::is_being_served);
    (idle == exchanges_.end() ? exchanges_.front() : *idle)->close();
    forget_closed();
  }

  void forget_closed() {
    exchanges_.remove_if([](const auto& exchange) { return !exchange->is_open(); });
  }

  void tick() {
    forget_closed();
    for (const auto& exchange : exchanges_) exchange->tick(monotonic_now());
    if (!is_accepting_) accept();
    timer_.expires_after(std::chrono::nanoseconds(kTick));
    timer_.async_wait([this](ErrorCode /*error*/) { tick(); });
  }

  HttpLimits limits_;
  Handler handler_;
  asio::io_context io_;
  Tcp::acceptor acceptor_{io_};
  Tcp::endpoint endpoint_;
  asio::steady_timer timer_{io_};
  bool is_accepting_ = false;
  std::list<std::shared_ptr<HttpExchange>> exchanges_;  // Oldest first.
  std::thread thread_;
};

HttpServer::HttpServer(const ListenAddress& address, HttpLimits limits)
    : listener_(std::make_unique<Listener>(address, limits)) {}

HttpServer::~HttpServer() = default;

void HttpServer::start(Handler handler) {
  listener_->start(std::move(handler));
}

std::string HttpServer::address() const {
  return host_and_port(listener_->endpoint().address().to_string(),
                       std::to_string(listener_->endpoint().port()));
}

bool HttpServer::is_loopback() const {
  return listener_->endpoint().address().is_loopback();
}

}  // namespace longpole
