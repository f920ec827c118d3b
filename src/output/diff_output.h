// What `diff` prints.
#pragma once

#include <string>

#include "analysis/compare/changes.h"
#include "base/warnings.h"
#include "output/text/text_style.h"

namespace longpole {

std::string diff_text(const Changes& changes, const StackTable& stacks, TextStyle style);
std::string diff_json(const Changes& changes, const StackTable& stacks, const Warnings& warnings);

}  // namespace longpole
