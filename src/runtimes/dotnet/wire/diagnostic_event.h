// The events of ASP.NET Core, EF Core and HttpClient that the runtime passes on from their DiagnosticSources.
// Each has only the fields that our session asks for.
#pragma once

#include <string>
#include <string_view>
#include <utility>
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

struct DiagnosticEvent {
  std::string source;
  std::string name;
  std::vector<std::pair<std::string, std::string>> fields;

  // Of a payload that is cut short, it gives the whole fields.
  static DiagnosticEvent parse(Bytes payload);
  [[nodiscard]] ByteWriter payload() const;
  // Null if it lacks the field.
  [[nodiscard]] const std::string* find(std::string_view key) const;
  // Empty if it lacks the field.
  [[nodiscard]] std::string_view operator[](std::string_view key) const;
};

}  // namespace longpole::dotnet
