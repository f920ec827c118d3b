#include "net/http_server.h"

#include <arpa/inet.h>
#include <fcntl.h>
#include <gmock/gmock.h>
#include <sys/socket.h>

#include <array>

#include "support/files.h"

namespace longpole {
namespace {

using testing::EndsWith;
using testing::StartsWith;

class Served {
 public:
  explicit Served(HttpLimits limits = {}, const char* host = "127.0.0.1") : server_({host, "0"}, limits) {
    server_.start([this](const HttpRequest& request) -> HttpResponse {
      if (request.target == "/file")
        return {.file = FileDescriptor(::open(file_.c_str(), O_RDONLY | O_CLOEXEC))};
      if (request.target == "/never") return {.later = [] { return std::nullopt; }};
      if (request.target == "/user") return {.body = std::to_string(request.find_sender().value())};
      if (request.target == "/throw") throw std::runtime_error("oops");
      return {200, "text/plain", request.method + " " + request.target + " " + request.authorization};
    });
  }

  [[nodiscard]] FileDescriptor send(std::string_view bytes) const {
    const std::string address = server_.address();
    const sockaddr_in peer{
        AF_INET,
        htons(static_cast<std::uint16_t>(std::stoi(address.substr(address.rfind(':') + 1)))),
        {htonl(INADDR_LOOPBACK)}};
    FileDescriptor client(::socket(AF_INET, SOCK_STREAM | SOCK_CLOEXEC, 0));
    const timeval patience{60, 0};
    ::setsockopt(client.get(), SOL_SOCKET, SO_RCVTIMEO, &patience, sizeof patience);
    EXPECT_EQ(::connect(client.get(), reinterpret_cast<const sockaddr*>(&peer), sizeof peer), 0);
    ::send(client.get(), bytes.data(), bytes.size(), MSG_NOSIGNAL);
    return client;
  }

  // All until the server closes.
  static std::string receive(const FileDescriptor& client) {
    std::string all;
    std::array<char, 65536> chunk{};
    ssize_t size = 0;
    while ((size = ::recv(client.get(), chunk.data(), chunk.size(), 0)) > 0) all.append(chunk.data(), size);
    EXPECT_FALSE(size < 0 && errno == EAGAIN) << "the server never closed";
    return all;
  }

  [[nodiscard]] std::string ask(std::string_view bytes) const { return receive(send(bytes)); }

  static constexpr std::size_t kFileBytes = 32 << 20;

  void fill_file() const { std::filesystem::resize_file(file_, kFileBytes); }

 private:
  TempFolder folder_;
  std::string file_ = folder_.add("file", "start");
  HttpServer server_;
};

constexpr std::string_view kPlainGet = "GET /a HTTP/1.1\r\n\r\n";

TEST(HttpServer, AnswersGetHeadAndPostAndSurvivesItsHandler) {
  const Served served;
  EXPECT_THAT(served.ask("GET /a?b HTTP/1.1\r\nauthorization: x\r\n\r\n"), EndsWith("\r\n\r\nGET /a?b x"));
  EXPECT_THAT(served.ask("POST /a HTTP/1.1\r\nContent-Length: 2\r\n\r\n{}"), EndsWith("POST /a "));
  EXPECT_THAT(served.ask("HEAD /file HTTP/1.1\r\n\r\n"),
              testing::ContainsRegex("Content-Length: 5\r\n.*\r\n\r\n$"));
  EXPECT_THAT(served.ask("GET /throw HTTP/1.1\r\n\r\n"), StartsWith("HTTP/1.1 500 "));
  served.fill_file();
  const std::string whole = served.ask("GET /file HTTP/1.1\r\n\r\n");
  EXPECT_EQ(whole.size() - whole.find("start"), Served::kFileBytes);
}

TEST(HttpServer, RefusesWhatIsOversizedOrNotHttp) {
  const Served served;
  const std::string long_text(20'000, 'a');
  EXPECT_THAT(served.ask("GET /" + long_text + " HTTP/1.1\r\n\r\n"), StartsWith("HTTP/1.1 431 "));
  std::string many_lines = "GET / HTTP/1.1\r\n";
  while (many_lines.size() < 20'000) many_lines += "A: b\r\n";
  EXPECT_THAT(served.ask(many_lines), StartsWith("HTTP/1.1 431 "));
  EXPECT_THAT(served.ask("POST / HTTP/1.1\r\nContent-Length: 99999999999\r\n\r\n"),
              StartsWith("HTTP/1.1 413 "));
  EXPECT_THAT(served.ask("POST / HTTP/1.1\r\nTransfer-Encoding: chunked\r\n\r\n1;" + long_text),
              StartsWith("HTTP/1.1 431 "));
  EXPECT_THAT(served.ask("\x16\x03\x01 hello\r\n\r\n"), StartsWith("HTTP/1.1 400 "));
}

TEST(HttpServer, CutsOffAClientThatIsSlowToAskOrToRead) {
  const Served served({.request_time = kSecond / 5, .stall_time = kSecond / 10, .total_time = 2 * kSecond});
  served.fill_file();
  const FileDescriptor unread = served.send("GET /file HTTP/1.1\r\n\r\n");
  EXPECT_EQ(served.ask("GET /a HTTP/1.1\r\nHost: half"), "");
  EXPECT_EQ(served.ask("GET /never HTTP/1.1\r\n\r\n"), "");
  EXPECT_LT(Served::receive(unread).size(), Served::kFileBytes);
}

TEST(HttpServer, LetsSilentClientsGiveWayToOneThatAsks) {
  const Served served({.connections = 4, .request_time = 600 * kSecond});
  std::vector<FileDescriptor> silent(40);
  for (FileDescriptor& client : silent) client = served.send("GET");
  EXPECT_THAT(served.ask(kPlainGet), StartsWith("HTTP/1.1 200 "));
  EXPECT_EQ(Served::receive(silent.at(36)), "");
}

TEST(ListenAddress, IsLoopbackUnlessAHostIsGiven) {
  const auto host_of = [](const char* text) {
    return parse_listen_address(text).value_or(ListenAddress{"refused"}).host;
  };
  for (const char* text : {"9464", ":9464", "localhost:0"}) EXPECT_EQ(host_of(text), "127.0.0.1");
  EXPECT_EQ(host_of("0.0.0.0:9464"), "0.0.0.0");
  EXPECT_EQ(host_of("[::]:9464"), "::");
  for (const char* text : {"", "host", "::1", "host:65536", "http://host:1"})
    EXPECT_EQ(host_of(text), "refused");
}

TEST(HttpServer, KnowsTheLocalUserWhoAsks) {
  // The second takes IPv4 too.
  for (const char* host : {"127.0.0.1", "::ffff:127.0.0.1"}) {
    const Served served({}, host);
    EXPECT_THAT(Served::receive(served.send("GET /user HTTP/1.1\r\n\r\n")),
                EndsWith("\r\n" + std::to_string(::geteuid())));
  }
}

}  // namespace
}  // namespace longpole
