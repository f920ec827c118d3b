// Gives an answer for each service, where the files are of both runtimes.
#pragma once

#include <functional>
#include <span>
#include <string>
#include <vector>

#include "base/warnings.h"
#include "queries/sources/services.h"

namespace longpole {

// A service that `answer` throws an Error for is left out with a warning, unless all are.
void for_each_service(std::span<const Service> services, Warnings& warnings,
                      const std::function<void(const Service&)>& answer);

// `answer` returns one service's whole answer, as text or as JSON, with warnings of its own. Sources of one
// runtime are a single service with no name, whose answer is printed as it is.
void print_each_service(const std::vector<SourceOptions>& sources, bool as_json, Warnings& warnings,
                        const std::function<std::string(const Service&, Warnings&)>& answer);

}  // namespace longpole
