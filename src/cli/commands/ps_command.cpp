#include <memory>

#include "cli/command.h"
#include "cli/options/options.h"
#include "cli/terminal/console.h"
#include "output/listings/process_table.h"
#include "queries/sources/process_list.h"

namespace longpole {

Command ps_command() {
  const auto json = std::make_shared<bool>(false);
  return {"ps",
          "List the Go and .NET processes here, with their versions and ports",
          "It reads /proc, and connects to nothing.",
          {json_option(*json)},
          [json](Warnings& warnings) {
            const std::vector<ServiceProcess> processes = list_service_processes();
            print(*json ? process_table_json(processes, warnings)
                        : process_table_text(processes, output_style()));
            return 0;
          }};
}

}  // namespace longpole
