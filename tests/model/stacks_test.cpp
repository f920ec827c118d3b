#include "model/stacks.h"

#include <gtest/gtest.h>

namespace longpole {
namespace {

std::string_view blamed_in_query(StackTable& stacks) {
  StackId stack{};
  for (const auto& [name, owner] :
       {std::pair("main.serve", Owner::user), std::pair("store.Load", Owner::user),
        std::pair("pq.query", Owner::dependency), std::pair("net.Read", Owner::standard_library)}) {
    stack = stacks.intern({stack, stacks.intern_function(name, "", owner)});
  }
  return stacks.name(stacks.best_owned_frame(stack));
}

TEST(StackTable, BlamesTheUsersInnermostFrame) {
  StackTable stacks;
  EXPECT_EQ(blamed_in_query(stacks), "store.Load");
}

TEST(StackTable, LetsPrefixesSayWhoseCodeItIs) {
  StackTable narrower({"main."});
  EXPECT_EQ(blamed_in_query(narrower), "main.serve");
  StackTable wider({"main.", "pq."});
  EXPECT_EQ(blamed_in_query(wider), "pq.query");
}

}  // namespace
}  // namespace longpole
