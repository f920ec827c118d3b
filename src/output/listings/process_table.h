#pragma once

#include <span>
#include <string>

#include "base/warnings.h"
#include "model/service_process.h"
#include "output/text/text_style.h"

namespace longpole {

std::string process_table_text(std::span<const ServiceProcess> processes, TextStyle style);
std::string process_table_json(std::span<const ServiceProcess> processes, const Warnings& warnings);

}  // namespace longpole
