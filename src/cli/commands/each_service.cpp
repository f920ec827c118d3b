#include "cli/commands/each_service.h"

#include <fmt/format.h>

#include <vector>

#include "cli/terminal/console.h"
#include "output/json/json.h"

namespace longpole {

void for_each_service(std::span<const Service> services, Warnings& warnings,
                      const std::function<void(const Service&)>& answer) {
  std::vector<std::string> failures;
  for (const Service& service : services) {
    try {
      answer(service);
    } catch (const Error& error) {
      failures.push_back(fmt::format("{}: {}", service.name, error.what()));
      if (failures.size() == services.size()) throw;
    }
  }
  if (!failures.empty()) warnings.add(Warning::service_skipped, fmt::format("{}", fmt::join(failures, "; ")));
}

void print_each_service(const std::vector<SourceOptions>& sources, bool as_json, Warnings& warnings,
                        const std::function<std::string(const Service&, Warnings&)>& answer) {
  const std::vector<Service> services = split_by_service(sources);
  if (services.empty()) {
    print(answer({"", sources}, warnings));
    return;
  }
  std::vector<std::string> answers;
  for_each_service(services, warnings, [&](const Service& service) {
    Warnings own;
    answers.push_back(answer(service, own));
    if (!as_json) print((answers.size() > 1 ? "\n" : "") + answers.back());
    flush_output();
    print_warnings(own);
  });
  if (!as_json) return;
  Json json;
  json.key("services").array(answers, [&](const std::string& each) { json.raw(each); });
  print(json.finish(warnings));
}

}  // namespace longpole
