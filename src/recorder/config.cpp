#include "recorder/config.h"

#include <fmt/format.h>
#define TOML_ENABLE_FORMATTERS 0
#include <toml++/toml.h>

#include <algorithm>
#include <boost/algorithm/string/predicate.hpp>
#include <set>
#include <utility>

#include "base/error.h"
#include "base/home_folder.h"
#include "base/text.h"
#include "net/url.h"
#include "runtimes/registry.h"

namespace longpole {
namespace {

constexpr Setting<TargetSettings> kSocket{.apply = [](TargetSettings& to, const std::string& text) {
  to.target = with_home_expanded(text);
  if (!to.target.starts_with('/'))
    throw UsageError("must be an absolute path", "Give the folder that is the service's TMPDIR.");
}};

class ConfigReader {
 public:
  explicit ConfigReader(const std::string& file_name) : file_name_(file_name) {}

  RecorderSettings read(const toml::table& top) {
    RecorderSettings settings;
    TargetSettings defaults;
    for (const auto& [key, value] : top) {
      if (key == "target" || apply(recorder_settings(), key, value, settings) ||
          apply_rule(key, value, defaults))
        continue;
      refuse_unknown(key, keys_of(recorder_settings()) + keys_of(target_settings()) +
                              keys_of(http_settings()) + "endpoints and [[target]]");
    }
    const toml::node* targets = top.get("target");
    if (targets == nullptr) {
      throw UsageError(file_name_ + " has no [[target]]",
                       "Add one, such as:\n[[target]]\nurl = \"localhost:6060\"");
    }
    if (!targets->is_array_of_tables())
      fail(*targets, "target must be written [[target]]", "Give each service its own.");
    std::set<std::string> names;
    for (const toml::node& target : *targets->as_array()) {
      const TargetSettings& added = settings.targets.emplace_back(read_target(*target.as_table(), defaults));
      if (!names.insert(added.key()).second) {
        fail(target, "name: another target has the same name", "Give each a name of its own.");
      }
    }
    for (std::size_t index = 0; index < settings.targets.size(); ++index) {
      for (const std::string& name : settings.targets[index].downstream) {
        if (names.contains(name)) continue;
        fail(*targets->as_array()->at(index).as_table()->get("downstream"),
             fmt::format("downstream: no target is named {}", shell_word(name)),
             fmt::format("The targets are {}. Each service that is called needs a [[target]] of its own.",
                         printable(fmt::to_string(fmt::join(names, ", ")))));
      }
    }
    return settings;
  }

  template <class Located>
  [[noreturn]] void fail(const Located& where, std::string_view problem, const std::string& next_step) const {
    throw UsageError(fmt::format("{}, line {}: {}", file_name_, where.source().begin.line, problem),
                     next_step);
  }

 private:
  [[nodiscard]] TargetSettings read_target(const toml::table& table, TargetSettings target) const {
    HttpSettings inherited = std::exchange(target.http, {});
    for (const auto& [key, value] : table) {
      if (key == "url" || key == "pid" || key == "process" || key == "socket") {
        if (!target.target.empty())
          fail(key, fmt::format("{} is a second address for this target", key.str()), kOneAddress);
        target.target = text_of(key, value);
        if (key == "socket") apply_text(kSocket, key, target.target, target);
      } else if (key == "name") {
        target.name = text_of(key, value);
      } else if (key == "downstream" && value.is_array()) {
        for (const toml::node& each : *value.as_array()) target.downstream.push_back(text_of(key, each));
      } else if (key == "downstream") {
        target.downstream = {text_of(key, value)};
      } else if (!apply_rule(key, value, target)) {
        refuse_unknown(key, "name, url, pid, process, socket, downstream, " + keys_of(target_settings()) +
                                keys_of(http_settings()) + "and endpoints");
      }
    }
    if (target.target.empty()) fail(table, "this [[target]] has no url, pid, process or socket", kOneAddress);
    // Top-level certificate settings are inherited only by targets that do not ask for plain HTTP.
    if (boost::istarts_with(target.target, "http://"))
      inherited.ca_file = inherited.cert_file = inherited.key_file = "";
    inherited.override_with(target.http);
    target.http = std::move(inherited);
    if (const toml::node* url = table.get("url")) check_url(*url, target);
    return target;
  }

  // Without this check, text that is not a URL would be treated as a .NET process name, and waited for.
  void check_url(const toml::node& url, const TargetSettings& target) const {
    const std::unique_ptr<Target> parsed = parse_address({.source = target.target, .http = target.http});
    if (!parsed || !parsed->is_url())
      fail(url, "url " + std::string(why_not_a_url(target.target)), R"(For example: url = "localhost:6060")");
  }

  bool apply_rule(const toml::key& key, const toml::node& value, TargetSettings& target) const {
    if (key != "endpoints")
      return apply(target_settings(), key, value, target) || apply(http_settings(), key, value, target.http);
    if (!value.is_table())
      fail(key, "endpoints must be a table", R"(For example: endpoints = { "GET /cart" = "200ms" })");
    const auto& slower_than =
        *std::ranges::find(target_settings(), "slower_than", &Setting<TargetSettings>::key);
    for (const auto& [endpoint, limit] : *value.as_table()) {
      apply_text(slower_than, endpoint, fmt::format("{}={}", endpoint.str(), text_of(endpoint, limit)),
                 target);
    }
    return true;
  }

  // Returns false if the key is not among `known`.
  template <class Settings>
  bool apply(std::span<const Setting<Settings>> known, const toml::key& key, const toml::node& value,
             Settings& to) const {
    std::string name(key.str());
    std::ranges::replace(name, '-', '_');
    const auto setting = std::ranges::find(known, name, &Setting<Settings>::key);
    if (setting == known.end()) return false;
    if (value.is_array() && setting->help.ends_with("(repeatable)")) {
      for (const toml::node& each : *value.as_array()) apply_text(*setting, key, text_of(key, each), to);
    } else {
      apply_text(*setting, key, text_of(key, value), to);
    }
    return true;
  }

  template <class Settings>
  void apply_text(const Setting<Settings>& setting, const toml::key& key, const std::string& text,
                  Settings& to) const {
    try {
      setting.apply(to, text);
    } catch (const UsageError& error) {
      fail(key, fmt::format("{} {}", key.str(), error.what()), error.next_step());
    }
  }

  [[nodiscard]] std::string text_of(const toml::key& key, const toml::node& value) const {
    if ((key == "pid" || key == "host_pid") && value.is_integer())
      return std::to_string(value.value_or<std::int64_t>(0));
    if (!value.is_string()) {
      fail(key, fmt::format("{} must be a string", key.str()),
           R"(Put it in quotes, with its unit if it has one: "500ms".)");
    }
    return value.as_string()->get();
  }

  template <class Settings>
  static std::string keys_of(std::span<const Setting<Settings>> known) {
    std::string keys;
    for (const Setting<Settings>& setting : known) keys.append(setting.key).append(", ");
    return keys;
  }

  [[noreturn]] void refuse_unknown(const toml::key& key, const std::string& known) const {
    fail(key, fmt::format("unknown key {}", key.str()), "The keys here are " + known + ".");
  }

  static constexpr const char* kOneAddress =
      "A target has one of url (Go), or pid, process or socket (.NET).";

  const std::string& file_name_;
};

// Returns the line's key for an error message, if it has one. The rest of the line may be a secret.
std::string key_on_line(std::string_view text, std::size_t line) {
  for (; line > 1 && !text.empty(); --line)
    text.remove_prefix(std::min(text.find('\n'), text.size() - 1) + 1);
  const std::size_t end = text.find_first_of("=\n");
  const std::string_view key = text.substr(0, end);
  // An HTTP header in a multi-line list may contain "=" too, but it has a colon before that.
  const bool is_key =
      end != std::string_view::npos && text[end] == '=' && key.find(':') == std::string_view::npos;
  return is_key ? std::string(key) + "= …: " : "";
}

}  // namespace

RecorderSettings parse_config(std::string_view text, const std::string& file_name) {
  ConfigReader reader(file_name);
  try {
    return reader.read(toml::parse(text));
  } catch (const toml::parse_error& error) {
    reader.fail(error, key_on_line(text, error.source().begin.line) + std::string(error.description()),
                R"(The file is TOML, and its values are in quotes: slower_than = "500ms".)");
  }
}

}  // namespace longpole
