#include "runtimes/dotnet/symbols/code_map.h"

#include "base/utf16.h"
#include "runtimes/dotnet/symbols/demangle.h"

namespace longpole::dotnet {
namespace {

constexpr std::uint32_t kDynamicFlag = 1;

}  // namespace

std::optional<MethodRecord> parse_method(const nettrace::Event& event) {
  ByteCursor cursor(event.payload);
  MethodRecord record;
  record.id = cursor.fixed<std::uint64_t>();
  record.module = cursor.fixed<std::uint64_t>();
  record.start = cursor.fixed<Address>();
  record.size = cursor.fixed<std::uint32_t>();
  record.token = cursor.fixed<std::uint32_t>();
  record.is_dynamic = (cursor.fixed<std::uint32_t>() & kDynamicFlag) != 0;
  record.type_and_name = cursor.rest();
  const bool has_code = record.size > 0 && record.start + record.size > record.start;
  return cursor.ok() && has_code ? std::optional(record) : std::nullopt;
}

CodeMap::Methods::const_iterator CodeMap::first_overlapping(const MethodRecord& record) const {
  const auto after = methods_.upper_bound(record.start);
  if (after != methods_.begin()) {
    const auto before = std::prev(after);
    if (record.start - before->first < before->second.size) return before;
  }
  return after != methods_.end() && after->first - record.start < record.size ? after : methods_.end();
}

bool CodeMap::knows(const MethodRecord& record) const {
  return first_overlapping(record) != methods_.end();
}

void CodeMap::load(const MethodRecord& record, Nanos time) {
  unload(record);
  insert(record, time);
}

void CodeMap::add_if_unknown(const MethodRecord& record) {
  if (!knows(record)) insert(record, -kForever);
}

void CodeMap::unload(const MethodRecord& record) {
  for (auto old = first_overlapping(record); old != methods_.end(); old = first_overlapping(record)) {
    name_bytes_ -= old->second.type.size() + old->second.name.size();
    if (old->second.name == "MoveNext")
      std::erase(async_starts_[std::string(state_machine_name(old->second.type))], old->first);
    methods_.erase(old);
    ++removals_;
  }
}

void CodeMap::insert(const MethodRecord& record, Nanos time) {
  if (methods_.size() >= kMaxMethods || name_bytes_ >= kMaxNameBytes) return;
  ByteCursor names(record.type_and_name);
  Method method{record.start, record.size, record.is_dynamic, time, read_utf16(names), read_utf16(names)};
  if (!names.ok()) return;
  name_bytes_ += method.type.size() + method.name.size();
  if (method.name == "MoveNext")
    async_starts_[std::string(state_machine_name(method.type))].push_back(record.start);
  methods_.emplace(record.start, std::move(method));
}

std::vector<Method*> CodeMap::async_methods(const std::string& name) {
  std::vector<Method*> found;
  if (const auto starts = async_starts_.find(name); starts != async_starts_.end()) {
    for (const Address start : starts->second) found.push_back(&methods_.at(start));
  }
  return found;
}

void CodeMap::add_lines(MethodLines lines) {
  if (name_bytes_ >= kMaxNameBytes) return;
  const auto [known, is_new] = lines_.try_emplace(lines.start);
  if (is_new)
    name_bytes_ += sizeof lines + lines.file.size() +
                   (lines.rows.size() + lines.await_lines.size()) * sizeof(MethodLines::Row);
  known->second = std::move(lines);
}

const MethodLines* CodeMap::lines_of(const Method& method) const {
  const auto known = lines_.find(method.start);
  return known == lines_.end() || known->second.size != method.size || method.is_dynamic ? nullptr
                                                                                         : &known->second;
}

Method* CodeMap::find(Address address, Nanos time) {
  const auto after = methods_.upper_bound(address);
  if (after == methods_.begin()) return nullptr;
  auto& [start, method] = *std::prev(after);
  return address - start < method.size && method.loaded_at <= time ? &method : nullptr;
}

}  // namespace longpole::dotnet
