#pragma once

#include <string>
#include <string_view>
#include <vector>

namespace nlpinn::cli {

using Row = std::vector<std::string>;

/// Indented lines with their columns aligned. Rows may differ in length.
std::string align(const std::vector<Row>& rows);

/// Such as "0.4 s", "2:05" or "1:02:05".
std::string format_duration(double seconds);

/// Such as "1 rank" or "2 ranks".
std::string count_of(long long count, std::string_view noun);

/// Quoted if it must be.
std::string csv_cell(std::string_view text);

}  // namespace nlpinn::cli
