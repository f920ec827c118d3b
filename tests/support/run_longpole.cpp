#include "support/run_longpole.h"

#include <fmt/format.h>
#include <sys/wait.h>

#include <algorithm>
#include <cstdlib>

#include "base/text.h"
#include "support/files.h"

namespace longpole {

Outcome run_longpole(const std::vector<std::string>& arguments, const std::string& shell_before) {
  return run_binary(LONGPOLE_BINARY, arguments, shell_before);
}

Outcome run_in_512_mb(const std::vector<std::string>& arguments, const std::vector<Repeated>& input,
                      const std::string& filter) {
  const TempFolder folder;
  std::string writers;
  for (const auto& [bytes, times] : input) {
    const std::uint64_t size = bytes.size() * times;
    std::string block = bytes;
    while (block.size() < std::min<std::uint64_t>(size, 1 << 20)) block += block;
    const std::string file = shell_word(folder.add(std::to_string(writers.size()), block));
    const std::uint64_t block_size = std::max<std::size_t>(block.size(), 1);
    writers += fmt::format("yes {0} | head -n {1} | xargs -r -d '\\n' cat; head -c {2} {0}; ", file,
                           size / block_size, size % block_size);
  }
  return run_longpole(arguments, fmt::format("{} {{ {} :; }} 2>/dev/null | {}",
                                             kCanCapMemory ? "ulimit -v 500000;" : "", writers, filter));
}

Outcome run_binary(const std::string& program, const std::vector<std::string>& arguments,
                   const std::string& shell_before) {
  const TempFolder folder;
  std::string script =
      "exec </dev/null; cd " + shell_word(folder.path().string()) + "; export XDG_CACHE_HOME=$PWD; ";
  script += shell_before + " " + shell_word(program);
  for (const std::string& argument : arguments) script += " " + shell_word(argument);
  const std::string command = "bash " + shell_word(folder.add("script", script + " >out 2>err"));
  const int status =
      std::system(command.c_str());  // NOLINT(bugprone-command-processor,concurrency-mt-unsafe)
  return {WEXITSTATUS(status), read_file(folder.path() / "out"), read_file(folder.path() / "err")};
}

}  // namespace longpole
