#include "verdict.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <cmath>

#include "condition_count.hpp"

namespace nlpinn::training {
namespace {

using Kind = residual::Group::Kind;

std::string place(const Setup& setup, const std::vector<double>& point) {
  std::vector<std::string> parts;
  parts.reserve(point.size());
  for (std::size_t k = 0; k < point.size(); ++k)
    parts.push_back(fmt::format("{} = {:.3g}", setup.problem.axes[k].name, point[k]));
  return fmt::format("{}", fmt::join(parts, ", "));
}

std::string noise_levels(const Balance& balance, const Assessment& found) {
  std::vector<std::string> parts;
  for (std::size_t group = 0; group < found.mean_squares.size(); ++group) {
    if (balance.noise(group) == 0) continue;
    parts.push_back(
        fmt::format("{:.2g} in '{}'", std::sqrt(found.mean_squares[group]), balance.groups()[group].name));
  }
  return fmt::format("{}", fmt::join(parts, ", "));
}

/// What was seen in a run whose residual stayed large, and what to try.
std::string diagnose(const Setup& setup, const Balance& balance, const Assessment& found, double span) {
  std::size_t worst = 0;
  const auto size = [&](std::size_t group) {
    return std::sqrt(balance.relative_square(group, found.mean_squares));
  };
  for (std::size_t group = 0; group < found.mean_squares.size(); ++group)
    worst = size(group) > size(worst) ? group : worst;
  const auto& group = balance.groups()[worst];

  std::string seen =
      fmt::format("The relative residual stayed at {:.1e}, mostly in '{}'", found.residual, group.name);
  if (group.kind == Kind::kObservation) {
    return seen +
           ". The equations may not describe these data: check their units and columns, and the starts of "
           "the unknowns.";
  }
  if (group.kind == Kind::kCondition) {
    return seen +
           ". The conditions may contradict each other or the equations: check that none is one too many.";
  }
  const auto spare = spare_conditions(setup.problem);
  if (const auto most = std::ranges::max_element(spare); *most > 0) {
    return seen +
           fmt::format(
               ". There are more conditions along {} than the equations' order calls for, so they may "
               "contradict each other. If they are right, the run is in a false basin: try another run.seed.",
               setup.problem.axes[most - spare.begin()].name);
  }
  if (span < 1 || found.peak > 10) {
    return seen +
           fmt::format(
               ". A field reaches {:.0f} times the size of its data, so the solution may blow up inside "
               "the domain: try a shorter one.",
               found.peak);
  }
  seen += fmt::format(", and is largest near {}", place(setup, found.worst_point));
  return seen +
         ". The run may be in a false basin: try another run.seed, or a shorter domain. If that changes "
         "nothing, the solution may blow up or jump there, or the conditions may contradict each other.";
}

}  // namespace

Verdict judge(const Setup& setup, const Balance& balance, Ending ending, const Assessment& assessment,
              double error, double span) {
  if (ending == Ending::kNotFinite || !std::isfinite(assessment.residual)) {
    return {
        Status::kDiverged,
        fmt::format(
            "The loss is not finite, first near {}. Check for a logarithm, root or division that the fields "
            "can take out of range; under Adam, lower method.learning_rate.",
            place(setup, assessment.worst_point))};
  }
  const bool by_user = ending == Ending::kLimit;
  if (assessment.undetermined && assessment.residual <= kLargestSolvedResidual) {
    return {
        by_user ? Status::kLimit : Status::kStalled,
        fmt::format(
            "The statements do not fix the solution: it can change by {:.0e} times as much as the residual "
            "shows, so this is one of many. Add the missing initial or boundary conditions, or observations.",
            assessment.amplification)};
  }
  const bool solved = assessment.residual <= kLargestSolvedResidual && error <= kLargestSolvedError;
  if (by_user) {
    return {Status::kLimit,
            solved ? "It reached its limit."
                   : "It reached its limit before it had solved the problem: give it more time."};
  }
  const double asked = setup.settings.run.tolerance.value_or(0);
  if (ending == Ending::kTolerance && asked > 0) {
    if (error <= 0.3) return {Status::kConverged, "The residual on fresh points is below the tolerance."};
    return {Status::kStalled,
            "The residual is below run.tolerance, but the error may be as large as the solution, "
            "as in a false basin: lower run.tolerance."};
  }
  const bool noise_dominates =
      balance.is_noisy() && asked == 0 && assessment.residual < 0.1 * balance.total(assessment.mean_squares);
  if (noise_dominates || (ending == Ending::kFloor && balance.is_noisy()))
    return {Status::kConverged,
            fmt::format("The noise of the data limits the result{}. The misfit taken for noise is {}.",
                        setup.problem.residuals({problem::Statement::Kind::kPenalty}).empty()
                            ? ""
                            : ", or else the weights in [smoothness] do",
                        noise_levels(balance, assessment))};
  if (!solved) {
    const bool rounds = setup.settings.method.precision == Precision::kFloat32;
    return {Status::kStalled, diagnose(setup, balance, assessment, span) +
                                  (rounds ? " Rounding may also have ended the descent: try float64." : "")};
  }
  if (ending == Ending::kFloor)
    return {Status::kConverged, "The residual is at the floor that rounding sets."};
  if (asked > 0) {
    return {Status::kStalled,
            fmt::format("The residual stopped falling at {:.1e}, above run.tolerance: raise that, or "
                        "try another run.seed.",
                        assessment.residual)};
  }
  return {Status::kConverged,
          "More digits would cost far more time: set run.tolerance or a limit to buy them."};
}

}  // namespace nlpinn::training
