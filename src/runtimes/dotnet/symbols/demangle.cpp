#include "runtimes/dotnet/symbols/demangle.h"

#include <algorithm>
#include <charconv>
#include <vector>

namespace longpole::dotnet {
namespace {

constexpr int kMaxNesting = 16;
constexpr std::string_view kDigits = "0123456789";

// The runtime compiles a generic once for all reference types, and gives the type argument this name.
constexpr std::string_view kAnyReferenceType = "System.__Canon";

// Where `wanted` first stands outside all brackets.
std::size_t find_outside_brackets(std::string_view text, char wanted) {
  int depth = 0;
  for (std::size_t at = 0; at < text.size(); ++at) {
    const char next = text[at];
    if (next == ']' || next == '>') --depth;
    if (next == wanted && depth == 0) return at;
    if (next == '[' || next == '<') ++depth;
  }
  return std::string_view::npos;
}

std::vector<std::string_view> split(std::string_view text, char separator) {
  std::vector<std::string_view> parts;
  for (std::size_t end = 0; (end = find_outside_brackets(text, separator)) != std::string_view::npos;) {
    parts.push_back(text.substr(0, end));
    text.remove_prefix(end + 1);
  }
  parts.push_back(text);
  return parts;
}

std::size_t number_in(std::string_view digits) {
  std::size_t number = 0;
  std::from_chars(digits.begin(), digits.end(), number);
  return number;
}

// "Outer`1+Inner[A][]" has the scopes "Outer`1" and "Inner", the argument "A" and the suffix "[]".
struct TypeName {
  std::vector<std::string_view> scopes;
  std::vector<std::string_view> arguments;
  std::string_view suffix;

  explicit TypeName(std::string_view text) {
    const std::size_t open = std::min(find_outside_brackets(text, '['), text.size());
    scopes = split(text.substr(0, open), '+');
    suffix = text.substr(open);
    const std::size_t close = find_outside_brackets(suffix, ']');
    if (close != std::string_view::npos && suffix.find_first_not_of("[,*") != close) {
      arguments = split(suffix.substr(1, close - 1), ',');
      suffix.remove_prefix(close + 1);
    }
  }
};

std::string spell_type(std::string_view text, int depth);

// Each scope takes as many of the arguments as its "`N" says.
std::string spell_scopes(const TypeName& type, std::size_t scope_count, int depth) {
  std::string text;
  std::size_t next_argument = 0;
  for (std::size_t at = 0; at < scope_count; ++at) {
    const std::string_view scope = type.scopes[at];
    const std::size_t tick = scope.rfind('`');
    text.append(at == 0 ? "" : ".").append(scope.substr(0, tick));
    if (tick == std::string_view::npos) continue;
    const std::size_t arity = std::clamp<std::size_t>(number_in(scope.substr(tick + 1)), 1, kMaxNesting);
    for (std::size_t place = 0; place < arity; ++place, ++next_argument) {
      text += place == 0 ? "<" : ", ";
      text +=
          next_argument < type.arguments.size() ? spell_type(type.arguments[next_argument], depth + 1) : "T";
    }
    text += '>';
  }
  return text;
}

std::string spell_type(std::string_view text, int depth) {
  if (text == kAnyReferenceType || depth > kMaxNesting) return "T";
  const TypeName type(text);
  return spell_scopes(type, type.scopes.size(), depth).append(type.suffix);
}

// A compiler-generated name is "<SOURCE>" and then a letter for its kind: b for a lambda, g for a local
// function, d for the state machine of an async method or an iterator. SOURCE may be generated too.
std::string source_name(std::string_view name, int depth) {
  const std::size_t close = find_outside_brackets(name, '>');
  if (!name.starts_with('<') || close == std::string_view::npos || close == 1 || depth > kMaxNesting) {
    return std::string(name);
  }
  std::string source = source_name(name.substr(1, close - 1), depth + 1);
  const std::string_view kind = name.substr(close + 1);
  if (kind.starts_with("b__")) {
    return source + ".lambda" +
           std::to_string(number_in(kind.substr(kind.find_last_not_of(kDigits) + 1)) + 1);
  }
  if (kind.starts_with("g__")) return source + "." + std::string(kind.substr(3, kind.find('|') - 3));
  return source;
}

bool is_closure(std::string_view scope) {
  return scope.starts_with("<>c");
}

bool is_state_machine(std::string_view scope) {
  const std::size_t close = find_outside_brackets(scope, '>');
  return scope.starts_with('<') && close != std::string_view::npos &&
         scope.substr(close + 1).starts_with('d');
}

}  // namespace

std::string demangle_method(std::string_view type, std::string_view method) {
  if (type == "dynamicClass" || type == "ILStubClass" || type.empty()) return std::string(method);

  const TypeName name(type);
  std::size_t scope_count = name.scopes.size();
  std::string member = source_name(method, 0);
  if (scope_count > 1 && is_state_machine(name.scopes[scope_count - 1])) {
    const std::string source = source_name(name.scopes[--scope_count], 0);
    member = method == "MoveNext" ? source : source + "." + member;
  }
  while (scope_count > 1 && is_closure(name.scopes[scope_count - 1])) --scope_count;
  return spell_scopes(name, scope_count, 0) + "." + member;
}

std::string_view enclosing_method(std::string_view demangled) {
  constexpr std::string_view kLambda = ".lambda";
  const std::string_view stem = demangled.substr(0, demangled.find_last_not_of(kDigits) + 1);
  return stem != demangled && stem.ends_with(kLambda) ? stem.substr(0, stem.size() - kLambda.size()) : "";
}

std::string_view state_machine_name(std::string_view type) {
  return TypeName(type).scopes.back();
}

std::string demangle_type(std::string_view type) {
  return spell_type(type, 0);
}

}  // namespace longpole::dotnet
