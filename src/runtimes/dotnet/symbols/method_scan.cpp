#include "runtimes/dotnet/symbols/method_scan.h"

namespace longpole::dotnet {

bool MethodScan::wants(const nettrace::EventType& type) const {
  const EventKind kind = kind_of(type);
  return kind == EventKind::method_load || kind == EventKind::method_unload ||
         kind == EventKind::method_rundown || kind == EventKind::rundown_complete ||
         kind == EventKind::sampling_scale;
}

void MethodScan::on_event(const nettrace::Event& event) {
  const EventKind kind = kinds_(*event.type);
  if (kind == EventKind::rundown_complete) {
    sources_.has_whole_rundown = true;
    return;
  }
  // Our own recordings always follow code, even if none was compiled in them.
  if (kind != EventKind::method_rundown) sources_.follows_code = true;
  const auto method = kind == EventKind::sampling_scale ? std::nullopt : parse_method(event);
  if (!method) return;

  if (kind == EventKind::method_load) {
    seen_loading_.load(*method, 0);
  } else if (!seen_loading_.knows(*method)) {
    at_start_.add_if_unknown(*method);
  }
  if (kind == EventKind::method_unload) seen_loading_.unload(*method);
}

}  // namespace longpole::dotnet
