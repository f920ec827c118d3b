#include "runtimes/dotnet/requests/route_template.h"

#include <algorithm>
#include <array>
#include <charconv>
#include <ranges>

#include "base/text.h"

namespace longpole::dotnet {
namespace {

using Segments = std::vector<RouteSegment>;

constexpr std::size_t kMaxValues = 32;
constexpr std::size_t kLongestWord = 64;

struct RouteValue {
  std::string_view name;
  std::string_view value;
};

// The server leaves an escaped slash as it is.
std::string unescape(std::string_view text) {
  if (text.find('%') == std::string_view::npos) return std::string(text);
  std::string plain;
  for (std::size_t at = 0; at < text.size(); ++at) {
    unsigned char byte = 0;
    const char* digits = text.data() + at + 1;
    const bool is_escape = text[at] == '%' && at + 2 < text.size() &&
                           std::from_chars(digits, digits + 2, byte, 16).ptr == digits + 2 && byte != '/';
    plain += is_escape ? static_cast<char>(byte) : text[at];
    if (is_escape) at += 2;
  }
  return plain;
}

// These choose the code that runs, so they tell endpoints apart.
bool selects_handler(std::string_view name) {
  constexpr std::array<std::string_view, 5> kNames{"controller", "action", "area", "page", "handler"};
  return std::ranges::count(kNames, name) > 0;
}

bool is_parameter_name(std::string_view name) {
  return !name.empty() && name.size() <= kLongestWord && std::ranges::all_of(name, [](char letter) {
    return is_alphanumeric(letter) || letter == '_' || letter == '-' || (letter & 0x80) != 0;
  });
}

// Values are not escaped, so a separator counts only if a name follows it.
std::size_t end_of_pair(std::string_view text) {
  std::size_t end = text.find("],[");
  for (; end != std::string_view::npos; end = text.find("],[", end + 1)) {
    const std::string_view rest = text.substr(end + 3, kLongestWord + 2);
    const std::size_t comma = rest.find(", ");
    if (comma != std::string_view::npos && is_parameter_name(rest.substr(0, comma))) break;
  }
  return end;
}

std::vector<RouteValue> parse_values(std::string_view text) {
  std::vector<RouteValue> values;
  while (text.starts_with('[') && values.size() < kMaxValues) {
    const std::size_t next = end_of_pair(text);
    const std::string_view pair = text.substr(1, std::min(next, text.size() - 1) - 1);
    text.remove_prefix(next == std::string_view::npos ? text.size() : next + 2);
    const std::size_t comma = pair.find(", ");
    if (comma == std::string_view::npos) continue;
    RouteValue value{pair.substr(0, comma), pair.substr(comma + 2)};
    // A Razor page's own value starts with a slash; any other "page" is an ordinary parameter.
    const bool is_page_number = value.name == "page" && !value.value.starts_with('/');
    while (value.value.ends_with('/')) value.value.remove_suffix(1);
    if (!value.value.empty() && is_parameter_name(value.name) &&
        (is_page_number || !selects_handler(value.name))) {
      values.push_back(value);
    }
  }
  return values;
}

std::string placeholder(std::string_view name) {
  return "{" + std::string(name) + "}";
}

bool replace_whole(Segments& segments, const RouteValue& value) {
  for (RouteSegment& segment : std::views::reverse(segments)) {
    if (segment.has_parameter || segment.text != value.value) continue;
    segment = {placeholder(value.name), true};
    return true;
  }
  return false;
}

bool replace_rest(Segments& segments, const RouteValue& value) {
  Segments parts;
  for (const auto part : std::views::split(value.value, '/')) {
    if (!part.empty()) parts.push_back({std::string(part.begin(), part.end())});
  }
  if (parts.empty() || parts.size() > segments.size()) return false;
  const auto first = segments.end() - static_cast<std::ptrdiff_t>(parts.size());
  if (!std::ranges::equal(parts, std::ranges::subrange(first, segments.end()), {}, &RouteSegment::text,
                          &RouteSegment::text)) {
    return false;
  }
  segments.erase(first, segments.end());
  segments.push_back({placeholder(value.name), true, true});
  return true;
}

// As in "{name}.{extension}" or "item{id}". A value may also be a default that is not in the path at all,
// so it has to stand out from its neighbours.
void replace_part(Segments& segments, const RouteValue& value) {
  const auto stands_apart = [](char inside, char outside) {
    return outside != '{' && outside != '}' &&
           (!is_alphanumeric(outside) || is_digit(inside) != is_digit(outside));
  };
  for (RouteSegment& segment : std::views::reverse(segments)) {
    std::string& text = segment.text;
    const std::size_t at = text.rfind(value.value);
    if (at == std::string::npos || (text == "v" + std::string(value.value))) continue;
    const std::size_t after = at + value.value.size();
    const bool is_in_placeholder = text.find('}', at) < text.find('{', at);
    if (is_in_placeholder || (at > 0 && !stands_apart(value.value.front(), text[at - 1])) ||
        (after < text.size() && !stands_apart(value.value.back(), text[after]))) {
      continue;
    }
    text.replace(at, value.value.size(), placeholder(value.name));
    segment.has_parameter = true;
    return;
  }
}

// Leaves each parameter only its name, and one star if it takes the rest of the path.
std::string without_constraints(std::string_view text) {
  std::string plain;
  for (std::size_t open = 0; (open = text.find('{')) != std::string_view::npos;) {
    plain += text.substr(0, open + 1);
    text.remove_prefix(open + 1);
    if (text.starts_with("**")) text.remove_prefix(1);
    plain.append(text.substr(0, text.find_first_of(":=?}"))).push_back('}');
    // A brace inside a constraint is doubled.
    std::size_t close = text.find('}');
    while (close != std::string_view::npos && text.substr(close).starts_with("}}"))
      close = text.find('}', close + 2);
    text.remove_prefix(std::min(close, text.size() - 1) + 1);
  }
  return plain.append(text);
}

}  // namespace

Segments apply_template(std::string_view path, std::string_view route_template) {
  Segments segments = split_path(path);
  const Segments patterns = split_path(without_constraints(route_template));
  for (std::size_t at = 0; at < std::min(segments.size(), patterns.size()); ++at) {
    const std::string& pattern = patterns[at].text;
    if (pattern.starts_with("{*")) {
      segments.resize(at);
      segments.push_back({"{" + pattern.substr(2), true, true});
      break;
    }
    // Each version of an API is an endpoint of its own.
    if (pattern.find('{') != std::string::npos && !pattern.starts_with("v{")) segments[at] = {pattern, true};
  }
  return segments;
}

Segments split_path(std::string_view path) {
  Segments segments;
  for (const auto part : std::views::split(path, '/')) {
    if (!part.empty()) segments.push_back({unescape({part.begin(), part.end()})});
  }
  return segments;
}

Segments rebuild_template(std::string_view path, std::string_view values) {
  Segments segments = split_path(path);
  std::vector<RouteValue> unplaced;
  // Values are placed from the right, so that equal values keep their order and an equal
  // literal before them stays.
  const std::vector<RouteValue> parsed = parse_values(values);
  for (const RouteValue& value : std::views::reverse(parsed)) {
    if (!replace_whole(segments, value) && !replace_rest(segments, value)) unplaced.push_back(value);
  }
  for (const RouteValue& value : unplaced) replace_part(segments, value);
  return segments;
}

bool looks_like_id(std::string_view segment) {
  const auto digits = static_cast<std::size_t>(std::ranges::count_if(segment, is_digit));
  return digits == segment.size() || digits >= 3 || segment.size() > kLongestWord ||
         segment.find_first_of("@ ") != std::string_view::npos;
}

}  // namespace longpole::dotnet
