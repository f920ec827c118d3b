#include "base/sql_literals.h"

#include <gmock/gmock.h>

namespace longpole {
namespace {

TEST(SqlLiterals, AreRemovedWhileParametersAndNamesStay) {
  const std::vector<std::pair<std::string, std::string>> cases{
      {"SELECT a1 FROM t2 WHERE b = 12.5e3 AND c = @p0 AND d = $1",
       "SELECT a1 FROM t2 WHERE b = ? AND c = @p0 AND d = $1"},
      {"SELECT \"it's 1\", `2` FROM t WHERE a = 'x''y' AND b = N'z'",
       "SELECT \"it's 1\", `2` FROM t WHERE a = ? AND b = N?"},
      {"-- key=a\nSELECT /* it's b */ 0xFF,\r\n\t$$c$$, $tag$d$$e$tag$ ", "SELECT ?, ?, ?"},
      {R"(SELECT 'a\' secret', 'other secret')", "SELECT ?"},
      {R"(SELECT 'C:\', 'secret')", "SELECT ?"},
      {"SELECT 'never closed", "SELECT ?"},
      {"$", "$"},
      {"", ""}};
  for (const auto& [sql, safe] : cases) {
    EXPECT_EQ(sql_without_literals(sql), safe);
    EXPECT_EQ(sql_without_literals(safe), safe);
  }
}

}  // namespace
}  // namespace longpole
