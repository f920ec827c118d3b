#include "recorder/server/access.h"

#include <fmt/format.h>
#include <strings.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <fstream>

#include "base/error.h"
#include "base/text.h"
#include "net/token.h"

namespace longpole {
namespace {

constexpr std::size_t kLongestToken = 4096;
constexpr std::string_view kBearer = "Bearer ";
constexpr const char* kHowToMakeAToken = "Make one with: (umask 077; head -c 24 /dev/urandom | base64 >FILE)";

std::string read_token(const std::string& path) {
  std::ifstream file(path, std::ios::binary);
  std::array<char, kLongestToken + 1> bytes{};
  if (!file.read(bytes.data(), bytes.size()) && !file.eof()) {
    const int code = errno;
    throw Error(fmt::format("cannot read the token file {}: {}", path, describe_errno(code)),
                code == EACCES ? "Let longpole's user read it. The systemd unit passes /etc/longpole/token "
                                 "on as /run/credentials/longpole.service/token."
                               : kHowToMakeAToken);
  }
  const std::string_view text = without_utf8_mark(std::string_view(bytes.data(), file.gcount()));
  const std::string_view token = without_blanks(text);
  const auto is_visible = [](char each) { return each > ' ' && each < 0x7f; };
  if (token.empty() || text.size() > kLongestToken || !std::ranges::all_of(token, is_visible)) {
    throw Error(fmt::format("the token file {} must hold one word of printable ASCII", path),
                kHowToMakeAToken);
  }
  return std::string(token);
}

// These are the users who could read the snapshot files anyway.
bool is_from_our_user_or_root(const HttpRequest& request) {
  const std::optional<uid_t> sender = request.find_sender();
  return sender == 0U || sender == ::geteuid();
}

// A web page can reach loopback through a browser, by pointing its own host name here (DNS rebinding).
bool may_be_from_a_page(const HttpRequest& request) {
  const std::optional<Url> host = parse_url("http://" + request.host);
  const bool is_named = host && host->host != "localhost" && !request.host.starts_with('[') &&
                        host->host.find_first_not_of("0123456789.") != std::string::npos;
  return is_named || !request.origin.empty();
}

HttpResponse forbidden(const char* why) {
  return {403, "text/plain", why};
}

HttpResponse unauthorized(const char* why) {
  return {401, "text/plain", why, {{"WWW-Authenticate", "Bearer"}}};
}

}  // namespace

SnapshotAccess::SnapshotAccess(const std::string& token_file, bool is_loopback)
    : token_(token_file.empty() ? "" : read_token(token_file)), is_loopback_(is_loopback) {}

std::optional<HttpResponse> SnapshotAccess::refusal(const HttpRequest& request) const {
  if (is_closed())
    return unauthorized("Off loopback, snapshots need a token. Start the recorder with --token-file.\n");
  if (token_.empty()) {
    if (may_be_from_a_page(request))
      return forbidden(
          "Without --token-file, snapshots are served only as localhost, and not to web pages.\n");
    if (is_from_our_user_or_root(request)) return std::nullopt;
    return forbidden(
        "Without --token-file, snapshots are served only to the recorder's user and to root. Ask as one of "
        "those, or start the recorder with --token-file.\n");
  }
  const std::string_view given = request.authorization;
  if (::strncasecmp(request.authorization.c_str(), "Bearer ", kBearer.size()) == 0 &&
      is_same_token(without_blanks(given.substr(kBearer.size())), token_))
    return std::nullopt;
  return unauthorized("Send the recorder's token, as Authorization: Bearer TOKEN.\n");
}

}  // namespace longpole
