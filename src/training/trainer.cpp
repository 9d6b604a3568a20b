#include "nlpinn/training/trainer.hpp"

#include <algorithm>
#include <cmath>

#include "archive.hpp"
#include "hardware.hpp"
#include "outline.hpp"
#include "race.hpp"
#include "verdict.hpp"

namespace nlpinn::training {
namespace {

using problem::Optimizer;

/// Effort is counted in operations, not seconds, so that a run is the same on any machine. This many take
/// about a second on two cores.
constexpr double kUnitOfEffort = 7e10;
constexpr double kMostRacingEffort = 24;
/// However dear the steps, progress is not judged on fewer validations.
constexpr int kLeastPatience = 3;

/// With no tolerance given, each doubling of the effort must have bought a digit: 1e-8 at first, 1e-6 after
/// 24 units.
double default_tolerance(double effort) { return std::clamp(1e-9 * std::pow(effort / 3, 3.32), 1e-8, 1e-3); }

const char* name_of(Optimizer optimizer) {
  return problem::kOptimizerNames.at(static_cast<std::size_t>(optimizer));
}

}  // namespace

class Trainer::Run {
 public:
  Run(const problem::Problem& problem, const problem::Settings& settings, Context context,
      const Collective& ranks)
      : context_(std::move(context)),
        setup_(problem, settings, context_.start),
        workshop_{setup_, context_, ranks, choose_hardware(settings.method, context_.threads), seconds_},
        race_(workshop_) {
    trail_.record(setup_, race_.attempt().model(), race_.attempt().residual());
  }

  [[nodiscard]] Ending ending() const {
    const auto& run = setup_.settings.run;
    const bool warm = race_.attempt().is_warm() && iteration_ > 0;
    const double residual = race_.attempt().residual();
    if (race_.attempt().is_finished() && !std::isfinite(race_.attempt().loss())) return Ending::kNotFinite;
    if (warm && run.tolerance && residual < *run.tolerance) return Ending::kTolerance;
    if (run.max_iterations && iteration_ >= *run.max_iterations) return Ending::kLimit;
    const double rounding = setup_.settings.method.precision == Precision::kFloat64 ? 1e-13 : 1e-7;
    if (race_.attempt().is_finished()) {
      return !race_.attempt().is_exhausted() ? Ending::kLimit
             : residual < 1e3 * rounding     ? Ending::kFloor
                                             : Ending::kNoProgress;
    }
    if (warm && residual < rounding) return Ending::kFloor;
    if (run.tolerance == 0.0 && (run.max_seconds || run.max_iterations)) return Ending::kNone;
    if (setup_.settings.method.stages.back().iterations) return Ending::kNone;
    if (warm && !run.tolerance) {
      if (residual < noise_tolerance()) return Ending::kFloor;
      if (best_residual_ < default_tolerance(effort_)) return Ending::kTolerance;
    }
    if (race_.is_running()) return Ending::kNone;
    const bool fruitless =
        validations_since_halving_ >= kLeastPatience &&
        effort_ > 6 + ((best_residual_ > kLargestSolvedResidual ? 1.5 : 4) * effort_at_halving_);
    if (!fruitless && !(warm && race_.attempt().is_exhausted())) return Ending::kNone;
    return best_residual_ < 1e3 * rounding ? Ending::kFloor : Ending::kNoProgress;
  }

  void step(double seconds) {
    if (history_.empty()) add_to_history(seconds);
    bool validated = false;
    {
      const residual::Timer timer(seconds);
      validated = race_.attempt().step();
    }
    ++iteration_;
    effort_ += race_.attempt().last_step_cost() / kUnitOfEffort;
    if (!validated) return;
    take_stock();
    if (static_cast<double>(iteration_) > 1.01 * history_["iteration"].back()) add_to_history(seconds);
    if (!race_.is_running()) return;
    race_.review(effort_ < kMostRacingEffort);
    if (!race_.is_running()) back_the_winner();
  }

  [[nodiscard]] Progress progress() const {
    return {.iteration = iteration_,
            .loss = race_.attempt().loss(),
            .residual = race_.attempt().residual(),
            .tolerance = setup_.settings.run.tolerance.value_or(
                std::max(default_tolerance(effort_), noise_tolerance())),
            .parameters = std::ssize(race_.attempt().model().parameters),
            .points = race_.attempt().points().interior + race_.attempt().points().boundary,
            .phase = race_.is_running()          ? "start " + std::to_string(race_.heat() + 1)
                     : race_.attempt().is_warm() ? name_of(race_.attempt().optimizer())
                                                 : "warm-up"};
  }

  [[nodiscard]] Arrays save() const {
    Arrays state;
    const Saver saver{state, ""};
    visit(*this, saver);
    saver("race", race_.save());
    return state;
  }

  void restore(const Arrays& state) {
    const Loader loader{state, ""};
    visit(*this, loader);
    Arrays own;
    loader("race", own);
    race_.restore(own);
  }

  Report report(double seconds) {
    const Ending reason = ending() == Ending::kNone ? Ending::kLimit : ending();
    if (race_.is_running()) {
      race_.finish();
      back_the_winner();
    }
    race_.attempt().validate();
    take_stock();
    if (history_.empty() || static_cast<double>(iteration_) > history_["iteration"].back())
      add_to_history(seconds);

    Report result;
    Design design = race_.attempt().design();
    result.model = race_.attempt().model();
    if (!setup_.settings.run.keep_last && !best_parameters_.empty()) {
      design = best_design_;
      result.model = setup_.model(design);
      result.model.parameters = best_parameters_;
    }
    result.settings = resolved_settings(setup_, design, race_.attempt().points());
    result.iterations = iteration_;
    result.history = history_;
    result.seconds_by_activity = seconds_;

    const Balance& balance = race_.attempt().balance();
    const Assessment assessment = assess(workshop_, design, balance, result.model);
    result.residual = assessment.residual;
    result.unknowns = assessment.unknowns;
    result.correlation = assessment.correlation;
    result.estimated_error = trail_.estimate(setup_, result.model, assessment.residual);
    workshop_.ranks.broadcast(result.estimated_error, 0);
    const auto verdict = judge(setup_, balance, reason, assessment, std::ranges::max(result.estimated_error),
                               race_.attempt().span());
    for (std::size_t f = 0; f < result.estimated_error.size(); ++f) {
      double& error = result.estimated_error[f];
      if (!assessment.noise_error.empty()) error = std::hypot(error, assessment.noise_error[f]);
      if (assessment.undetermined || verdict.status == Status::kDiverged) error = std::fmax(error, 1.0);
    }
    result.status = verdict.status;
    result.message = verdict.message;
    return result;
  }

 private:
  static void visit(auto& self, const auto& archive) {
    archive("iteration", self.iteration_);
    archive("effort", self.effort_);
    archive("effort_at_halving", self.effort_at_halving_);
    archive("validations_since_halving", self.validations_since_halving_);
    archive("halved_residual", self.halved_residual_);
    archive("best.residual", self.best_residual_);
    archive("best.parameters", self.best_parameters_);
    visit_design(self.best_design_, archive, "best");
    archive("history", self.history_);
    Trail::visit(self.trail_, archive);
  }

  /// Well below what the noise allows while that is cheap, and just below it later.
  [[nodiscard]] double noise_tolerance() const {
    const double floor = race_.attempt().balance().noise_floor();
    return std::clamp(1e4 * default_tolerance(effort_), floor / 3, floor);
  }

  void renew_patience() {
    effort_at_halving_ = effort_;
    validations_since_halving_ = 0;
  }

  /// After a validation.
  void take_stock() {
    ++validations_since_halving_;
    if (!race_.attempt().is_warm() || race_.is_running()) renew_patience();
    if (!race_.attempt().is_warm()) return;
    const double residual = race_.attempt().residual();
    if (residual < halved_residual_ / 2) {
      halved_residual_ = residual;
      renew_patience();
    }
    // With noisy data the smallest residual need not be the best fit, so the latest state stands.
    if (residual < best_residual_ ||
        (race_.attempt().balance().is_noisy() && residual < 3 * best_residual_)) {
      best_residual_ = residual;
      best_design_ = race_.attempt().design();
      best_parameters_ = race_.attempt().steady_parameters();
      trail_.record(setup_, race_.attempt().model(), residual);
    }
  }

  /// A loser may have had the smaller residual, by fitting the data worse.
  void back_the_winner() {
    if (race_.attempt().balance().is_noisy() || !race_.attempt().is_warm()) {
      best_residual_ = HUGE_VAL;
      best_parameters_.clear();
    }
    take_stock();
  }

  void add_to_history(double seconds) {
    const residual::Timer timer(seconds_["history"]);
    std::map<std::string, double> row{{"iteration", static_cast<double>(iteration_)},
                                      {"seconds", seconds},
                                      {"loss", race_.attempt().loss()},
                                      {"residual", race_.attempt().residual()}};
    const auto& groups = race_.attempt().balance().groups();
    const auto weights = race_.attempt().weights();
    for (std::size_t group = 0; group < groups.size(); ++group) {
      row["loss." + groups[group].name] = race_.attempt().mean_squares()[group];
      row["weight." + groups[group].name] = weights[group];
    }
    const auto& model = race_.attempt().model();
    const auto unknowns = unknown_values(model, model.parameters);
    for (std::size_t k = 0; k < unknowns.size(); ++k)
      row["unknown." + setup_.problem.unknowns[k].name] = unknowns[k];
    if (context_.score) {
      for (const auto& [field, error] : context_.score(model)) row["error." + field] = error;
    }
    for (const auto& [name, value] : row) history_[name].push_back(value);
    const std::size_t rows = history_["iteration"].size();
    for (auto& [name, column] : history_)
      column.insert(row.contains(name) ? column.begin() : column.end(), rows - column.size(), NAN);
  }

  Context context_;
  Setup setup_;
  residual::Seconds seconds_;
  Workshop workshop_;
  Race race_;

  std::int64_t iteration_ = 0;
  double effort_ = 0;
  double effort_at_halving_ = 0;  ///< when the residual last fell to half of `halved_residual_`
  std::int64_t validations_since_halving_ = 0;
  double halved_residual_ = HUGE_VAL;
  double best_residual_ = HUGE_VAL;
  Design best_design_;
  std::vector<double> best_parameters_;
  Trail trail_;
  History history_;
};

Trainer::Trainer(const problem::Problem& problem, const problem::Settings& settings, const Context& context,
                 const Collective& ranks)
    : run_(std::make_unique<Run>(problem, settings, context, ranks)) {}

Trainer::~Trainer() = default;

bool Trainer::finished() const { return run_->ending() != Ending::kNone; }
void Trainer::step(double seconds) { run_->step(seconds); }
Progress Trainer::progress() const { return run_->progress(); }
Arrays Trainer::save() const { return run_->save(); }
void Trainer::restore(const Arrays& state) { run_->restore(state); }
Report Trainer::report(double seconds) { return run_->report(seconds); }

}  // namespace nlpinn::training
