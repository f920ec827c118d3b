#include "cli/options/options.h"

#include <fmt/format.h>

#include <algorithm>
#include <charconv>
#include <utility>

#include "base/error.h"
#include "base/size.h"
#include "base/text.h"
#include "recorder/settings.h"
#include "runtimes/registry.h"

namespace longpole {
namespace {

template <class Value, class Parse>
Option parsed_option(std::string name, std::string value_name, std::string help, std::optional<Value>& value,
                     Parse parse, const char* expected) {
  const auto set = [name, parse, expected, &value](const std::string& text) {
    value = parse(text);
    if (!value) throw UsageError(fmt::format("{} cannot be {}", name, shell_word(text)), expected);
  };
  return {std::move(name), std::move(value_name), std::move(help), set};
}

std::optional<std::uint64_t> parse_whole_number(std::string_view text) {
  std::uint64_t id = 0;
  const auto [end, error] = std::from_chars(text.begin(), text.end(), id);
  return error == std::errc{} && end == text.end() ? std::optional(id) : std::nullopt;
}

}  // namespace

Option switch_option(std::string name, std::string help, bool& value) {
  return {std::move(name), "", std::move(help), [&value](const std::string& /*none*/) { value = true; }};
}

Option text_option(std::string name, std::string value_name, std::string help, std::string& value) {
  const auto set = [name, &value](const std::string& text) {
    if (text.empty()) throw UsageError(name + " is empty", "Check the variable that it came from.");
    value = text;
  };
  return {std::move(name), std::move(value_name), std::move(help), set};
}

Option duration_option(std::string name, std::string help, std::optional<Nanos>& value) {
  static constexpr Nanos kLongest = kSecond * 3600 * 24 * 365;
  const auto parse = [](std::string_view text) {
    const std::optional<Nanos> duration = parse_duration(text);
    return duration >= kMillisecond && duration <= kLongest ? duration : std::nullopt;
  };
  return parsed_option(std::move(name), "TIME", std::move(help), value, parse,
                       "Give a length of time with its unit, such as 250ms, 1.5s or 2m, from 1ms to a year.");
}

Option moment_option(std::string name, std::string help, std::optional<Moment>& value) {
  return parsed_option(
      std::move(name), "T", std::move(help), value, parse_moment,
      "Give an offset from the start with its unit, such as 2.5s, or a time such as 2026-01-31T03:12:00Z.");
}

Option number_option(std::string name, std::string value_name, std::string help,
                     std::function<void(std::uint64_t)> set) {
  const auto parse = [name, set = std::move(set)](const std::string& text) {
    const std::optional<std::uint64_t> number = parse_whole_number(text);
    if (!number)
      throw UsageError(fmt::format("{} cannot be {}", name, shell_word(text)),
                       "Give a whole number, such as 42.");
    set(*number);
  };
  return {std::move(name), std::move(value_name), std::move(help), parse};
}

Option count_option(std::string name, std::string help, std::optional<std::size_t>& value) {
  const auto parse = [](std::string_view text) {
    const std::optional<std::uint64_t> count = parse_whole_number(text);
    return count > 0U ? count : std::nullopt;
  };
  return parsed_option(std::move(name), "N", std::move(help), value, parse,
                       "Give a whole number above zero, such as 10.");
}

Option pattern_option(std::string name, std::string help, std::optional<Pattern>& value) {
  const auto set = [name, &value](const std::string& text) { value.emplace(name, text); };
  return {std::move(name), "REGEX", std::move(help), set};
}

Option percent_option(std::string name, std::string help, std::optional<double>& value) {
  const auto parse = [](const std::string& text) {
    double percent = -1;
    const char* end = std::from_chars(text.data(), text.data() + text.size(), percent).ptr;
    return std::string_view(end) == "%" && percent >= 0 && percent < 1e9 ? std::optional(percent / 100)
                                                                         : std::nullopt;
  };
  return parsed_option(std::move(name), "PERCENT", std::move(help), value, parse,
                       "Give a percentage with its sign, such as 20%.");
}

Option size_option(std::string name, std::string help, std::optional<std::uint64_t>& value) {
  return parsed_option(std::move(name), "SIZE", std::move(help), value, parse_size,
                       "Give a size with its unit, such as 500kB, 64MB or 1GiB.");
}

void check_order(const std::optional<Moment>& since, const std::optional<Moment>& until) {
  if (since && until && since->is_wall_time == until->is_wall_time && since->value > until->value) {
    throw UsageError("--since is later than --until", "Swap them.");
  }
}

Option setting_option(std::string_view key, std::string_view value_name, std::string_view help,
                      std::function<void(const std::string&)> apply) {
  std::string flag = "--" + std::string(key);
  std::ranges::replace(flag, '_', '-');
  return {flag, std::string(value_name), std::string(help),
          [flag, apply = std::move(apply)](const std::string& text) {
            try {
              apply(text);
            } catch (const UsageError& error) {
              throw UsageError(flag + " " + error.what(), error.next_step());
            }
          }};
}

Option json_option(bool& value) {
  return switch_option("--json", "Print JSON", value);
}

Option app_option(std::vector<std::string>& prefixes) {
  return {"--app", "PREFIX", "Your code: functions or files that start with this (repeatable)",
          [&prefixes](const std::string& prefix) { prefixes.push_back(prefix); }};
}

std::string app_flags(const std::vector<std::string>& prefixes) {
  std::string flags;
  for (const std::string& prefix : prefixes) flags += " --app " + shell_word(prefix);
  return flags;
}

Option file_argument(SourceOptions& source) {
  return {"FILE", "FILE", "A trace, plain or compressed, or - for standard input",
          [&source](const std::string& text) {
            source.source = text;
            const std::unique_ptr<Target> target = parse_target(source);
            if (!target) return;
            const RuntimeTraits& runtime = target->runtime().traits();
            throw UsageError("this command reads a file, not a running service",
                             fmt::format("Capture one first: longpole latency {} --save app{}",
                                         runtime.target, runtime.trace_extension));
          }};
}

void add_live_options(std::vector<Option>& options, SourceOptions& source) {
  options.push_back(
      duration_option("--duration", "How long to read a running service (default 10s)", source.duration));
  options.push_back({"--save", "FILE", "Save the recording to this file", [&source](const std::string& path) {
                       if (path.empty() || path == "-")
                         throw UsageError("--save needs a file's name", "For example: --save app.trace");
                       source.save = path;
                     }});
  add_http_options(options, source.http);
}

void add_http_options(std::vector<Option>& options, HttpSettings& http) {
  for (const Setting<HttpSettings>& setting : http_settings())
    options.push_back(
        setting_option(setting.key, setting.value_name, setting.help,
                       [&setting, &http](const std::string& text) { setting.apply(http, text); }));
}

}  // namespace longpole
