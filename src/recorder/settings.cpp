#include "recorder/settings.h"

#include <algorithm>
#include <array>
#include <charconv>

#include "base/error.h"
#include "base/home_folder.h"
#include "base/size.h"
#include "base/text.h"
#include "host/process.h"

namespace longpole {
namespace {

constexpr Nanos kLongest = kSecond * 3600 * 24 * 365;

[[noreturn]] void refuse(const std::string& text, const char* expected) {
  throw UsageError("cannot be " + shell_word(text), expected);
}

Nanos duration_from(const std::string& text, Nanos least = kMicrosecond) {
  const std::optional<Nanos> duration = parse_duration(text);
  if (!duration || *duration < least || *duration > kLongest) {
    refuse(text, "Give a length of time with its unit, such as 250ms, 1.5s or 2m.");
  }
  return *duration;
}

std::uint64_t size_from(const std::string& text) {
  const std::optional<std::uint64_t> size = parse_size(text);
  if (!size || *size == 0) refuse(text, "Give a size with its unit, such as 64MiB or 1GB.");
  return *size;
}

std::string some(const std::string& text) {
  if (text.empty()) refuse(text, "Give it a value, or leave it out.");
  return text;
}

std::string path_from(const std::string& text) {
  return with_home_expanded(some(text));
}

void set_slower_than(TargetSettings& target, const std::string& text) {
  const std::size_t equals = text.rfind('=');
  const std::string limit = equals == std::string::npos ? text : text.substr(equals + 1);
  TriggerRules& rules = target.rules;
  (equals == std::string::npos ? rules.slower_than : rules.slower_than_at[text.substr(0, equals)]) =
      limit == "never" ? kForever : duration_from(limit);
}

void set_gc_rate(TargetSettings& target, const std::string& text) {
  TriggerRules::Rate rate;
  const char* end = text.data() + text.size();
  const std::string unit(std::from_chars(text.data(), end, rate.count).ptr, end);
  rate.per = unit == "/s" ? kSecond : 60 * kSecond;
  const bool is_sane = rate.count > 0.001 && rate.count < 1e6;
  if (!is_sane || (unit != "/s" && unit != "/m" && unit != "/min")) {
    refuse(text, "Give collections per second or per minute, such as 10/s or 30/m.");
  }
  target.rules.gc_rate_over = rate;
}

void set_rss_limit(TargetSettings& target, const std::string& text) {
  TriggerRules& rules = target.rules;
  rules.rss_share_over.reset();
  rules.rss_over = parse_size(text);
  if (rules.rss_over) return;
  double percent = 0;
  const std::string_view rest(std::from_chars(text.data(), text.data() + text.size(), percent).ptr,
                              text.data() + text.size());
  const bool is_in_range = percent > 0 && percent <= 100;
  if (without_blanks(rest) != "%" || !is_in_range)
    refuse(text, "Give a size such as 2GiB, or a share of the container's limit such as 90%.");
  rules.rss_share_over = percent / 100;
}

void set_detail(TargetSettings& target, const std::string& text) {
  if (text != "auto" && text != "light" && text != "full") refuse(text, "Give auto, light or full.");
  target.detail = RecordingDetail::automatic;
  if (text != "auto") target.detail = text == "full" ? RecordingDetail::full : RecordingDetail::light;
}

template <void (RequestOptions::*Set)(const std::string&)>
void set_requests(TargetSettings& target, const std::string& text) {
  try {
    (target.requests.*Set)(text);
  } catch (const UsageError& error) {
    refuse(text, target.requests.handler && target.requests.mode != RequestMode::automatic
                     ? "Give only one of requests and handler."
                     : error.next_step().c_str());
  }
}

constexpr std::array<Setting<TargetSettings>, 13> kTargetSettings{{
    {"slower_than", "[ENDPOINT=]TIME",
     "Save when a request takes longer; an endpoint may have its own limit, or 'never' (repeatable)",
     set_slower_than},
    {"heap_over", "SIZE", "Save when the heap grows past this",
     [](TargetSettings& to, const std::string& text) { to.rules.heap_over = size_from(text); }},
    {"rss_over", "SIZE|90%", "Save when the RSS grows past this size, or this share of the container's limit",
     set_rss_limit},
    {"gc_rate_over", "N/s", "Save when collections come faster than this", set_gc_rate},
    {"cooldown", "TIME",
     "After a snapshot, take no other for the same kind of trigger for this long (default 30s)",
     [](TargetSettings& to, const std::string& text) { to.rules.cooldown = duration_from(text, 0); }},
    {"keep", "TIME", "How far back a snapshot reaches (default 10s, or enough for --slower-than)",
     [](TargetSettings& to, const std::string& text) { to.keep = duration_from(text); }},
    {"max_memory", "SIZE", "The most memory for a target's last seconds (default 256MiB)",
     [](TargetSettings& to, const std::string& text) { to.max_memory = size_from(text); }},
    {"detail", "auto|light|full", "How much to record (default auto)", set_detail},
    {"requests", "auto|tasks|http", RequestOptions::kModeHelp, set_requests<&RequestOptions::set_mode>},
    {"handler", "REGEX", RequestOptions::kHandlerHelp, set_requests<&RequestOptions::set_handler>},
    {"host", "auto|counters|off", HostOptions::kModeHelp,
     [](TargetSettings& to, const std::string& text) { to.host.set_mode(text); }},
    {"host_pid", "PID", HostOptions::kPidHelp,
     [](TargetSettings& to, const std::string& text) { to.host.pid = parse_process_id(text); }},
    {"app", "PREFIX", "Your code: functions or files that start with this (repeatable)",
     [](TargetSettings& to, const std::string& text) { to.app_prefixes.push_back(some(text)); }},
}};

constexpr std::array<Setting<HttpSettings>, 5> kHttpSettings{{
    {"header", "'NAME: VALUE'|@FILE", "Send this HTTP header, or those in a file (repeatable)",
     [](HttpSettings& to, const std::string& text) { to.add_headers(text); }},
    {"ca_file", "FILE", "Use TLS, and trust these PEM certificates",
     [](HttpSettings& to, const std::string& text) { to.ca_file = path_from(text); }},
    {"cert", "FILE", "Use TLS, and show this PEM client certificate",
     [](HttpSettings& to, const std::string& text) { to.cert_file = path_from(text); }},
    {"key", "FILE", "The key of that certificate, if it is not in the same file",
     [](HttpSettings& to, const std::string& text) { to.key_file = path_from(text); }},
    {"unix_socket", "PATH", "Connect through this socket, whatever the URL's host",
     [](HttpSettings& to, const std::string& text) { to.unix_socket = path_from(text); }},
}};

constexpr std::array<Setting<RecorderSettings>, 6> kRecorderSettings{{
    {"out", "DIR", "Where snapshots go (default ./longpole-snapshots)",
     [](RecorderSettings& to, const std::string& text) { to.out = path_from(text); }},
    {"max_disk", "SIZE", "Remove the oldest snapshots when all together pass this size (default 1GiB)",
     [](RecorderSettings& to, const std::string& text) { to.max_disk = size_from(text); }},
    {"listen", "[HOST:]PORT",
     "Serve /metrics, /healthz and /snapshots; on loopback unless HOST says otherwise",
     [](RecorderSettings& to, const std::string& text) {
       to.listen = parse_listen_address(text);
       if (!to.listen)
         refuse(text, "Give a port, such as 9464, or an address with one, such as 0.0.0.0:9464.");
     }},
    {"token_file", "FILE",
     "Require this file's bearer token for /snapshots; needed unless --listen is on loopback",
     [](RecorderSettings& to, const std::string& text) { to.token_file = path_from(text); }},
    {"on_snapshot", "PROGRAM", "Run this with the paths of each snapshot and its summary, without a shell",
     [](RecorderSettings& to, const std::string& text) { to.on_snapshot = path_from(text); }},
    {"on_snapshot_timeout", "TIME", "Kill the --on-snapshot program after this long (default 1m)",
     [](RecorderSettings& to, const std::string& text) { to.on_snapshot_timeout = duration_from(text); }},
}};

}  // namespace

Nanos TriggerRules::least_latency() const {
  Nanos least = slower_than;
  for (const auto& limit : slower_than_at) least = std::min(least, limit.second);
  return least;
}

std::span<const Setting<TargetSettings>> target_settings() {
  return kTargetSettings;
}

std::span<const Setting<HttpSettings>> http_settings() {
  return kHttpSettings;
}

std::span<const Setting<RecorderSettings>> recorder_settings() {
  return kRecorderSettings;
}

}  // namespace longpole
