#include "support/dotnet_script.h"

#include "base/utf16.h"
#include "runtimes/dotnet/wire/runtime_events.h"
#include "support/files.h"
#include "support/run_longpole.h"

namespace longpole {
namespace {

using U16 = std::uint16_t;
using U32 = std::uint32_t;
using U64 = std::uint64_t;

// 2026-01-01T00:00:00Z.
constexpr WallTime kStart{1'767'225'600 * kSecond};

void add_zeros(ByteWriter& out, std::size_t count) {
  out.append(std::vector<std::uint8_t>(count));
}

}  // namespace

DotnetScript::DotnetScript()
    : writer_({.start = kStart}, [this](Bytes bytes) { bytes_ += as_text(bytes); }) {}

void DotnetScript::event(U32 id, const ByteWriter& payload, const Stack& stack, bool is_rundown) {
  const std::string provider(is_rundown ? dotnet::kRundownProvider : dotnet::kRuntimeProvider);
  now_ += kMicrosecond;
  writer_.write({.type = types_.intern({provider, id}),
                 .ticks = now_,
                 .thread = ThreadId{7},
                 .stack = stack,
                 .payload = payload.bytes()});
}

void DotnetScript::method(U32 id, Address start, const std::string& name, bool is_rundown) {
  const std::string type = name.substr(0, name.find("::"));
  ByteWriter payload;
  add_zeros(payload, 16);
  payload.fixed<U64>(start).fixed<U32>(0x100).fixed<U32>(0).fixed<U32>(type == "dynamicClass" ? 1 : 0);
  write_utf16(payload, type);
  write_utf16(payload, name.substr(type.size() + 2));
  write_utf16(payload, "void ()");
  event(id, payload, {}, is_rundown);
}

void DotnetScript::rundown(const std::map<Address, std::string>& methods) {
  for (const auto& [start, name] : methods) method(144, start, name, true);
  event(146, {}, {}, true);
}

void DotnetScript::allocate(const Stack& stack, U64 bytes, Address address, const std::string& type) {
  ByteWriter payload;
  add_zeros(payload, 10);
  payload.fixed<U64>(bytes).fixed<U64>(0);
  write_utf16(payload, type);
  event(10, payload.fixed<U32>(0).fixed<U64>(address).fixed<U64>(24), stack);
}

void DotnetScript::sample(const Stack& stack, U64 object_size) {
  ByteWriter payload;
  add_zeros(payload, 14);
  write_utf16(payload, "T");
  event(303, payload.fixed<U64>(0).fixed<U64>(object_size).fixed<U64>(0), stack);
}

void DotnetScript::sampling_scale(double scale) {
  writer_.write({.type = types_.intern(dotnet::sampling_scale_type()),
                 .ticks = now_,
                 .payload = ByteWriter().fixed<double>(scale).bytes()});
}

void DotnetScript::mark(dotnet::MarkKind kind, const ByteWriter& payload) {
  writer_.write({.type = types_.intern(dotnet::mark_type(kind)), .ticks = now_, .payload = payload.bytes()});
}

void DotnetScript::collect(const Stack& stack, const Gc& gc) {
  suspend();
  trigger(stack);
  end(start(gc), gc);
  restart();
}

void DotnetScript::suspend(U32 reason) {
  event(9, ByteWriter().fixed<U32>(reason).fixed<U32>(0));
}

void DotnetScript::trigger(const Stack& stack) {
  event(35, ByteWriter().fixed<U32>(0), stack);
}

void DotnetScript::restart() {
  event(3, {});
}

void DotnetScript::list_generations(const Gc& gc) {
  for (const auto& [generation, range] : gc.generations) {
    event(23, ByteWriter()
                  .fixed<std::uint8_t>(generation)
                  .fixed<U64>(range.start)
                  .fixed<U64>(generation == 1 ? range.length : 0)
                  .fixed<U64>(range.length));
  }
}

U32 DotnetScript::start(const Gc& gc, bool is_background) {
  event(1, ByteWriter()
               .fixed<U32>(++collections_)
               .fixed<U32>(gc.generation)
               .fixed<U32>(gc.reason)
               .fixed<U32>(is_background ? 1 : 0));
  list_generations(gc);
  return collections_;
}

void DotnetScript::end(U32 number, const Gc& gc) {
  for (const Range& range : gc.survivors) {
    ByteWriter payload;
    payload.fixed<U32>(0).fixed<U32>(1).fixed<U16>(0).fixed<U64>(range.start);
    if (range.moved_to != 0) payload.fixed<U64>(range.moved_to);
    event(range.moved_to != 0 ? 22 : 21, payload.fixed<U64>(range.length));
  }
  ByteWriter history;
  add_zeros(history, 82);
  add_zeros(history.fixed<U32>(1).fixed<U64>(gc.young_bytes), 72);
  event(204, history);
  list_generations(gc);
  event(2, ByteWriter().fixed<U32>(number).fixed<U32>(gc.generation));
  ByteWriter stats;
  add_zeros(stats.fixed<U64>(gc.heap_bytes), 64);
  add_zeros(stats.fixed<U64>(gc.finalizable), 30);
  event(4, stats);
}

std::string DotnetScript::bytes() {
  writer_.finish();
  return bytes_;
}

checked_json::Document DotnetScript::memory(std::vector<std::string> flags) {
  const TempFolder folder;
  flags.insert(flags.begin(), {"memory", "--json", folder.add("script.nettrace", bytes())});
  const Outcome outcome = run_longpole(flags);
  return parse_json(outcome.exit_code == 0 ? outcome.out : outcome.err);
}

std::vector<std::string> rows_of(const JsonValue& list, const char* field) {
  std::vector<std::string> rows;
  for (const JsonValue& row : list.GetArray()) {
    rows.push_back(std::string(row["function"].GetString()) + "=" + std::to_string(row[field].GetUint64()));
  }
  return rows;
}

std::vector<std::string> warning_codes(const JsonValue& answer) {
  std::vector<std::string> codes;
  for (const JsonValue& warning : answer["warnings"].GetArray())
    codes.emplace_back(warning["code"].GetString());
  return codes;
}

}  // namespace longpole
