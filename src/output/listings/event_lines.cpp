#include "output/listings/event_lines.h"

#include <fmt/format.h>

#include <variant>

#include "base/text.h"
#include "output/json/json.h"

namespace longpole {
namespace {

std::string id_text(ListedEvent::Id id) {
  return std::to_string(index_of(id));
}

std::string field_text(const ListedEvent::Field& field, const StackTable& stacks) {
  if (const auto* number = std::get_if<std::uint64_t>(&field.value)) return std::to_string(*number);
  if (const auto* number = std::get_if<std::int64_t>(&field.value)) return std::to_string(*number);
  if (const auto* number = std::get_if<double>(&field.value)) return fmt::to_string(*number);
  if (const auto* id = std::get_if<ListedEvent::Id>(&field.value)) return id_text(*id);
  if (const auto* stack = std::get_if<StackId>(&field.value))
    return printable(function_label(stacks, *stack));
  const std::string text = printable(std::get<std::string_view>(field.value));
  return text.empty() || contains(text, " ") ? '"' + text + '"' : text;
}

}  // namespace

std::string event_text(const ListedEvent& event, const StackTable& stacks, bool with_stacks,
                       TextStyle style) {
  const auto tagged = [](char tag, const auto& id) { return id ? fmt::format("{}{}", tag, *id) : "-"; };
  std::string text = fmt::format("{:4}.{:09}  {:8} {:7} {}", event.time / kSecond, event.time % kSecond,
                                 tagged('T', event.thread), tagged('G', event.goroutine),
                                 style.strong(printable(event.type)));
  for (const ListedEvent::Field& field : event.fields) {
    text += fmt::format(" {}={}", printable(field.name), field_text(field, stacks));
  }
  text += '\n';
  if (with_stacks) text += style.faint(stack_lines(stacks, event.stack, "                  "));
  return text;
}

std::string event_json(const ListedEvent& event, const StackTable& stacks, bool with_stacks) {
  Json json;
  json.field("type", event.type);
  json.field("time_ns", event.time);
  if (event.wall_time) json.field("time", format_rfc3339(*event.wall_time));
  if (event.thread) json.field("thread", fmt::to_string(*event.thread));
  if (event.goroutine) json.field("goroutine", fmt::to_string(*event.goroutine));
  json.key("fields").object([&] {
    for (const auto& [name, value] : event.fields) {
      json.key(name);
      if (const auto* number = std::get_if<std::uint64_t>(&value)) json.value(*number);
      if (const auto* number = std::get_if<std::int64_t>(&value)) json.value(*number);
      if (const auto* number = std::get_if<double>(&value)) json.value(*number);
      if (const auto* id = std::get_if<ListedEvent::Id>(&value)) json.value(id_text(*id));
      if (const auto* text = std::get_if<std::string_view>(&value)) json.value(*text);
      if (const auto* stack = std::get_if<StackId>(&value)) json.stack(stacks, *stack);
    }
  });
  if (with_stacks) json.key("stack").stack(stacks, event.stack);
  return json.finish({});
}

std::string warnings_json(const Warnings& warnings) {
  Json json;
  json.field("type", "warnings");
  return json.finish(warnings);
}

}  // namespace longpole
