#include "runtimes/dotnet/live/process_version.h"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <charconv>
#include <vector>

#include "host/binary_file.h"

namespace longpole::dotnet {
namespace {

// The runtime's binary is stamped "8.0.1525.16413": the third number is the patch, then a two-digit year.
std::string stamped_dotnet_version(const std::string& path) {
  const std::string stamp = BinaryFile(path).after("@(#)Version ", 0, 32 << 20).value_or("");
  std::array<unsigned, 3> numbers{};
  const char* next = stamp.data();
  for (unsigned& number : numbers) {
    const auto [end, error] = std::from_chars(next, stamp.data() + stamp.size(), number);
    if (error != std::errc{} || *end != '.') return "";
    next = end + 1;
  }
  return fmt::format("{}.{}.{}", numbers[0], numbers[1], numbers[2] / 100);
}

// Thread names are readable even in another user's process, and also show a single-file application.
bool has_dotnet_thread(const Process& process) {
  constexpr std::size_t kMaxThreadsTried = 256;  // The runtime's own threads come first.
  std::vector<std::string> threads = process.list("task");
  threads.resize(std::min(threads.size(), kMaxThreadsTried));
  return std::ranges::any_of(threads, [&](const std::string& thread) {
    return process.read("task/" + thread + "/comm").starts_with(".NET ");
  });
}

}  // namespace

// Such a program exports this symbol for debuggers, and its table of exports is near its start.
bool is_native_aot(const Process& process) {
  return process.pid != ProcessId::none &&
         BinaryFile(process.path("exe")).after("DotNetRuntimeDebugHeader", 0, 256 << 10).has_value();
}

std::optional<std::string> process_version(const Process& process) {
  const std::string maps = process.read("maps");
  const std::size_t name = maps.find("/libcoreclr.so");
  if (name == std::string::npos) {
    return has_dotnet_thread(process) ? std::optional(stamped_dotnet_version(process.path("exe")))
                                      : std::nullopt;
  }
  const std::size_t start = maps.find('/', maps.rfind('\n', name) + 1);
  const std::string folder = maps.substr(start, name - start);
  constexpr std::string_view kSharedFramework = "/Microsoft.NETCore.App/";
  if (const std::size_t at = folder.rfind(kSharedFramework); at != std::string::npos) {
    return folder.substr(at + kSharedFramework.size());
  }
  return stamped_dotnet_version(process.path("root" + folder + "/libcoreclr.so"));
}

}  // namespace longpole::dotnet
