// The first pass over a file, which names its methods only at its end. It finds the methods whose loads
// the file does not show: a second pass starts from those, and follows loads and unloads as a live one does.
#pragma once

#include "runtimes/dotnet/symbols/code_map.h"
#include "runtimes/dotnet/wire/event_pass.h"

namespace longpole::dotnet {

// What a recording says about code, and so why some frames may lack a name.
struct NameSources {
  bool has_whole_rundown = false;
  bool follows_code = false;     // It was recorded with the events for loads and unloads on.
  int major_version = 0;         // Of the runtime. Zero without a rundown.
  bool is_machine_wide = false;  // It is from dotnet-trace collect-linux.
};

class MethodScan : public EventPass {
 public:
  explicit MethodScan(CodeMap& at_start) : at_start_(at_start) {}

  void begin(const nettrace::TraceHeader& /*header*/) override {}
  [[nodiscard]] bool wants(const nettrace::EventType& type) const override;
  void on_event(const nettrace::Event& event) override;

  [[nodiscard]] const NameSources& sources() const { return sources_; }

 private:
  CodeMap& at_start_;
  CodeMap seen_loading_;
  EventKinds kinds_;
  NameSources sources_;
};

}  // namespace longpole::dotnet
