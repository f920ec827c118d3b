#include "net/url.h"

#include <gmock/gmock.h>

#include "base/error.h"
#include "net/http_settings.h"
#include "support/files.h"

namespace longpole {
namespace {

TEST(Url, IsReadAsPeopleTypeIt) {
  const Url url = parse_url("HTTPS://me:p@s%2Fs%zz@[::1]:8443/é/a%20?q[]=x|y#part").value();
  EXPECT_EQ(url.credentials, "me:p@s/s%zz");
  EXPECT_EQ(url.to_string(), "https://[::1]:8443/%C3%A9/a%20");
  EXPECT_EQ(url.query, "q%5B%5D=x%7Cy");
  EXPECT_EQ(parse_url("http://token@host").value().credentials, "token:");
  EXPECT_EQ(parse_url("host:1/?next=http://other").value().host, "host");
  for (const char* bad : {"host", "http://", "http://host:0", "http://host:", "http://host:x", "ws://host:1"})
    EXPECT_FALSE(parse_url(bad)) << bad;
}

TEST(Url, IsHttpsOnceTlsIsAskedFor) {
  EXPECT_EQ(parse_url("host:1", true).value().to_string(), "https://host:1/");
  EXPECT_EQ(parse_url("http://host", true).value().port, "443");
}

TEST(Url, GivesUpAParameterAndKeepsTheOthersAsTheyAre) {
  std::string query = "a=%41+b&target=shop+one%21&flag&target=2&empty=";
  EXPECT_EQ(take_parameter(query, "target"), "shop one!");
  EXPECT_EQ(query, "a=%41+b&flag&empty=");
}

TEST(ListenAddress, IsOnLoopbackUnlessItSaysOtherwise) {
  for (const char* text : {"9464", ":9464", "localhost:9464"})
    EXPECT_EQ(parse_listen_address(text).value().host, "127.0.0.1");
  EXPECT_EQ(parse_listen_address("[::]:0").value().host, "::");
  for (const char* bad : {"", "host", "host:", "70000", "me@host:1", "::1:80"})
    EXPECT_FALSE(parse_listen_address(bad)) << bad;
}

TEST(HttpHeader, CannotSmuggleASecondLine) {
  HttpSettings settings;
  settings.add_headers("X-Token:  a:b");
  EXPECT_EQ(settings.headers.at(0).value, "a:b");
  for (const char* bad : {"X-Token: a\r\nHost: b", "no colon", "X-Token:", "X Token: a"})
    EXPECT_THROW(settings.add_headers(bad), UsageError) << bad;
}

TEST(HttpHeader, InAFileIsNeverQuoted) {
  const TempFolder folder;
  const auto reading = [](const std::string& path) {
    return [path] { HttpSettings().add_headers("@" + path); };
  };
  using testing::HasSubstr;
  using testing::ThrowsMessage;
  EXPECT_THAT(
      reading(folder.add("a", "A: b\nsesame\n")),
      ThrowsMessage<UsageError>(testing::AllOf(HasSubstr("line 2"), testing::Not(HasSubstr("sesame")))));
  EXPECT_THAT(reading(folder.add("a", "\n")), ThrowsMessage<UsageError>(HasSubstr("empty")));
  EXPECT_THAT(reading(folder.path() / "absent"), ThrowsMessage<UsageError>(HasSubstr("No such file")));
}

}  // namespace
}  // namespace longpole
