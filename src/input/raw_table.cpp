#include "input/raw_table.hpp"

#include <fmt/ranges.h>

#include <algorithm>
#include <set>

#include "input/text_file.hpp"
#include "nlpinn/input_error.hpp"
#include "nlpinn/printable.hpp"

namespace nlpinn::input {
namespace {

std::string_view without_unit(std::string_view title) {
  return trim(title.substr(0, title.find_first_of("([")));
}

/// 0 for the best of the ways in which a title that matches in lower case can match.
int distance(std::string_view title, std::string_view name) {
  if (title == name) return 0;
  if (without_unit(title) == name) return 1;
  return title.size() == name.size() ? 2 : 3;
}

constexpr int kWorstDistance = 3;

std::string key_of(std::string_view title) { return lower_case(without_unit(title)); }

}  // namespace

std::string shown(std::string_view cell) {
  constexpr std::size_t kLongest = 60;
  return printable(cell.substr(0, kLongest)) + (cell.size() > kLongest ? "..." : "");
}

void RawTable::refuse(std::string_view message, std::string_view fix) const {
  throw InputError(fmt::format("{}: {}\nlikely fix: {}", origin, message, fix));
}

void RawTable::refuse_cell(std::size_t name, std::size_t row, std::string_view message,
                           std::string_view fix) const {
  const std::string title = shown(header[positions[name]]);
  refuse(lines.empty()
             ? fmt::format("dataset '{}', point {}: {}", title, row, message)
             : fmt::format("line {}, column {} ('{}'): {}", lines[row], positions[name] + 1, title, message),
         fix);
}

void RawTable::refuse_missing(std::string_view what, std::string_view fix) const {
  constexpr std::size_t kMostListed = 20;
  std::vector<std::string> titles;
  for (std::size_t k = 0; k < std::min(header.size(), kMostListed); ++k) titles.push_back(shown(header[k]));
  if (header.size() > kMostListed) titles.emplace_back("...");
  refuse(fmt::format("there is no column for {}; the table has: {}", what, fmt::join(titles, ", ")), fix);
}

NameMatcher::NameMatcher(std::span<const std::string> names) : names_(names) {
  for (std::size_t k = 0; k < names.size(); ++k) by_lower_case_.emplace(key_of(names[k]), k);
}

std::size_t NameMatcher::count(std::span<const std::string> header) const {
  std::set<std::string_view> found;
  for (const std::string& title : header) {
    if (by_lower_case_.contains(key_of(title))) found.insert(title);
  }
  return found.size();
}

void NameMatcher::match(RawTable& table) const {
  table.positions.assign(names_.size(), kAbsent);
  table.columns.resize(names_.size());
  std::vector<int> name_at(table.header.size(), kAbsent);
  std::vector<int> matched_at(names_.size(), kWorstDistance);
  for (int level = 0; level <= kWorstDistance; ++level) {
    for (int column = 0; column < std::ssize(table.header); ++column) {
      if (name_at[column] != kAbsent) continue;
      const std::string& title = table.header[column];
      for (auto [candidate, end] = by_lower_case_.equal_range(key_of(title)); candidate != end; ++candidate) {
        const std::size_t name = candidate->second;
        if (distance(title, names_[name]) != level || matched_at[name] < level) continue;
        if (table.has(name)) {
          table.refuse(fmt::format("columns {} and {} could both be '{}'", table.positions[name] + 1,
                                   column + 1, names_[name]),
                       "rename or remove one of them");
        }
        if (name_at[column] != kAbsent) {
          table.refuse(fmt::format("the column '{}' could be '{}' or '{}'", shown(title), names_[name],
                                   names_[name_at[column]]),
                       "spell it as the input file does");
        }
        table.positions[name] = column;
        name_at[column] = static_cast<int>(name);
        matched_at[name] = level;
      }
    }
  }
}

}  // namespace nlpinn::input
