// What the memory and watch commands share.
#pragma once

#include <string>
#include <vector>

#include "cli/options/source_arguments.h"
#include "queries/memory/memory_query.h"

namespace longpole {

struct MemoryArguments : SourceArguments {
  MemoryQuery query;
  std::vector<std::string> app_prefixes;
  bool all = false;
  bool json = false;
};

// The sources, --pid, --allocations, --app, --json and the options for live targets.
std::vector<Option> memory_options(MemoryArguments& arguments, std::string source_name,
                                   std::string source_help);

// `files` can be read again by a follow-up command.
std::string format_memory(const MemoryAnswer& answer, const MemoryArguments& arguments,
                          const std::vector<std::string>& files, const StackTable& stacks, bool is_summary,
                          const Warnings& warnings);

}  // namespace longpole
