#include "host/memory/resident_memory.h"

#include <sys/resource.h>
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

// The kernel drops cached files before it kills anything, though the process may then have to read the active
// ones again.
enum class Droppable : std::uint8_t { inactive_files, all_files };

std::uint64_t usage_in(const std::filesystem::path& folder, Droppable droppable) {
  const std::string stat = CounterFile(folder / "memory.stat").read();
  const auto figure = [&](const std::string& name) {
    return std::max(figure_after(stat, "\n" + name + " "), figure_after(stat, "\ntotal_" + name + " "));
  };
  const std::uint64_t cached =
      figure("inactive_file") + (droppable == Droppable::all_files ? figure("active_file") : 0);
  const std::uint64_t usage = figure_in(folder, "memory.current", "memory.usage_in_bytes");
  return usage - std::min(usage, cached);
}

// Zero if it is not known.
std::uint64_t available_on_machine() {
  return 1024 * figure_after(CounterFile("/proc/meminfo").read(), "MemAvailable:");
}

std::uint64_t room_in(const std::vector<std::filesystem::path>& cgroups, Droppable droppable) {
  std::uint64_t least = kLargestLimit;
  for (const std::filesystem::path& folder : cgroups) {
    if (const std::uint64_t limit = limit_in(folder); limit > 0)
      least = std::min(least, limit - std::min(limit, usage_in(folder, droppable)));
  }
  return least;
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
  return std::min(available_on_machine(), room_in(cgroups_, Droppable::inactive_files));
}

std::uint64_t own_memory_room() {
  const Process self{.pid = ProcessId{::getpid()}};
  std::uint64_t least = room_in(Cgroups(self).folders("memory"), Droppable::all_files);
  if (const std::uint64_t available = available_on_machine(); available > 0)
    least = std::min(least, available);
  if (rlimit addresses{}; ::getrlimit(RLIMIT_AS, &addresses) == 0) {
    const std::uint64_t taken = 1024 * figure_after(self.read("status"), "\nVmSize:");
    least = std::min(least, addresses.rlim_cur - std::min(addresses.rlim_cur, taken));
  }
  return least;
}

}  // namespace longpole
