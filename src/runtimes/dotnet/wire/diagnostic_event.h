// The events of ASP.NET Core, EF Core and HttpClient that the runtime passes on from their DiagnosticSources.
// Each has only the fields that our session asks for.
#pragma once

#include <algorithm>
#include <deque>
#include <string>
#include <string_view>
#include <vector>

#include "base/byte_writer.h"
#include "base/bytes.h"

namespace longpole::dotnet {

inline constexpr std::string_view kRouteEvent = "Microsoft.AspNetCore.Routing.EndpointMatched";
inline constexpr std::string_view kActionEvent = "Microsoft.AspNetCore.Mvc.BeforeAction";
// One or the other comes just before a request stops.
inline constexpr std::string_view kResponseEvent = "Microsoft.AspNetCore.Hosting.EndRequest";
inline constexpr std::string_view kFailureEvent = "Microsoft.AspNetCore.Hosting.UnhandledException";
inline constexpr std::string_view kHttpCallEvent = "System.Net.Http.Request";
// An event with this field starts a query, whichever library it is from.
inline constexpr std::string_view kSqlField = "CommandText";

// Every request has several of these events, so one object reads them all, and keeps its memory.
class DiagnosticEvent {
 public:
  struct Field {
    std::string_view key;
    std::string_view value;
  };

  DiagnosticEvent() = default;
  DiagnosticEvent(const DiagnosticEvent&) = delete;
  DiagnosticEvent& operator=(const DiagnosticEvent&) = delete;

  // Of a payload that is cut short, it gives the whole fields. Its texts last until the next call.
  void read(Bytes payload);
  [[nodiscard]] ByteWriter payload() const;
  // Null if it lacks the field.
  [[nodiscard]] const std::string_view* find(std::string_view key) const {
    const auto field = std::ranges::find(fields, key, &Field::key);
    return field == fields.end() ? nullptr : &field->value;
  }
  // Empty if it lacks the field.
  [[nodiscard]] std::string_view operator[](std::string_view key) const {
    const std::string_view* value = find(key);
    return value == nullptr ? std::string_view() : *value;
  }

  std::string_view source;
  std::string_view name;
  std::vector<Field> fields;

 private:
  bool read_ascii(Bytes payload);

  std::string ascii_;
  std::deque<std::string> texts_;  // If any is not ASCII.
};

}  // namespace longpole::dotnet
