#include "runtimes/dotnet/symbols/code_owner.h"

#include <algorithm>
#include <array>
#include <string>

#include "base/text.h"
#include "model/memory.h"

namespace longpole::dotnet {
namespace {

using namespace std::string_view_literals;

// Glue that the runtime or its service container generates, or that it calls into to allocate.
constexpr std::array kRuntimePrefixes{"IL_STUB_"sv,
                                      "InvokeStub_"sv,
                                      "ResolveService"sv,
                                      "Interop."sv,
                                      "Internal."sv,
                                      "System.Runtime.CompilerServices."sv,
                                      "System.Runtime.RuntimeImports."sv};

constexpr std::array kStandardPrefixes{"System."sv, "Microsoft."sv, "<PrivateImplementationDetails>"sv,
                                       "<>"sv};

// Compiled expression trees come first: their names say nothing, so their caller is the better answer.
constexpr std::array kDependencyPrefixes{
    "lambda_method"sv, "CallSite."sv,    "Amazon."sv,         "Autofac."sv,
    "AutoMapper."sv,   "Azure."sv,       "Castle."sv,         "Confluent."sv,
    "CsvHelper."sv,    "Dapper."sv,      "Elastic."sv,        "FluentValidation."sv,
    "Google."sv,       "Grpc."sv,        "Hangfire."sv,       "HotChocolate."sv,
    "log4net."sv,      "MassTransit."sv, "MediatR."sv,        "MessagePack."sv,
    "MongoDB."sv,      "MySql."sv,       "MySqlConnector."sv, "Newtonsoft."sv,
    "NHibernate."sv,   "NLog."sv,        "Npgsql."sv,         "OpenTelemetry."sv,
    "Oracle."sv,       "Orleans."sv,     "Polly."sv,          "Prometheus."sv,
    "ProtoBuf."sv,     "Quartz."sv,      "RabbitMQ."sv,       "RestSharp."sv,
    "Serilog."sv,      "SixLabors."sv,   "StackExchange."sv,  "Swashbuckle."sv,
    "YamlDotNet."sv,   "Yarp."sv,        "Flurl."sv,          "LinqToDB."sv,
    "Marten."sv,       "NATS."sv,        "Pomelo."sv,         "Refit."sv};

}  // namespace

Owner guess_owner(std::string_view function) {
  if (starts_with_any(function, kRuntimePrefixes)) return Owner::runtime;
  if (function == kUnnamedFunction || starts_with_any(function, kStandardPrefixes)) {
    return Owner::standard_library;
  }
  return starts_with_any(function, kDependencyPrefixes) ? Owner::dependency : Owner::user;
}

Owner guess_owner_in_profile(std::string_view function, std::string_view assembly) {
  std::string name(function);
  std::ranges::replace(name, '!', '.');
  const Owner by_name = guess_owner(name.starts_with("Unknown-Type.") ? kUnnamedFunction : name);
  return assembly.empty() ? by_name : std::min(by_name, guess_owner(std::string(assembly) + '.'));
}

bool is_managed_name(std::string_view function) {
  return function.starts_with("System.") || function.starts_with("Microsoft.") ||
         contains(function.substr(0, function.find_first_of("([<")), "!");
}

// As in "Shop.Stock+StockClient".
bool is_generated_client(std::string_view type) {
  const std::size_t plus = type.find('+');
  if (plus == std::string_view::npos || !type.ends_with("Client")) return false;
  const std::string_view service = type.substr(0, plus).substr(type.rfind('.', plus) + 1);
  const std::string_view nested = type.substr(plus + 1);
  return nested.starts_with(service) && nested.substr(service.size()) == "Client";
}

bool is_compilers_method(std::string_view method) {
  return method.starts_with("<>n__") || method == "<Clone>$";
}

bool emits_own_methods(std::string_view caller, Owner owner) {
  constexpr std::array kEmitters{"Microsoft."sv, "System.Text."sv, "System.Xml."sv,
                                 "System.Runtime.Serialization."sv};
  return owner == Owner::dependency || starts_with_any(caller, kEmitters);
}

bool dispatches(std::string_view function) {
  constexpr std::array kDispatchers{"Microsoft.AspNetCore.Mvc.Infrastructure."sv,
                                    "Microsoft.AspNetCore.Builder."sv,
                                    "Microsoft.AspNetCore.Http.RequestDelegateFactory."sv, kGrpcHandlers};
  return starts_with_any(function, kDispatchers) || contains(function, "Middleware.") ||
         contains(function, "MiddlewareImpl.");
}

}  // namespace longpole::dotnet
