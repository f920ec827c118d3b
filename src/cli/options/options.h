// The options that several commands take. Each writes into a variable that must outlive it.
#pragma once

#include <cstdint>
#include <functional>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "base/pattern.h"
#include "base/time.h"
#include "cli/command.h"
#include "runtimes/source_options.h"

namespace longpole {

Option switch_option(std::string name, std::string help, bool& value);
Option text_option(std::string name, std::string value_name, std::string help, std::string& value);
Option duration_option(std::string name, std::string help, std::optional<Nanos>& value);
Option moment_option(std::string name, std::string help, std::optional<Moment>& value);
Option number_option(std::string name, std::string value_name, std::string help,
                     std::function<void(std::uint64_t)> set);
Option count_option(std::string name, std::string help, std::optional<std::size_t>& value);
Option pattern_option(std::string name, std::string help, std::optional<Pattern>& value);
// Sets a share: 0.2 for 20%.
Option percent_option(std::string name, std::string help, std::optional<double>& value);
Option size_option(std::string name, std::string help, std::optional<std::uint64_t>& value);
// The flag for a key of the config file.
Option setting_option(std::string_view key, std::string_view value_name, std::string_view help,
                      std::function<void(const std::string&)> apply);
// Throws UsageError.
void check_order(const std::optional<Moment>& since, const std::optional<Moment>& until);

Option json_option(bool& value);
Option app_option(std::vector<std::string>& prefixes);
// What a follow-up command must repeat of it, each flag after a space.
std::string app_flags(const std::vector<std::string>& prefixes);
// The argument of a command that reads no live target.
Option file_argument(SourceOptions& source);
// --duration, --save, and those below.
void add_live_options(std::vector<Option>& options, SourceOptions& source);
// --header, --ca-file, --cert, --key and --unix-socket.
void add_http_options(std::vector<Option>& options, HttpSettings& http);

}  // namespace longpole
