#pragma once

#include <string>
#include <string_view>

namespace longpole {

// The statement on one line, without its comments, and with "?" for each string and number. Its parameters,
// such as @id and $1, stay. The result is never longer than `sql`.
std::string sql_without_literals(std::string_view sql);

}  // namespace longpole
