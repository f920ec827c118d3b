#include <memory>

#include "capture/process_list.h"
#include "cli/command.h"
#include "cli/console.h"
#include "cli/options.h"
#include "output/process_table.h"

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
