#include "nlpinn/cli/report.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <cmath>

#include "nlpinn/cli/text.hpp"
#include "nlpinn/printable.hpp"
#include "nlpinn/study/results.hpp"

namespace nlpinn::cli {
namespace {

std::string figure(std::optional<double> value) {
  return value && !std::isnan(*value) ? fmt::format("{:.2e}", *value) : "-";
}

std::string describe_fields(const store::Record& run) {
  std::vector<Row> rows{{"field", "estimated error"}};
  for (const auto& field : run.fields) {
    Row& row = rows.emplace_back(Row{field.name, figure(field.estimated_error)});
    if (!field.error) continue;
    row.insert(row.end(), {figure(field.error), figure(field.absolute_error)});
    rows.front() = {"field", "estimated error", "error (relative L2)", "largest absolute error"};
  }
  return align(rows);
}

std::string describe_unknowns(const store::Record& run) {
  std::vector<Row> rows{{"unknown", "value", "standard error"}};
  for (const auto& unknown : run.unknowns) {
    const std::string spread =
        std::isinf(unknown.standard_error) ? "not determined by the data" : figure(unknown.standard_error);
    Row& row = rows.emplace_back(Row{unknown.name, fmt::format("{:.10g}", unknown.value), spread});
    if (!unknown.truth) continue;
    row.insert(row.end(), {fmt::format("{:.10g}", *unknown.truth), figure(unknown.error)});
    rows.front() = {"unknown", "value", "standard error", "truth", "relative error"};
  }
  return align(rows);
}

std::string describe_correlation(const store::Record& run) {
  std::vector<Row> rows{{"correlation"}};
  auto entry = run.correlation.begin();
  for (const auto& unknown : run.unknowns) {
    rows.front().push_back(' ' + unknown.name);
    Row& row = rows.emplace_back(Row{unknown.name});
    for (std::size_t k = 0; k < run.unknowns.size(); ++k, ++entry) {
      row.push_back(std::isfinite(*entry) ? fmt::format("{: .3f}", *entry) : " -");
    }
  }
  return align(rows);
}

std::string describe_time(const store::Record& run) {
  std::vector<std::pair<std::string, double>> activities(run.seconds_by_activity.begin(),
                                                         run.seconds_by_activity.end());
  std::ranges::sort(activities, std::greater(), &std::pair<std::string, double>::second);
  std::vector<Row> rows{{"activity", "seconds", "share"}};
  double rest = run.seconds;
  const auto add = [&](const std::string& name, double seconds) {
    if (seconds < 0.005 * run.seconds) return;
    rows.push_back(
        {name, fmt::format("{:7.2f}", seconds), fmt::format("{:4.0f}%", 100 * seconds / run.seconds)});
    rest -= seconds;
  };
  for (const auto& [name, seconds] : activities) add(name, seconds);
  add("other", rest);
  return align(rows);
}

Row statistics_row(const study::SettingStatistics::Quantity& quantity) {
  const std::vector<std::string>& path = quantity.path;
  std::string name = path.front();
  if (path.size() == 2) name = fmt::format("{} of {}", path[0], path[1]);
  if (path.size() == 3) name = fmt::format("{} of {}", path[2], path[1]);
  std::replace(name.begin(), name.begin() + std::min(name.find(' '), name.size()), '_', ' ');
  const bool precise = path.size() == 3 && path[2] == "value";
  const bool plain = path.front() == "iterations" || path.front() == "seconds";
  const auto cell = [&](double value) {
    return (precise || plain) && !std::isnan(value) ? fmt::format("{:.{}g}", value, precise ? 8 : 5)
                                                    : figure(value);
  };
  const study::Statistics& s = quantity.statistics;
  return {name,           cell(s.mean), plain ? cell(s.standard_deviation) : figure(s.standard_deviation),
          cell(s.median), cell(s.min),  cell(s.max)};
}

}  // namespace

std::string describe_run(const store::Record& run) {
  std::string text =
      fmt::format("Verdict: {} after {} in {}, with a residual of {}.\n", run.status,
                  count_of(run.iterations, "iteration"), format_duration(run.seconds), figure(run.residual));
  if (!run.message.empty()) text += run.message + '\n';
  if (study::interrupted(run)) return text;
  text += '\n' + describe_fields(run);
  const std::size_t unknowns = run.unknowns.size();
  if (unknowns > 0) text += '\n' + describe_unknowns(run);
  if (unknowns > 1 && run.correlation.size() == unknowns * unknowns) text += '\n' + describe_correlation(run);
  return text + '\n' + describe_time(run);
}

std::string describe_failures(std::span<const store::Record> runs) {
  std::string text;
  for (const auto& run : runs) {
    if (study::failed(run)) text += fmt::format("Run {} {}: {}\n", run.index, run.status, run.message);
  }
  return text.empty() ? text : '\n' + text;
}

std::string tabulate_runs(std::span<const store::Record> runs) {
  std::vector<Row> rows{{"run", "seed", "status", "iterations", "seconds", "residual", "results"}};
  if (!study::share_settings(runs)) rows.front().emplace_back("settings");
  for (const auto& run : runs) {
    std::vector<std::string> results;
    results.reserve(run.fields.size() + run.unknowns.size());
    for (const auto& field : run.fields) {
      results.push_back(
          field.error ? fmt::format("error of {} {}", field.name, figure(field.error))
                      : fmt::format("estimated error of {} {}", field.name, figure(field.estimated_error)));
    }
    for (const auto& unknown : run.unknowns) {
      results.push_back(std::isinf(unknown.standard_error)
                            ? fmt::format("{} not determined", unknown.name)
                            : fmt::format("{} = {:.8g}", unknown.name, unknown.value));
    }
    rows.push_back({std::to_string(run.index), std::to_string(run.seed), run.status,
                    std::to_string(run.iterations), fmt::format("{:.1f}", run.seconds), figure(run.residual),
                    fmt::format("{}", fmt::join(results, ", ")), describe_settings(run.settings)});
  }
  return align(rows);
}

std::string tabulate_statistics(std::span<const store::Record> runs) {
  std::vector<std::string> tables;
  for (const auto& setting : study::statistics_by_setting(runs)) {
    const std::string name = printable(describe_settings(setting.settings));
    std::vector<Row> rows{{"", "mean", "std. dev.", "median", "min", "max"}};
    std::ranges::transform(setting.quantities, std::back_inserter(rows), statistics_row);
    tables.push_back(fmt::format("{}{}{}, {}\n{}", name, name.empty() ? "" : ": ",
                                 count_of(setting.runs, "run"), count_of(setting.failures, "failure"),
                                 align(rows)));
  }
  return fmt::format("{}", fmt::join(tables, "\n"));
}

}  // namespace nlpinn::cli
