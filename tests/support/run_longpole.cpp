#include "support/run_longpole.h"

#include <sys/wait.h>

#include <cstdlib>

#include "base/text.h"
#include "support/files.h"

namespace longpole {

Outcome run_longpole(const std::vector<std::string>& arguments, const std::string& shell_before) {
  return run_binary(LONGPOLE_BINARY, arguments, shell_before);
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
