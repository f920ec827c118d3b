#include "recorder/dotnet_target.h"

#include <fmt/format.h>

#include <algorithm>
#include <filesystem>
#include <utility>

#include "base/text.h"
#include "host/process_runtime.h"
#include "queries/sources/source_options.h"
#include "recorder/dotnet_connection.h"

namespace longpole {
namespace {

// Its program, or an assembly that `dotnet` was given.
bool is_called(const Process& process, const std::string& name) {
  const std::string arguments = process.read("cmdline");
  for (std::size_t at = 0; at < arguments.size();
       at = std::min(arguments.find('\0', at), arguments.size()) + 1) {
    const std::filesystem::path argument(arguments.c_str() + at);
    if (at == 0 && argument.filename() == name) return true;
    if (argument.extension() == ".dll") return argument.filename() == name || argument.stem() == name;
  }
  return false;
}

ProcessId find_by_name(const std::string& name) {
  std::vector<ProcessId> found;
  for (const Process& process : all_processes()) {
    if (is_called(process, name) && dotnet_version(process)) found.push_back(process.pid);
  }
  if (found.size() == 1) return found.front();
  if (found.empty()) {
    throw Error("no .NET process is called " + shell_word(name),
                "Give its program's or its main assembly's name; longpole ps lists them. A Go service is "
                "given as HOST:PORT.");
  }
  throw Error(
      fmt::format("several .NET processes are called {}: {}", shell_word(name), fmt::join(found, ", ")),
      "Give one of those ids.");
}

class DotnetTarget final : public Target {
 public:
  explicit DotnetTarget(std::string text) : text_(std::move(text)) {
    if (text_.find_first_not_of("0123456789") != std::string::npos) return;
    pid_ = parse_process_id(text_);
    process_ = find_process(*pid_);
  }

  [[nodiscard]] Runtime runtime() const override { return Runtime::dotnet; }
  [[nodiscard]] std::string label() const override { return pid_ ? "pid " + text_ : text_; }
  [[nodiscard]] bool is_gone_for_good() const override {
    return pid_ && (!process_ || process_->has_exited());
  }

  std::unique_ptr<Connection> connect(const ConnectionContext& context) override {
    return connect_to_dotnet(text_.starts_with('/') ? DiagnosticsSocket(text_)
                                                    : DiagnosticsSocket(pid_ ? *pid_ : find_by_name(text_)),
                             context);
  }

 private:
  std::string text_;
  std::optional<ProcessId> pid_;
  std::optional<Process> process_;
};

}  // namespace

std::unique_ptr<Target> make_dotnet_target(const std::string& text) {
  return std::make_unique<DotnetTarget>(text);
}

}  // namespace longpole
