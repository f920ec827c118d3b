#include "runtimes/dotnet/symbols/demangle.h"

#include <gtest/gtest.h>

#include <random>

#include "runtimes/dotnet/symbols/code_owner.h"

namespace longpole::dotnet {
namespace {

TEST(Demangle, GivesTheNamesInTheSource) {
  EXPECT_EQ(demangle_method("N.C", "M"), "N.C.M");
  EXPECT_EQ(demangle_method("N.C+Inner", ".ctor"), "N.C.Inner..ctor");
  EXPECT_EQ(demangle_method("N.C+<M>d__3", "MoveNext"), "N.C.M");
  EXPECT_EQ(demangle_method("N.C+<M>d__3`1[System.Int32]", "MoveNext"), "N.C.M");
  EXPECT_EQ(demangle_method("N.C+<>c__DisplayClass1_0", "<M>b__0"), "N.C.M.lambda1");
  EXPECT_EQ(demangle_method("N.C+<>c__DisplayClass9_0+<<M>b__1>d", "MoveNext"), "N.C.M.lambda2");
  EXPECT_EQ(demangle_method("N.C", "<M>g__Local|0_0"), "N.C.M.Local");
  EXPECT_EQ(demangle_method("N.C+<<M>g__Local|0_0>d", "MoveNext"), "N.C.M.Local");
  EXPECT_EQ(demangle_method("Program+<<Main>$>d__0", "MoveNext"), "Program.Main");
  EXPECT_EQ(demangle_method("dynamicClass", "M"), "M");
}

TEST(Demangle, KeepsTwoHandlersOfOneMethodApart) {
  EXPECT_EQ(demangle_method("Program+<>c", "<<Main>$>b__0_0"), "Program.Main.lambda1");
  EXPECT_EQ(demangle_method("Program+<>c+<<<Main>$>b__0_11>d", "MoveNext"), "Program.Main.lambda12");
}

TEST(Demangle, SpellsGenericsAsCSharpDoes) {
  EXPECT_EQ(demangle_method("N.C`1[System.__Canon]", "M"), "N.C<T>.M");
  EXPECT_EQ(demangle_method("N.C`1+<M>d__1[N.T]", "MoveNext"), "N.C<N.T>.M");
  EXPECT_EQ(demangle_type("D`2+Entry[A,L`1[B[]]][]"), "D<A, L<B[]>>.Entry[]");
  EXPECT_EQ(demangle_type("System.Byte[,][]"), "System.Byte[,][]");
}

TEST(Demangle, AnyTextGivesANameOfBoundedSize) {
  constexpr std::string_view kAlphabet = "<<>>[[]]`+,_|9bdgc";
  std::mt19937 random(1);  // NOLINT(cert-msc32-c, cert-msc51-cpp): the same texts on every run.
  for (int round = 0; round < 20'000; ++round) {
    std::string text(random() % 24, ' ');
    for (char& letter : text) letter = kAlphabet[random() % kAlphabet.size()];
    ASSERT_LT(demangle_method(text, text).size(), 1000) << text;
  }
}

TEST(DotnetOwner, GoesByNamespace) {
  EXPECT_EQ(guess_owner("Shop.Cart.Load"), Owner::user);
  EXPECT_EQ(guess_owner("SystemOfRecord.Load"), Owner::user);
  EXPECT_EQ(guess_owner("Npgsql.NpgsqlCommand.Execute"), Owner::dependency);
  EXPECT_EQ(guess_owner("System.String.Concat"), Owner::standard_library);
  EXPECT_EQ(guess_owner("IL_STUB_PInvoke"), Owner::runtime);
}

}  // namespace
}  // namespace longpole::dotnet
