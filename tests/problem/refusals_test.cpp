// Each mistake has its message, its carets and its likely fix.

#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include "problem/language_support.hpp"

namespace nlpinn::testing {
namespace {

using problem::Text;
using ::testing::HasSubstr;

/// The ASCII text above the carets of a message.
std::string marked(const std::string& message) {
  const std::size_t shown = message.find('\n') + 1;
  const std::size_t below = message.find('\n', shown) + 1;
  const std::size_t first = message.find('^', below);
  if (shown == 0 || first == std::string::npos) return "";
  const std::size_t last = std::min(message.find_first_not_of('^', first), message.size());
  return message.substr(shown, below - shown - 1).substr(first - below, last - first);
}

void expect_refusal(const ProblemTexts& texts, const std::string& place, const std::string& cause,
                    const std::string& fix = "") {
  const std::string message = refusal_of(texts);
  EXPECT_THAT(message, HasSubstr(cause));
  EXPECT_THAT(message, HasSubstr(fix));
  EXPECT_EQ(marked(message), place) << message;
}

void expect_equation(const std::string& text, const std::string& place, const std::string& cause,
                     const std::string& fix = "") {
  expect_refusal({.equations = {text}, .define = {{"alpha", "0.5"}, {"D", "1 + x"}}}, place, cause, fix);
}

void expect_condition(const std::string& text, const std::string& place, const std::string& cause,
                      const std::string& fix = "") {
  expect_refusal({.conditions = {text}}, place, cause, fix);
}

std::string repeated(const std::string& text, int count) {
  std::string result;
  for (int k = 0; k < count; ++k) result += text;
  return result;
}

TEST(Messages, PointIntoTheFile) {
  const Text text{.text = "u_t = α*v",
                  .origin = "heat.toml",
                  .line = 12,
                  .column = 7,
                  .lines = "pde =\t\"u_t = α*v\"  # v\r"};
  EXPECT_EQ(problem::describe(text, {9, 1}, "unknown name 'v'", "did you mean 'u'?"),
            "heat.toml:12:16: unknown name 'v'\n"
            "  12 | pde = \"u_t = α*v\"  # v\n"
            "     |                ^\n"
            "  likely fix: did you mean 'u'?");
}

TEST(Messages, FollowAContinuedString) {
  const Text text{"u_t = u_xx + bad", "a.toml", 9, 7, "pde = \"\"\"\nu_t = u_xx \\\n    + bad\"\"\""};
  EXPECT_EQ(problem::describe(text, {13, 3}, "no"),
            "a.toml:11:7: no\n  11 |     + bad\"\"\"\n     |       ^^^");
}

TEST(Messages, NameAnOptionAndKeepItsTextHarmless) {
  EXPECT_EQ(problem::describe({"u\x1b[2J", "--of"}, {1, 1}, "no"), "--of: no\n   | u [2J\n   |  ^");
}

TEST(Messages, ShowOnlyThePartOfALongLineAroundTheMistake) {
  const std::string message =
      refusal_of({.equations = {"u = " + repeated("x + ", 999) + "bad" + repeated(" + x", 999)}});
  EXPECT_EQ(marked(message), "bad");
  EXPECT_LT(message.size(), 500);
}

TEST(Messages, SuggestACloseNameOrListThem) {
  const std::vector<std::string> names{"width", "depth", "T"};
  EXPECT_EQ(problem::did_you_mean("widht", names), "did you mean 'width'?");
  EXPECT_EQ(problem::did_you_mean("t", names), "did you mean 'T'?");
  EXPECT_EQ(problem::did_you_mean("layers", names), "use one of: width, depth, T");
  EXPECT_EQ(problem::did_you_mean("layers", {}), "");
}

TEST(Refusals, OfGrammar) {
  expect_equation("u_t - u_xx", "", "needs '='", "= 0");
  expect_equation("u_t == u_xx", "==", "not an operator", "one '='");
  expect_equation("u_t = u_xx = 0", "=", "one '='");
  expect_equation("u_t = 2x", "x", "operator is missing", "2*x");
  expect_equation("u_t = 2 pi", "pi", "operator is missing", "2*pi");
  expect_equation("u_t = (1 + x)(1 - x)", "(", "operator is missing", ")*(");
  expect_equation("u_t = sin x", "x", "operator is missing", "parentheses");
  expect_equation("u_t = sin(x", "(", "not closed");
  expect_equation("u_t = x)", ")", "closes nothing");
  expect_equation("u_t = u*u^*", "*", "missing after '^'", "conj(q)");
  expect_equation("u_t = 0,5", ",", "comma", "decimal point");
  expect_equation("u_t = 1e999", "1e999", "float64");
  expect_equation(" ", "", "empty");
  expect_condition("u = 0 for t = 0", "for", "not a keyword", "'at t = 0'");
  expect_condition("u = 0 at boundary", "boundary", "takes an axis", "on boundary");
  expect_condition("u = 0 on x = 0", "x", "followed by 'boundary'", "at x = 0");
  expect_refusal({.define = {{"f", "x = 1"}}}, "=", "not a statement");
  expect_refusal({.define = {{"f", "u at t = 0"}}}, "at", "only a statement");
}

TEST(Refusals, OfNotationFromElsewhere) {
  for (const auto& [text, fix] :
       std::vector<std::pair<std::string, std::string>>{{"u_t = u_{xx}", "u_xx"},
                                                        {"u_t = |u|", "abs(q)"},
                                                        {"u' = u", "u_x"},
                                                        {"“u_t = u”", "quotes"},
                                                        {"u_t = x²", "x^2"},
                                                        {"u_t = Δu", "laplacian(u)"},
                                                        {"∂u = 0", "d(e, x)"},
                                                        {"u_t = \\alpha", "LaTeX"},
                                                        {"u_t = (x > 0)", "step(x - a)"},
                                                        {"u_t = np.sin(x)", "prefix"},
                                                        {"u_t = \xe9", "UTF-8"},
                                                        {"u_t = ж", "ASCII"}}) {
    EXPECT_THAT(refusal_of({.equations = {text}}), HasSubstr(fix));
  }
}

TEST(Refusals, OfNames) {
  expect_equation("u_t = alhpa*u", "alhpa", "unknown name 'alhpa'", "did you mean 'alpha'?");
  expect_equation("u_t = beta*u", "beta", "unknown name", "[define] or [unknowns]");
  expect_equation("u_t = u_yy", "u_yy", "unknown name", "axes: x, t");
  expect_equation("u_t = U_xx", "U_xx", "unknown name", "'u_xx'");
  expect_equation("u_t = uxx", "uxx", "unknown name", "'u_xx'");
  expect_equation("u_t = exp(ix)", "ix", "unknown name", "i*x");
  expect_equation("u_t = e^x", "e", "unknown name", "exp(");
  expect_equation("u_t = gamma*u", "gamma", "unknown name", "[define]");
  expect_equation("u_t = ln(u)", "ln", "unknown function", "log(z)");
  expect_equation("u_t = Caputo(u, 0.5)", "Caputo", "unknown function", "'caputo'");
  expect_equation("u_t = x(1 - x)", "x", "not a function", "x*(...)");
  expect_equation("u_t = alpha(1 - x)", "alpha", "not a function", "alpha*(...)");
  expect_refusal({.define = {{"unused", "2*oops"}}}, "oops", "unknown name");
}

TEST(Refusals, OfArguments) {
  expect_equation("u_t = u(1 - u)", "u(1 - u)", "takes 2 arguments, not 1",
                  "u(x, t), or for a product u*(...)");
  expect_equation("u_t = D(x, x, x)", "D(x, x, x)", "takes 1 argument, not 3", "D(x)");
  expect_equation("caputo(u) = 0", "caputo(u)", "does not take 1 argument", "caputo(e, order)");
  expect_equation("u = sin()", "sin()", "does not take 0 arguments");
  expect_equation("d(u, y) = 0", "y", "not an axis");
  expect_equation("d(u, 2) = 0", "2", "along an axis");
  expect_equation("d(u, x, t) = 0", "t", "whole number", "d(d(e, x), y)");
  expect_equation("d(u, t, 0.5) = 0", "0.5", "whole number", "caputo");
  expect_equation("u = erf(i*x)", "i*x", "must be real");
  expect_equation("u = mittag_leffler(3, 1, t)", "3", "(0, 2]");
  expect_equation("u = integral(u, x, 0, 1)", "x", "a new name");
  expect_refusal({.fields = {{"u", "real(x, t)"}, {"g", "real(x)"}}, .equations = {"u = g_t"}}, "g_t",
                 "g(x) does not depend on t");
  expect_refusal({.fields = {{"d", "real(x, t)"}}, .equations = {"d(x, t) = 1"}}, "d(x, t)",
                 "field or the function");
  expect_refusal({.equations = {"u = mittag_leffler(a, 1, t)"}, .unknowns = {{"a", "1"}}},
                 "mittag_leffler(a, 1, t)", "cannot depend on unknowns");
}

TEST(Refusals, OfDeclarations) {
  expect_refusal({.domain = {}}, "", "no axis", "[domain]");
  expect_refusal({.fields = {}}, "", "no field", "[fields]");
  expect_refusal({.equations = {}}, "", "no equation", "[equations]");
  expect_refusal({.domain = {{"x", "1", "0"}, {"t", "0", "1"}}}, "0", "runs from 1 to 0");
  expect_refusal({.domain = {{"x", "-1e308", "1e308"}, {"t", "0", "1"}}}, "1e308", "float64");
  expect_refusal({.domain = {{"x", "0", "2*t"}, {"t", "0", "1"}}}, "2*t", "depends on 't'");
  expect_refusal({.domain = {{"x", "0", "u"}, {"t", "0", "1"}}}, "u", "depends on 'u'");
  expect_refusal({.domain = {{"x", "0", "i"}, {"t", "0", "1"}}}, "i", "real number");
  expect_refusal({.domain = {{"x", "0", "exp(999)"}, {"t", "0", "1"}}}, "exp(999)", "no finite value");
  expect_refusal({.fields = {{"u", "real"}}}, "real", "real or complex", "real(x, t)");
  expect_refusal({.fields = {{"u", "real(x, T)"}}}, "T", "not an axis", "'t'");
  expect_refusal({.fields = {{"u", "real(x, x)"}}}, "x", "named twice");
  expect_refusal({.fields = {{"u", "complex(x, t)"}, {"u_re", "real(x)"}}}, "u", "'u_re' is a field");
  expect_refusal({.fields = {{"u", "real(x, t)"}, {"v", "real(x, t)"}}, .conditions = {"v = 0 at t = 0"}},
                 "v", "no equation uses");
  expect_refusal({.define = {{"x", "1"}}}, "x", "already an axis");
  expect_refusal({.define = {{"k", "1"}}, .unknowns = {{"k", "1"}}}, "k", "already an unknown");
  expect_refusal({.define = {{"pi", "3"}}}, "pi", "predefined");
  expect_refusal({.define = {{"k-1", "3"}}}, "k-1", "cannot be the name");
  expect_refusal({.define = {{"a", "1 + b"}, {"b", "c_x"}, {"c", "2*a"}}}, "a", "a -> b -> c -> a");
  expect_refusal({.unknowns = {{"k", "1"}}}, "k", "nothing uses");
  expect_refusal({.unknowns = {{"k", "1", "2", "3"}}}, "1", "outside its bounds");
  expect_refusal({.unknowns = {{"k", "1", "2", "0"}}}, "0", "not above its min");
  expect_refusal({.smoothness = {{"U", "1"}}}, "U", "not a field", "'u'");
  expect_refusal({.smoothness = {{"u", "-1"}}}, "-1", "negative");
}

TEST(Refusals, OfStatementNames) {
  problem::Source source = make_source({.conditions = {"u = 0 at t = 0"}});
  source.conditions[0].name = source.equations[0].name;
  EXPECT_THAT(refusal_of([&] { problem::Language{source}; }), HasSubstr("two statements are named"));
  source.conditions[0].name.text = "a/b";
  EXPECT_THAT(refusal_of([&] { problem::Language{source}; }), HasSubstr("cannot be the name of a statement"));
}

TEST(Refusals, OfPlaces) {
  expect_condition("u = 0 at x = 2", "2", "outside the domain");
  expect_condition("u = 0 at x = t", "t", "a constant is needed");
  expect_condition("u = 0 at x = 0, x = 1", "x", "fixed twice", "on boundary(x)");
  expect_condition("u = 0 at x = 0 on boundary", "boundary", "both 'at' and 'on boundary'");
  expect_condition("u = 0 on boundary(y)", "y", "not an axis");
  expect_condition("normal(u) = 0 at x = 0.5", "normal(u)", "needs one face");
  expect_condition("u = u at t = 0", "u = u at t = 0", "says nothing");
  expect_condition("u = exp(i*x) at t = 0", "u = exp(i*x) at t = 0", "imaginary part", "complex");
  expect_refusal(
      {.domain = {{"t", "0", "1"}}, .fields = {{"y", "real(t)"}}, .equations = {"y = 0 on boundary"}},
      "boundary", "no boundary");
}

TEST(Refusals, OfPointsOutsideTheDomain) {
  expect_equation("u_t = u(-x, t)", "u(-x, t)", "at x = -1, which is not in [0, 1]", "is 1 - x");
  expect_equation("u_t = u(x, t - 0.001)", "u(x, t - 0.001)", "outside the domain", "delay");
  expect_equation("u = u(5*x*(1 - x), t)", "u(5*x*(1 - x), t)", "outside the domain");
  expect_equation("u = integral(u(s, t), s, 0, 2)", "u = integral(u(s, t), s, 0, 2)", "at x = 2");
  expect_condition("u(x, 2) = 0", "u(x, 2)", "at t = 2");
  expect_equation("u_t = u(u, t)", "u", "only on the axes");
  expect_equation("u = integral(u(s, t), s, 0, u)", "integral(u(s, t), s, 0, u)", "only on the axes");
  EXPECT_EQ(
      refusal_of({.domain = {{"x", "0.1", "0.7"}, {"t", "0", "1"}}, .equations = {"u_t = u(0.8 - x, t)"}}),
      "accepted");
}

TEST(Refusals, OfValuesThatAreNotFinite) {
  expect_equation("u_t = 1 + 2*log(x - 0.01)", "log(x - 0.01)", "no finite value where x = 0.00", "positive");
  expect_equation("u_t = sqrt(-alpha)", "sqrt(-alpha)", "no value", "i*sqrt(-e)");
  expect_equation("u_t = u/(alpha - 0.5)", "alpha - 0.5", "divisor is zero");
  expect_equation("u_t = u*exp(1000*x)", "exp(1000*x)", "no finite value", "overflows");
  expect_condition("u = sin(x)/x on boundary", "sin(x)/x", "no finite value where x = 0", "limit");
  for (const char* hidden :
       {"u = sin(x)*(1/x) at x = 0", "u = t*x^-1*sin(x) on boundary", "x*(u_x/x) + u = 0 at x = 0",
        "u = (1 - cos(x))*(1/x^2) at x = 0", "u = sin(x)*(1/x) + x*(sin(x)*(1/x)) at x = 0"}) {
    EXPECT_THAT(refusal_of({.conditions = {hidden}}), ::testing::HasSubstr("zero times infinity")) << hidden;
  }
  EXPECT_EQ(refusal_of({.conditions = {"u = t^0.05*log(t)^2 at t = 0", "u = x^2*(1/x) at x = 0",
                                       "u_t = d(t*sqrt(t), t) at t = 0"}}),
            "accepted");
  expect_condition("u_x/x = 0 at x = 0", "u_x/x", "divides by zero");
  expect_refusal({.equations = {"u_t = u/k"}, .unknowns = {{"k", "0"}}}, "u/k", "k = 0 (its start)");
  expect_refusal({.equations = {"u_t = f"}, .define = {{"f", "2 + (x - 2)^1.5"}}}, "(x - 2)^1.5",
                 "no finite value");
  EXPECT_EQ(refusal_of({.equations = {"u_t = 1/cosh(1000*x) + integral(u(s, t)/sqrt(abs(x - s)), s, 0, 1)"}}),
            "accepted");
}

TEST(Refusals, OfJumps) {
  expect_equation("u_t = d((1 + step(x - 0.5))*u_x, x)", "d((1 + step(x - 0.5))*u_x, x)", "across a jump",
                  "J = D*u_x and u_t = J_x");
  EXPECT_EQ(refusal_of({.equations = {"u_t = d((1 + step(t - 0.5))*u_x, x)"}}), "accepted");
}

TEST(Refusals, OfSequentialFractionalDerivatives) {
  for (const std::string outer :
       {"caputo(caputo(u, 0.5), 0.5)", "caputo(u*caputo(t^2, 0.5), 0.5)",
        "caputo(i*D*caputo(u_x, 0.3) + u, 1.5)", "caputo(integral(caputo(u, a), a, 0, 1), alpha)"}) {
    expect_equation("u = " + outer, outer, "inside another", "its initial value");
  }
  expect_refusal({.domain = {{"x", "0", "1"}, {"t", "1", "2"}},
                  .equations = {"u = hadamard(inner, 0.5)"},
                  .define = {{"inner", "hadamard(u, 0.5)"}}},
                 "hadamard(inner, 0.5)", "inside another");
  for (const std::string outer : {"caputo(caputo(u, 0.5), 1)", "caputo(caputo(u, 1), 0.5)"}) {
    EXPECT_EQ(refusal_of({.equations = {"u = " + outer}}), "accepted");
  }
}

TEST(Refusals, OfOrders) {
  expect_equation("caputo(u, 2) = 0", "caputo(u, 2)", "between 0 and 2", "d(e, t, 2)");
  expect_equation("caputo(u, 0) = 0", "caputo(u, 0)", "between 0 and 2");
  expect_equation("caputo(u, 0.5 + x) = 0", "caputo(u, 0.5 + x)", "ranges from 0.5 to 1.5");
  expect_equation("caputo(u, u) = 0", "caputo(u, u)", "only on the axes and the unknowns");
  expect_equation("integral(caputo(u, a), a, 0, 2) = 0", "caputo(u, a)", "ranges from 0 to 2",
                  "split the integral");
  expect_equation("caputo(u, 1.5) = u_xx", "caputo(u, 1.5) = u_xx", "initial velocity", "u_t = 0 at t = 0");
  expect_equation("hadamard(u, 0.5) = 0", "hadamard(u, 0.5)", "must start above 0");
  expect_condition("caputo(u, 0.5) = 0 at t = 0", "caputo(u, 0.5) = 0 at t = 0", "no value at the start");
  expect_refusal({.equations = {"caputo(u, a) = 0"}, .unknowns = {{"a", "1"}}}, "caputo(u, a)",
                 "starts at 1");
  expect_refusal({.equations = {"caputo(u, a) = 0"}, .unknowns = {{"a", "0.5", "0.1", "1.5"}}},
                 "caputo(u, a)", "0.1 to 1.5");
  expect_refusal({.equations = {"caputo(u, 2*a) = 0"}, .unknowns = {{"a", "0.2"}}}, "caputo(u, 2*a)",
                 "ranges", "a min and a max");
  expect_refusal(
      {.domain = {{"x", "0", "1"}}, .fields = {{"u", "real(x)"}}, .equations = {"caputo(u, 0.5) = 0"}},
      "caputo(u, 0.5)", "taken in time");
}

TEST(Refusals, OfLaterTextsLeaveTheLanguageUsable) {
  problem::Language language(make_source({.define = {{"twice", "2*u"}}}));
  EXPECT_THAT(refusal_of([&] { language.formula({"1 + twice"}); }), HasSubstr("cannot use the field 'u'"));
  EXPECT_THAT(refusal_of([&] { language.expression({"integral(s + bad, s, 0, 1)"}); }), HasSubstr("'bad'"));
  EXPECT_THAT(refusal_of([&] { language.expression({"s"}); }), HasSubstr("unknown name 's'"));
  EXPECT_THAT(refusal_of([&] { language.faces({"boundary"}); }), HasSubstr("starts with 'at' or 'on'"));
  EXPECT_EQ(language.number({"1 + 1"}), 2);
}

/// f0 = x, and each next one from a pattern in which # stands for the one before.
ProblemTexts chain(int count, const std::string& pattern) {
  ProblemTexts texts{.equations = {"u = f" + std::to_string(count)}, .define = {{"f0", "x"}}};
  for (int k = 1; k <= count; ++k) {
    std::string text;
    for (const char c : pattern) text += c == '#' ? "f" + std::to_string(k - 1) : std::string(1, c);
    texts.define.emplace_back("f" + std::to_string(k), text);
  }
  return texts;
}

TEST(Limits, AreStated) {
  const auto refusal = [](const std::string& equation) { return refusal_of({.equations = {equation}}); };
  EXPECT_THAT(refusal("u = " + repeated("x + ", 25'000) + "1"), HasSubstr("longer than 100000"));
  EXPECT_THAT(refusal("u = " + repeated("x", 65)), HasSubstr("at most 64"));
  for (const std::string opening : {"(", "-", "x^", "sin("}) {
    EXPECT_THAT(refusal("u = " + repeated(opening, 10'000) + "x"), HasSubstr("more than 100 deep"));
  }
  EXPECT_THAT(refusal("u_xxxxxxx = 0"), HasSubstr("at most 6 times"));
  EXPECT_THAT(refusal("d(u_xxxx, t, 3) = 0"), HasSubstr("at most 6 times"));
  EXPECT_THAT(refusal("caputo(integral(integral(integral(integral(u*a*b*c*e, a, 0, 1), b, 0, 1), c, 0, 1), "
                      "e, 0, 1), 0.5) = u"),
              HasSubstr("at most 4 deep"));
  EXPECT_THAT(refusal_of(chain(2000, "sin(#)")), HasSubstr("more than 1000 deep"));
  EXPECT_THAT(refusal_of(chain(40, "#(sin(x))*#(cos(x))")), HasSubstr("more than 200000 operations"));
  ProblemTexts wide;
  for (const std::string axis : {"a", "b", "c", "y", "z"}) wide.domain.push_back({axis, "0", "1"});
  EXPECT_THAT(refusal_of(wide), HasSubstr("at most 6 axes"));
}

TEST(Limits, LeaveRoomForLongSeriesAndSharedDefinitions) {
  EXPECT_LT(make_problem(chain(200, "sin(#) + cos(#)")).graph.size(), 1000);
  std::string series = "u = 0";
  for (int k = 1; k <= 3000; ++k) series += " + sin(" + std::to_string(k) + "*x)";
  EXPECT_EQ(refusal_of({.equations = {series}}), "accepted");
}

}  // namespace
}  // namespace nlpinn::testing
