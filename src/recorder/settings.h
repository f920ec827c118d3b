// What to record and when to keep it, from flags or from a config file.
#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "base/time.h"
#include "model/host_evidence.h"
#include "model/request_options.h"
#include "net/http_settings.h"

namespace longpole {

enum class RecordingDetail : std::uint8_t { automatic, light, full };

struct TriggerRules {
  struct Rate {
    double count = 0;
    Nanos per = kSecond;
  };

  Nanos slower_than = kForever;
  std::map<std::string, Nanos, std::less<>> slower_than_at;  // By endpoint; overrides slower_than.
  std::optional<std::uint64_t> heap_over;
  std::optional<std::uint64_t> rss_over;
  std::optional<double> rss_share_over;  // Of the container's limit. At most one of the two is set.
  std::optional<Rate> gc_rate_over;
  Nanos cooldown = 30 * kSecond;

  [[nodiscard]] bool has_memory_rule() const {
    return heap_over || rss_over || rss_share_over || gc_rate_over;
  }
  // The lowest latency limit, or kForever if there is none.
  [[nodiscard]] Nanos least_latency() const;
};

struct TargetSettings {
  std::string target;         // A Go service's address, a process's id or name, or a .NET socket.
  std::string name;           // For file names and messages. If empty, the target's label is used.
  std::optional<Nanos> keep;  // Empty unless the user gave it.
  std::uint64_t max_memory = std::uint64_t{256} << 20;
  RecordingDetail detail = RecordingDetail::automatic;
  TriggerRules rules;
  RequestOptions requests;
  HostOptions host;
  HttpSettings http;
  std::vector<std::string> app_prefixes;
  std::vector<std::string> downstream;  // The other targets that this one calls, each by its key().

  // What a config file knows it by.
  [[nodiscard]] const std::string& key() const { return name.empty() ? target : name; }
};

struct RecorderSettings {
  std::string out = "longpole-snapshots";
  std::uint64_t max_disk = std::uint64_t{1} << 30;
  std::optional<ListenAddress> listen;
  std::string token_file;
  std::string on_snapshot;
  Nanos on_snapshot_timeout = 60 * kSecond;
  std::vector<TargetSettings> targets;
};

// One setting, as both a flag and a config key. `apply` throws UsageError, with a message that is printed
// after the setting's name, such as "cannot be 10".
template <class Settings>
struct Setting {
  std::string_view key;  // "max_memory"; the flag is --max-memory.
  std::string_view value_name;
  std::string_view help;
  void (*apply)(Settings&, const std::string&);
};

std::span<const Setting<TargetSettings>> target_settings();
std::span<const Setting<HttpSettings>> http_settings();
std::span<const Setting<RecorderSettings>> recorder_settings();

}  // namespace longpole
