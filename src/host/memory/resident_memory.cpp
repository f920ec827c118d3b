#include "host/memory/resident_memory.h"

#include <unistd.h>

#include <algorithm>
#include <cstdlib>
#include <ctime>

#include "host/cgroup.h"
#include "host/counter_file.h"
#include "host/memory/mappings.h"

namespace longpole {
namespace {

// Version 1 spells "no limit" as a number near 2^63.
constexpr std::uint64_t kLargestLimit = std::uint64_t{1} << 60;

constexpr std::uint64_t kLeastMappingGrowth = 8'000'000;

std::uint64_t figure_after(const std::string& text, std::string_view label) {
  const std::size_t at = text.find(label);
  return at == std::string::npos ? 0 : std::strtoull(&text[at + label.size()], nullptr, 10);
}

// Version 2 has the first name, and version 1 the second.
std::uint64_t figure_in(const std::filesystem::path& folder, const char* name, const char* older_name) {
  const std::uint64_t figure =
      figure_after(CounterFile(folder / name).read() + CounterFile(folder / older_name).read(), "");
  return figure < kLargestLimit ? figure : 0;
}

std::uint64_t limit_in(const std::filesystem::path& folder) {
  return figure_in(folder, "memory.max", "memory.limit_in_bytes");
}

// The kernel drops cached files before it kills anything.
std::uint64_t usage_in(const std::filesystem::path& folder) {
  const std::string stat = CounterFile(folder / "memory.stat").read();
  const std::uint64_t cached =
      std::max(figure_after(stat, "\ninactive_file "), figure_after(stat, "\ntotal_inactive_file "));
  const std::uint64_t usage = figure_in(folder, "memory.current", "memory.usage_in_bytes");
  return usage - std::min(usage, cached);
}

std::uint64_t age_of(const Process& process) {
  timespec now{};
  ::clock_gettime(CLOCK_BOOTTIME, &now);
  const Nanos started = static_cast<Nanos>(process.start_ticks) * (kSecond / ::sysconf(_SC_CLK_TCK));
  return static_cast<std::uint64_t>(std::max<Nanos>(now.tv_sec * kSecond + now.tv_nsec - started, 0));
}

}  // namespace

ResidentMemory::ResidentMemory(const Process& process)
    : ResidentMemory(process, Cgroups(process).folders("memory")) {}

void ResidentMemory::read(ProcessReading& reading) const {
  const std::string status = process_.read("status");
  const auto bytes_of = [&](std::string_view label) { return 1024 * figure_after(status, label); };
  reading.anonymous = bytes_of("\nRssAnon:");
  if (reading.anonymous == 0) return;
  reading.files = bytes_of("\nRssFile:");
  reading.shared = bytes_of("\nRssShmem:");
  reading.peak_rss = bytes_of("\nVmHWM:");
  reading.threads = figure_after(status, "\nThreads:");
  reading.age = age_of(process_);
}

std::string ResidentMemory::find_growing_file() {
  const std::map<std::string, std::uint64_t> files = mapped_files_in(process_.read("maps"));
  if (first_files_.empty()) first_files_ = files;
  std::string growing;
  std::uint64_t most = kLeastMappingGrowth;
  for (const auto& [name, bytes] : files) {
    const auto first = first_files_.find(name);
    const std::uint64_t gain = bytes - std::min(bytes, first == first_files_.end() ? 0 : first->second);
    if (gain > most) growing = name;
    most = std::max(most, gain);
  }
  return growing;
}

std::uint64_t ResidentMemory::limit() const {
  std::uint64_t lowest = 0;
  for (const std::filesystem::path& folder : cgroups_) {
    const std::uint64_t limit = limit_in(folder);
    if (limit > 0 && (lowest == 0 || limit < lowest)) lowest = limit;
  }
  return lowest;
}

std::uint64_t ResidentMemory::headroom() const {
  std::uint64_t least = 1024 * figure_after(CounterFile("/proc/meminfo").read(), "MemAvailable:");
  for (const std::filesystem::path& folder : cgroups_) {
    if (const std::uint64_t limit = limit_in(folder); limit > 0)
      least = std::min(least, limit - std::min(limit, usage_in(folder)));
  }
  return least;
}

}  // namespace longpole
