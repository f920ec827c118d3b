#include "runtimes/dotnet/live/sessions/source_lines.h"

#include <algorithm>
#include <filesystem>
#include <utility>

#include "base/utf16.h"
#include "runtimes/dotnet/symbols/code_map.h"
#include "runtimes/dotnet/symbols/code_owner.h"
#include "runtimes/dotnet/symbols/embedded_pdb.h"

namespace longpole::dotnet {

bool SourceLines::wants(EventKind kind) {
  using enum EventKind;
  return kind == method_load || kind == method_rundown || kind == native_offsets || kind == module_rundown ||
         kind == rundown_complete;
}

void SourceLines::follow(EventKind kind, const nettrace::Event& event) {
  if (kind == EventKind::method_load || kind == EventKind::method_rundown)
    on_method(event, kind == EventKind::method_rundown);
  if (kind == EventKind::native_offsets) on_offsets(event);
  if (kind == EventKind::module_rundown) on_module(event.payload);
  if (kind != EventKind::rundown_complete) return;
  for (Body& body : std::exchange(waiting_, {})) resolve(std::move(body));
  halves_.clear();
}

void SourceLines::on_method(const nettrace::Event& event, bool is_in_rundown) {
  Body half = std::exchange(halves_[event.thread], {});
  const std::optional<MethodRecord> method = parse_method(event);
  if (!method || method->is_dynamic) return;
  ByteCursor names(method->type_and_name);
  if (guess_owner(read_utf16(names) + '.') != Owner::user) return;

  Body body{method->id, method->module, method->start, method->size, method->token};
  if (!is_in_rundown) {
    halves_[event.thread] = std::move(body);
  } else if (waiting_.size() < kMaxWaiting) {
    if (half.method == method->id) body.offsets = std::move(half.offsets);
    waiting_.push_back(std::move(body));
  }
}

void SourceLines::on_offsets(const nettrace::Event& event) {
  ByteCursor payload(event.payload);
  const auto method = payload.fixed<std::uint64_t>();
  payload.take(9);  // The version of its code, and which part of that this is.
  std::vector<Offset> offsets(payload.fixed<std::uint16_t>());
  for (Offset& offset : offsets) offset.il = payload.fixed<std::int32_t>();
  for (Offset& offset : offsets) offset.native = payload.fixed<std::uint32_t>();
  if (!payload.ok()) return;

  Body& half = halves_[event.thread];
  if (event.type->provider == kRundownProvider) {
    half = {.method = method, .offsets = std::move(offsets)};
  } else if (half.method == method) {
    half.offsets = std::move(offsets);
    resolve(std::exchange(half, {}));
  }
}

void SourceLines::on_module(Bytes payload) {
  ByteCursor cursor(payload);
  const auto id = cursor.fixed<std::uint64_t>();
  cursor.take(16);  // Its assembly, and flags.
  std::string path = read_utf16(cursor);
  take_utf16(cursor);  // The path of precompiled code.
  cursor.take(2);
  const auto pdb_id = cursor.fixed<nettrace::Guid>();
  // Once a module is unloaded, another can get its id.
  if (Module& known = modules_[id]; cursor.ok() && known.pdb_id != pdb_id) known = {std::move(path), pdb_id};
}

// A PDB from another build would give wrong lines, so it must have the id that the loaded module asks for.
const PortablePdb* SourceLines::pdb_of(std::uint64_t module) {
  const auto known = modules_.find(module);
  if (known == modules_.end()) return nullptr;
  auto& [path, pdb_id, was_looked_up, pdb] = known->second;
  if (!std::exchange(was_looked_up, true)) {
    pdb = PortablePdb::parse(read_file_(std::filesystem::path(path).replace_extension(".pdb")));
    if (!pdb || pdb->id() != pdb_id) pdb = PortablePdb::parse(embedded_pdb_of(read_file_(path)));
    if (pdb && pdb->id() != pdb_id) pdb.reset();
  }
  return pdb ? &*pdb : nullptr;
}

void SourceLines::resolve(Body body) {
  const PortablePdb* pdb = pdb_of(body.module);
  const std::optional<MethodSource> source = pdb == nullptr ? std::nullopt : pdb->source_of(body.token);
  if (!source) return;
  MethodLines lines{body.start, body.size, source->file, source->await_lines};
  std::ranges::stable_sort(body.offsets, {}, &Offset::native);
  for (const Offset offset : body.offsets) {
    if (offset.il < 0) continue;
    const std::uint32_t line = source->line_at(static_cast<std::uint32_t>(offset.il));
    if (line != (lines.rows.empty() ? 0 : lines.rows.back().line))
      lines.rows.push_back({offset.native, line});
  }
  on_lines_(lines);
}

}  // namespace longpole::dotnet
