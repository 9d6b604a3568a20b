#pragma once

// The grammar, which knows no names:
//
//   statement = sum "=" sum clause
//   clause    = ["at" fixed {"," fixed}] ["on" "boundary" [axes]]
//   fixed     = name "=" sum
//   sum       = [sign] product {sign product}
//   product   = factor {("*" | "/") factor}
//   factor    = sign factor | primary ["^" factor]
//   primary   = number | name | name "(" sum {"," sum} ")" | "(" sum ")"

#include <cstddef>
#include <cstdint>
#include <optional>
#include <stdexcept>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

namespace nlpinn::expression {

inline constexpr std::size_t kMaxTextLength = 100'000;
inline constexpr std::size_t kMaxNameLength = 64;
inline constexpr int kMaxNesting = 100;

/// Bytes of a text. By default, all of them.
struct Span {
  std::size_t offset = 0;
  std::size_t length = std::string::npos;
};

/// Sums and products hold all their operands side by side, so a long series is not a deep tree.
struct Syntax {
  enum class Kind : std::uint8_t { kNumber, kName, kCall, kSum, kProduct, kPower };

  Kind kind = Kind::kNumber;
  Span span{};
  double number = 0;
  std::string name{};
  std::vector<Syntax> operands{};
  bool inverted = false;  ///< subtracted, as an operand of a sum; a divisor, as an operand of a product
};

/// Where a statement holds.
struct ClauseSyntax {
  struct Fixed {
    Syntax axis;
    Syntax value;
  };

  std::vector<Fixed> at;
  std::optional<Syntax> boundary;  ///< its operands are the named axes
};

struct StatementSyntax {
  Syntax left;
  Syntax right;
  ClauseSyntax clause;
};

class SyntaxError : public std::runtime_error {
 public:
  SyntaxError(Span where, const std::string& message, std::string likely_fix = {})
      : std::runtime_error(message), span(where), fix(std::move(likely_fix)) {}

  Span span;
  std::string fix;
};

/// Each takes a whole text, and throws SyntaxError.
Syntax parse_expression(std::string_view text);
StatementSyntax parse_statement(std::string_view text);
ClauseSyntax parse_clause(std::string_view text);

}  // namespace nlpinn::expression
