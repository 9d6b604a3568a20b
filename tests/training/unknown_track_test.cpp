#include "training/unknown_track.hpp"

#include <gtest/gtest.h>

#include <array>

namespace nlpinn::training {
namespace {

TEST(UnknownTrack, AveragesWhatScattersAndKeepsWhatDrifts) {
  UnknownTrack track;
  std::array<double, 2> unknowns{};
  for (int step = 0; step < 100; ++step) {
    unknowns = {step % 2 == 0 ? 2.1 : 1.9, 0.01 * step};
    track.record(unknowns, 1);
  }
  track.average(unknowns);
  EXPECT_NEAR(unknowns[0], 2, 1e-14);
  EXPECT_EQ(unknowns[1], 0.01 * 99);
}

TEST(UnknownTrack, TrustsASmallLossMore) {
  UnknownTrack track;
  track.record(std::array{1.0}, 1);
  track.record(std::array{7.0}, 4);
  track.record(std::array{1.0}, 4);
  std::array unknowns{1.0};
  track.average(unknowns);
  EXPECT_DOUBLE_EQ(unknowns[0], 2);
}

}  // namespace
}  // namespace nlpinn::training
