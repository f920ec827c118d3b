#include "runtimes/dotnet/heap/heap_types.h"

#include <algorithm>
#include <array>

#include "base/text.h"
#include "runtimes/dotnet/symbols/code_owner.h"
#include "runtimes/dotnet/symbols/demangle.h"

namespace longpole::dotnet {
namespace {

using namespace std::string_view_literals;

constexpr std::string_view kStaticField = "[static var ";
constexpr std::string_view kBackingField = ">k__BackingField";
constexpr std::array kCallbackTypes{"System.EventHandler"sv, "System.Action"sv, "System.Func<"sv};
constexpr std::array kQueueTypes{
    "System.Threading.Channels."sv, "System.Collections.Concurrent.ConcurrentQueue<"sv,
    "System.Collections.Concurrent.BlockingCollection<"sv, "System.Collections.Generic.Queue<"sv};

// "List`1[Shop.Order[]]" becomes "List<Shop.Order[]>", as a .gcdump has it.
std::string with_angle_brackets(std::string_view name) {
  std::string spelled;
  for (std::size_t at = 0; at < name.size(); ++at) {
    const std::size_t after_rank = name[at] == '[' ? name.find_first_not_of(',', at + 1) : at;
    if (name[at] == '`') {
      while (at + 1 < name.size() && is_digit(name[at + 1])) ++at;
    } else if (name[at] == '[' && after_rank != std::string_view::npos && name[after_rank] == ']') {
      spelled += name.substr(at, after_rank + 1 - at);
      at = after_rank;
    } else {
      spelled += name[at] == '[' ? '<' : name[at] == ']' ? '>' : name[at];
    }
  }
  return spelled;
}

// The runtime gives the type of the field's value and the field's name, but not the class that declares it.
HeapGraph::Type static_field_in(std::string_view name) {
  name = name.substr(kStaticField.size(), name.size() - kStaticField.size() - 1);
  name = name.substr(name.rfind('.') + 1);
  if (name.starts_with('<') && name.ends_with(kBackingField))
    name = name.substr(1, name.size() - kBackingField.size() - 1);
  return {std::string(name), HeapGraph::Role::static_field};
}

// "AsyncStateMachineBox<Result,Shop.Feed+<RunAsync>d__2>" is the running method Shop.Feed.RunAsync.
std::string async_method_in(std::string_view name) {
  const std::size_t method = name.rfind("+<");
  if (!name.starts_with("AsyncStateMachineBox<") || method == std::string_view::npos) return "";
  const std::size_t start = name.rfind(',', method) + 1;
  const std::string_view machine = name.substr(start, name.size() - start - 1);
  return start == 0 || machine.substr(0, method - start).find_first_of("<>") != std::string_view::npos
             ? ""
             : demangle_method(machine, "MoveNext");
}

// A nested type's name has neither its namespace nor its outer type, so only its assembly says whose it is.
Owner owner_of_type(std::string_view name, std::string_view module) {
  const bool has_namespace = contains(name.substr(0, name.find('<')), ".");
  module = module.substr(module.find_last_of("/\\") + 1);
  if (!module.ends_with(".dll") && !module.ends_with(".exe"))
    return has_namespace ? guess_owner(name) : Owner::dependency;
  return std::min(guess_owner(module), has_namespace ? guess_owner(name) : Owner::user);
}

HeapGraph::Type classify(std::string_view name, std::string_view module) {
  if (name.starts_with(kStaticField) && name.ends_with(']')) return static_field_in(name);
  if (name == "[finalizer Handles]") return {"the finalizer queue", HeapGraph::Role::finalizer_queue};
  if (name == "[local vars]") return {"local variables of running methods", HeapGraph::Role::root_group};
  if (name == "UNDEFINED" ||
      (name.starts_with('[') && name.ends_with(']') && !name.starts_with("[]") && !name.starts_with("[RCW")))
    return {std::string(name), HeapGraph::Role::root_group};

  // A .gcdump splits a type by the size of its objects, and turns the compiler's "<>" into "[]".
  std::string spelled = with_angle_brackets(name.substr(0, name.find(" (Bytes > ")));
  if (spelled.starts_with("[]")) spelled.replace(0, 2, "<>");
  if (const std::string method = async_method_in(spelled); !method.empty())
    return {.name = method + " (async)", .owner = guess_owner(method)};
  const std::string_view plain = std::string_view(spelled).substr(0, spelled.find('<'));
  return {.name = spelled,
          .owner = owner_of_type(spelled, module),
          .is_array = spelled.ends_with(']'),
          .is_callback = starts_with_any(spelled, kCallbackTypes) || plain.ends_with("EventHandler"),
          .is_queue = starts_with_any(spelled, kQueueTypes),
          .is_generated = spelled.starts_with('<')};
}

}  // namespace

std::uint32_t HeapTypes::intern(std::string_view name, std::string_view module) {
  HeapGraph::Type type = classify(name, module);
  const auto [entry, is_new] = indexes_.try_emplace({type.name, type.role}, types_.size());
  // Nested types of different assemblies can have one name. It is then nobody's holder.
  if (!is_new) types_[entry->second].owner = std::min(types_[entry->second].owner, type.owner);
  if (is_new) types_.push_back(std::move(type));
  return entry->second;
}

}  // namespace longpole::dotnet
