#include "base/secrets.h"

#include <algorithm>
#include <functional>
#include <vector>

#include "base/text.h"

namespace longpole {
namespace {

constexpr std::string_view kHidden = "***";
constexpr std::string_view kWordBreaks = " \t\r\n";
constexpr std::string_view kDecimalDigits = "0123456789";
constexpr std::size_t kNowhere = std::string_view::npos;
// Shorter text turns up in any sentence by chance, and hiding it there would give it away.
constexpr std::size_t kShortestEcho = 4;

// These queries are left visible, because our own advice contains them.
bool is_pprof_option(std::string_view query) {
  const std::string_view name = query.substr(0, query.find_last_not_of(kDecimalDigits) + 1);
  return name == "seconds=" || name == "debug=" || name == "gc=";
}

bool has_port(std::string_view text) {
  text = text.substr(0, text.find_first_of("/?#"));
  const std::size_t colon = text.find_last_not_of(kDecimalDigits);
  return colon != kNowhere && text[colon] == ':' && colon + 1 < text.size();
}

// Returns where the host begins. A password that was typed unescaped may contain any character, so text that
// is not a host and port is treated as credentials up to the last "@".
std::size_t skip_credentials(std::string_view rest, bool has_scheme) {
  const std::string_view authority = rest.substr(0, rest.find_first_of("/?#"));
  const std::size_t last = rest.rfind('@');
  if (last == kNowhere) return 0;
  const std::size_t host = authority.rfind('@') + 1;
  if (has_port(authority.substr(host))) return host;
  if (contains(authority.substr(0, last), ":")) {
    // That "@" may be inside a query, and the text after it would then be no host, so all of it is hidden.
    return rest.find_first_of("?#") < last ? rest.size() : last + 1;
  }
  return has_scheme ? host : 0;
}

std::string word_without_secrets(std::string_view word) {
  const std::size_t begin = std::min(word.find_first_not_of("'\"(<$"), word.size());
  const std::size_t end = std::max(word.find_last_not_of("'\")>.,:;") + 1, begin);
  const std::size_t scheme = word.substr(0, std::min(end, word.find_first_of("?#@"))).find("://");
  const std::size_t start = scheme == kNowhere ? begin : scheme + 3;
  std::string_view rest = word.substr(start, end - start);

  std::string safe(word.substr(0, start));
  if (const std::size_t host = skip_credentials(rest, scheme != kNowhere); host > 0) {
    safe.append(kHidden).append(rest[host - 1] == '@' ? "@" : "");
    rest.remove_prefix(host);
  }
  const std::size_t mark = rest.find_first_of("?#");
  const std::string_view query = mark == kNowhere ? "" : rest.substr(mark + 1);
  const bool is_query = !query.empty() && (scheme != kNowhere || has_port(rest) ||
                                           (contains(query, "=") && !contains(word, "(?")));
  safe += is_query && !is_pprof_option(query) ? std::string(rest.substr(0, mark + 1)).append(kHidden)
                                              : std::string(rest);
  return safe.append(word.substr(end));
}

// An argument that contains blanks is in double quotes, as on Windows.
std::size_t end_of_argument(std::string_view line, std::size_t start) {
  const std::size_t closing = line.substr(start).starts_with('"') ? line.find('"', start + 1) : kNowhere;
  return closing == kNowhere ? std::min(line.find(' ', start), line.size()) : closing + 1;
}

}  // namespace

std::string without_secrets(std::string_view message) {
  if (message.find_first_of("@?#") == kNowhere) return std::string(message);
  std::string safe;
  while (!message.empty()) {
    const std::size_t end = std::min(message.find_first_of(kWordBreaks), message.size());
    safe.append(word_without_secrets(message.substr(0, end))).append(message.substr(end, 1));
    message.remove_prefix(std::min(end + 1, message.size()));
  }
  return safe;
}

std::string argument_without_secrets(std::string_view argument) {
  if (const std::size_t equals = argument.find('='); argument.starts_with("--") && equals != kNowhere)
    return std::string(argument.substr(0, equals + 1)) +
           argument_without_secrets(argument.substr(equals + 1));
  const std::size_t colon = argument.find(':');
  const bool is_header = colon != kNowhere && argument.find_first_of("/@. ") > colon &&
                         (argument.substr(colon).starts_with(": ") || argument.starts_with("Authorization:"));
  if (is_header) return std::string(argument.substr(0, colon + 1)).append(" ").append(kHidden);
  return word_without_secrets(argument);
}

std::string without_echoes(std::string words, std::span<const std::string> sent) {
  // Longest first, since one may be part of another.
  std::vector<std::string_view> secrets(sent.begin(), sent.end());
  std::ranges::sort(secrets, std::greater{}, &std::string_view::size);
  for (const std::string_view secret : secrets) {
    if (secret.size() < kShortestEcho) break;
    for (std::size_t at = 0; (at = words.find(secret, at)) != kNowhere; at += kHidden.size())
      words.replace(at, secret.size(), kHidden);
  }
  return words;
}

std::string_view without_arguments(std::string_view command_line) {
  const std::size_t program_end = end_of_argument(command_line, 0);
  const std::size_t next = std::min(command_line.find_first_not_of(' ', program_end), command_line.size());
  const std::size_t next_end = end_of_argument(command_line, next);
  const std::string_view second = command_line.substr(next, next_end - next);
  const bool is_assembly = (second.ends_with(".dll") || second.ends_with(".dll\"")) &&
                           !second.starts_with('-') && !contains(second, "=");
  return command_line.substr(0, is_assembly ? next_end : program_end);
}

}  // namespace longpole
