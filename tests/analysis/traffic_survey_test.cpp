#include "analysis/downstream/traffic_survey.h"

#include <gtest/gtest.h>

namespace longpole {
namespace {

TEST(TrafficSurvey, OfAnIdleServiceHasALogWithNoRequests) {
  TrafficSurvey survey(ServiceId::own, {}, {});
  survey.begin_recording();
  survey.end_stretch(0, kSecond);
  survey.end_recording({}, {});
  ASSERT_EQ(survey.logs().size(), 1);
  EXPECT_TRUE(survey.logs().front().requests.empty());
}

}  // namespace
}  // namespace longpole
