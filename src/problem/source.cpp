#include "nlpinn/problem/source.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <cctype>
#include <numeric>

#include "nlpinn/input_error.hpp"
#include "nlpinn/printable.hpp"

namespace nlpinn::problem {
namespace {

constexpr std::size_t kContext = 70;  // bytes shown on either side of a mistake in a long line
constexpr std::size_t kMaxListed = 24;

bool continues_character(char c) { return (static_cast<unsigned char>(c) & 0xc0U) == 0x80U; }

std::size_t characters(std::string_view text) {
  return text.size() - std::ranges::count_if(text, continues_character);
}

/// Where a span of the text lies in the lines of the file. Quotes, escapes and continued lines add bytes
/// there, so the text is matched as a subsequence; failing that, the span is the start of the text.
Span span_in_lines(const Text& where, Span span) {
  const std::size_t start = std::min<std::size_t>(std::max(where.column, 1) - 1, where.lines.size());
  std::size_t first = std::string::npos;
  std::size_t after = start;
  for (std::size_t k = 0; k < span.offset + span.length; ++k) {
    const std::size_t found = where.lines.find(where.text[k], after);
    if (found == std::string::npos) return {start, 1};
    if (k == span.offset) first = found;
    after = found + 1;
  }
  first = std::min(first, after);
  return {first, after - first};
}

/// One line, and carets under a span of it.
std::string excerpt(std::string_view line, Span span, const std::string& number) {
  const auto boundary = [&](std::size_t position) {
    while (position < line.size() && continues_character(line[position])) ++position;
    return std::min(position, line.size());
  };
  const std::size_t first = boundary(span.offset - std::min(span.offset, kContext));
  const std::size_t last = boundary(span.offset + std::min(span.length, kContext) + kContext);
  const std::string_view shown = line.substr(0, last);
  const std::string before =
      (first > 0 ? "..." : "") + printable(line.substr(first, std::max(first, span.offset) - first));
  const std::size_t carets = std::max<std::size_t>(1, characters(shown.substr(span.offset, span.length)));
  return fmt::format("\n  {} | {}{}{}\n  {} | {}{}", number, before, printable(shown.substr(span.offset)),
                     last < line.size() ? "..." : "", std::string(number.size(), ' '),
                     std::string(characters(before), ' '), std::string(carets, '^'));
}

/// The count of insertions, deletions, replacements and swaps of neighbours, whatever the case of the
/// letters.
std::size_t edit_distance(std::string_view a, std::string_view b) {
  const auto same = [](unsigned char p, unsigned char q) { return std::tolower(p) == std::tolower(q); };
  std::vector<std::size_t> older(b.size() + 1);
  std::vector<std::size_t> old(b.size() + 1);
  std::vector<std::size_t> row(b.size() + 1);
  std::iota(row.begin(), row.end(), 0);
  for (std::size_t i = 1; i <= a.size(); ++i) {
    older.swap(old);
    old.swap(row);
    row[0] = i;
    for (std::size_t j = 1; j <= b.size(); ++j) {
      row[j] = std::min({old[j] + 1, row[j - 1] + 1, old[j - 1] + (same(a[i - 1], b[j - 1]) ? 0 : 1)});
      if (i > 1 && j > 1 && same(a[i - 1], b[j - 2]) && same(a[i - 2], b[j - 1])) {
        row[j] = std::min(row[j], older[j - 2] + 1);
      }
    }
  }
  return row.back();
}

}  // namespace

std::string describe(const Text& where, Span span, std::string_view message, std::string_view fix) {
  span.offset = std::min(span.offset, where.text.size());
  span.length = std::min(span.length, where.text.size() - span.offset);
  const std::string_view lines = where.lines.empty() ? where.text : where.lines;
  if (!where.lines.empty()) span = span_in_lines(where, span);

  const std::string_view above = lines.substr(0, span.offset);
  const std::size_t line_start = above.rfind('\n') + 1;
  const std::size_t line_end = std::min(lines.find_first_of("\r\n", span.offset), lines.size());
  const std::string number =
      where.line > 0 ? std::to_string(where.line + std::ranges::count(above, '\n')) : "";

  std::string result = printable(where.origin);
  if (where.line > 0) result += fmt::format(":{}:{}", number, characters(above.substr(line_start)) + 1);
  if (!result.empty()) result += ": ";
  result += printable(message);
  if (!lines.empty()) {
    result += excerpt(lines.substr(line_start, line_end - line_start),
                      {span.offset - line_start, span.length}, number);
  }
  if (!fix.empty()) result += "\n  likely fix: " + printable(fix);
  return result;
}

void refuse(const Text& where, Span span, std::string_view message, std::string_view fix) {
  throw InputError(describe(where, span, message, fix));
}

void refuse(const Text& where, std::string_view message, std::string_view fix) {
  refuse(where, Span{}, message, fix);
}

std::optional<std::string> closest(std::string_view name, std::span<const std::string> candidates) {
  std::optional<std::string> best;
  std::size_t limit = ((name.size() + 1) / 3) + 1;  // exclusive
  for (const std::string& candidate : candidates) {
    if (std::max(name.size(), candidate.size()) - std::min(name.size(), candidate.size()) >= limit) continue;
    if (const std::size_t distance = edit_distance(name, candidate); distance < limit) {
      limit = distance;
      best = candidate;
    }
  }
  return best;
}

std::string did_you_mean(std::string_view name, std::span<const std::string> candidates) {
  if (candidates.empty()) return {};
  if (const auto best = closest(name, candidates)) return fmt::format("did you mean '{}'?", *best);
  const auto listed = candidates.first(std::min(candidates.size(), kMaxListed));
  return fmt::format("use one of: {}{}", fmt::join(listed, ", "),
                     listed.size() < candidates.size() ? ", ..." : "");
}

}  // namespace nlpinn::problem
