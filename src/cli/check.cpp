#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <array>
#include <cstdio>
#include <set>
#include <sstream>

#include "nlpinn/cli/commands.hpp"
#include "nlpinn/cli/report.hpp"
#include "nlpinn/cli/text.hpp"
#include "nlpinn/printable.hpp"
#include "nlpinn/study/cases.hpp"
#include "nlpinn/study/exact.hpp"
#include "nlpinn/study/libtorch.hpp"

namespace nlpinn::cli {
namespace {

// Far above rounding and the quadratures' error, and far below a slip of the pen.
constexpr double kRelativeDisagreement = 1e-7;

template <class Items, class Describe>
std::string list(const Items& items, const Describe& describe, std::string_view separator = ", ") {
  std::vector<std::string> texts;
  std::ranges::transform(items, std::back_inserter(texts), describe);
  return fmt::format("{}", fmt::join(texts, separator));
}

std::string describe_place(const problem::Problem& problem, const problem::Piece& piece) {
  std::vector<std::string> fixed;
  for (std::size_t k = 0; k < piece.fixed.size(); ++k) {
    if (piece.fixed[k]) fixed.push_back(fmt::format("{} = {:g}", problem.axes[k].name, *piece.fixed[k]));
  }
  return fixed.empty() ? "inside" : fmt::format("at {}", fmt::join(fixed, ", "));
}

std::string describe_problem(const problem::Problem& problem) {
  std::vector<Row> rows;
  for (int k = 0; k < std::ssize(problem.axes); ++k) {
    const problem::Axis& axis = problem.axes[k];
    rows.push_back({k == problem.time_axis ? "time" : "axis", axis.name,
                    fmt::format("from {:g} to {:g}", axis.low, axis.high)});
  }
  for (const auto& field : problem.fields) {
    const std::string axes = list(field.axes, [&](int axis) { return problem.axes[axis].name; });
    rows.push_back({"field", field.name, fmt::format("{}({})", field.complex ? "complex" : "real", axes)});
  }
  for (const auto& unknown : problem.unknowns) {
    rows.push_back(
        {"unknown", unknown.name,
         fmt::format("starts at {:g}, between {:g} and {:g}", unknown.start, unknown.min, unknown.max)});
  }
  for (const auto& statement : problem.statements) {
    constexpr std::array kKinds{"equation", "condition", "penalty"};
    const std::string places =
        list(statement.pieces, [&](const auto& piece) { return describe_place(problem, piece); }, "; ");
    rows.push_back({kKinds.at(static_cast<std::size_t>(statement.kind)), statement.name, statement.text});
    rows.push_back(
        {"", "",
         fmt::format("  {} {}", count_of(std::ssize(statement.pieces.front().residuals), "real residual"),
                     places)});
  }
  for (const auto& observations : problem.observations) {
    const std::string columns = list(observations.columns, [](const auto& column) { return column.name; });
    rows.push_back(
        {"data", observations.name,
         fmt::format("{} of {}", count_of(std::ssize(observations.points.front()), "row"), columns)});
  }
  return align(rows);
}

std::string describe_resolved(const problem::Settings& settings) {
  input::Case without_problem;
  without_problem.description = {input::Value::Table()};
  std::istringstream lines(input::resolved_text(without_problem, settings));
  std::vector<Row> rows;
  for (std::string line; std::getline(lines, line);) {
    if (!line.empty()) rows.push_back({line});
  }
  return align(rows);
}

bool has_any_exact(const input::Case& of) {
  return std::ranges::any_of(of.problem.fields,
                             [&](const auto& field) { return study::has_exact(of, field); });
}

bool disagrees(const study::Agreement& agreement) {
  return agreement.obstacle.empty() && agreement.relative > kRelativeDisagreement;
}

std::string describe_agreements(const std::vector<study::Agreement>& agreements) {
  std::vector<Row> rows{{"statement", "largest residual", "relative", ""}};
  for (const auto& agreement : agreements) {
    if (agreement.obstacle.empty()) {
      rows.push_back({agreement.statement, fmt::format("{:.1e}", agreement.largest),
                      fmt::format("{:.1e}", agreement.relative),
                      disagrees(agreement) ? "NOT SATISFIED" : "satisfied"});
    } else {
      rows.push_back({agreement.statement, "-", "-", "not checked: " + agreement.obstacle});
    }
  }
  return align(rows);
}

std::string describe_case(const input::Case& of, const training::Outline& outline,
                          const parallel::Resources& resources) {
  std::string text =
      fmt::format("{}\n{}", of.title.empty() ? "Problem" : printable(of.title),
                  describe_problem(study::problem_of_run(of, of.settings.run.seed, resources.threads)));
  text += "\nSettings at the start\n" + describe_resolved(outline.settings);
  std::vector<Row> notes;
  for (const auto* source : {&of.notes, &outline.notes}) {
    for (const auto& note : *source) notes.push_back({note});
  }
  if (!notes.empty()) text += "\nNotes\n" + align(notes);
  text +=
      fmt::format("\nMemory\n  at least {} on one rank; this machine has {}\n",
                  study::format_bytes(outline.bytes_per_rank), study::format_bytes(resources.memory_bytes));
  if (has_any_exact(of))
    text += "\nExact solution\n" + describe_agreements(study::check_exact(of, resources.threads));
  return text;
}

Row setting_row(const std::string& varied, const input::Case& of, const training::Outline& outline,
                int threads) {
  std::string exact = "-";
  if (has_any_exact(of)) {
    std::vector<study::Agreement> agreements = study::check_exact(of, threads);
    std::erase_if(agreements,
                  [](const auto& agreement) { return agreement.obstacle.empty() && !disagrees(agreement); });
    exact = agreements.empty() ? "satisfied" : list(agreements, [](const auto& agreement) {
      return agreement.statement + (disagrees(agreement) ? " NOT SATISFIED" : " not checked");
    });
  }
  return {describe_settings(varied), std::to_string(of.settings.run.repeats),
          study::format_bytes(outline.bytes_per_rank), exact};
}

}  // namespace

void check(const Check& command) {
  const parallel::Resources resources = parallel::find_resources(Collective());
  study::use_threads(resources.threads);
  study::Cases cases(command.input, command.overrides);
  std::string text;
  std::vector<Row> settings{{"setting", "repeats", "memory", "exact solution"}};
  std::set<std::string> warnings;
  for (std::size_t setting = 0; setting < cases.size(); ++setting) {
    const training::Outline outline = cases.outline(setting, 1, resources);
    const input::Case& of = cases[setting];
    warnings.insert(of.warnings.begin(), of.warnings.end());
    // Only a warning: the job may be meant for other nodes, and more of them.
    if (const auto shortage = study::memory_shortage(outline, resources)) warnings.insert(*shortage);
    if (setting == 0) text = describe_case(of, outline, resources);
    if (cases.size() > 1)
      settings.push_back(setting_row(cases.varied(setting), of, outline, resources.threads));
  }
  if (cases.size() > 1)
    text += fmt::format("\nThat was the first of {} settings\n{}", cases.size(), align(settings));
  fmt::print("{}", text);
  std::fflush(stdout);
  for (const auto& warning : warnings) fmt::print(stderr, "warning: {}\n", warning);
}

}  // namespace nlpinn::cli
