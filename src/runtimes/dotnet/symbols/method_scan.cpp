#include "runtimes/dotnet/symbols/method_scan.h"

namespace longpole::dotnet {

namespace {

bool is_from_kernel(const nettrace::EventType& type) {
  return type.provider.starts_with("Universal.");
}

int major_version_in(Bytes runtime_information) {
  ByteCursor cursor(runtime_information);
  cursor.take(12);  // The runtime's id and kind, and the four numbers of its library's version.
  return cursor.fixed<std::uint16_t>();
}

}  // namespace

bool MethodScan::wants(const nettrace::EventType& type) const {
  const EventKind kind = kind_of(type);
  return kind == EventKind::method_load || kind == EventKind::method_unload ||
         kind == EventKind::method_rundown || kind == EventKind::rundown_complete ||
         kind == EventKind::sampling_scale || kind == EventKind::method_lines ||
         kind == EventKind::runtime_information || is_from_kernel(type);
}

void MethodScan::on_event(const nettrace::Event& event) {
  const EventKind kind = kinds_(*event.type);
  switch (kind) {
    case EventKind::rundown_complete: sources_.has_whole_rundown = true; return;
    case EventKind::runtime_information: sources_.major_version = major_version_in(event.payload); return;
    case EventKind::other: sources_.is_machine_wide = true; return;
    case EventKind::method_lines:
      if (auto lines = parse_method_lines(event.payload)) at_start_.add_lines(std::move(*lines));
      return;
    default: break;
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
