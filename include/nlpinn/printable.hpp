#pragma once

#include <algorithm>
#include <string>
#include <string_view>

namespace nlpinn {

/// With a space for each control character, so that users' text can neither break a table nor command a
/// terminal.
inline std::string printable(std::string_view text) {
  std::string result(text);
  std::ranges::replace_if(result, [](unsigned char c) { return c < 0x20 || c == 0x7f; }, ' ');
  return result;
}

}  // namespace nlpinn
