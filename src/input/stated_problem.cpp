#include "input/stated_problem.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>

#include "nlpinn/expression/transform.hpp"

namespace nlpinn::input {
namespace {

using expression::Op;
using problem::refuse;

std::vector<problem::Entry> read_entries(const Node& root, std::string_view table) {
  std::vector<problem::Entry> entries;
  for (const Node& entry : root.entries(table)) entries.push_back({entry.key, entry.as_text()});
  return entries;
}

problem::AxisSource read_axis(const Node& axis) {
  if (axis.kind != Node::Kind::kArray || axis.children.size() != 2) {
    refuse(axis.key, fmt::format("the axis '{}' needs its two ends", axis.name()),
           fmt::format("write {} = [0, 1], with decimal points", axis.name()));
  }
  return {axis.key, axis.children[0].as_text(), axis.children[1].as_text()};
}

problem::UnknownSource read_unknown(const Node& unknown) {
  if (unknown.kind == Node::Kind::kScalar) return {unknown.key, unknown.text};
  if (unknown.kind == Node::Kind::kTable) {
    unknown.allow_only(std::array<std::string, 4>{"start", "min", "max", "truth"}, "an unknown");
  }
  const Node* start = unknown.find("start");
  if (start == nullptr) {
    refuse(unknown.key, fmt::format("the unknown '{}' needs a start", unknown.name()),
           fmt::format("write {} = {{ start = 1 }}", unknown.name()));
  }
  const auto bound = [&](const char* name, const char* none) -> std::optional<problem::Text> {
    const Node* node = unknown.find(name);
    if (node == nullptr || node->is(none)) return std::nullopt;
    return node->as_text();
  };
  return {unknown.key, start->as_text(), bound("min", "-inf"), bound("max", "inf")};
}

void check_axes(const problem::Problem& problem, const problem::Field& field, problem::Id formula,
                const problem::Text& where) {
  for (int axis = 0; axis < std::ssize(problem.axes); ++axis) {
    if (!problem.graph.depends(formula, 1U << axis) || std::ranges::count(field.axes, axis) > 0) continue;
    refuse(where, fmt::format("this depends on {}, and the field '{}' does not", problem.axes[axis].name,
                              field.name));
  }
}

}  // namespace

problem::Source read_source(const Node& root) {
  problem::Source source;
  source.origin = root.key.origin;
  for (const Node& axis : root.entries("domain")) source.domain.push_back(read_axis(axis));
  source.fields = read_entries(root, "fields");
  source.equations = read_entries(root, "equations");
  source.conditions = read_entries(root, "conditions");
  source.definitions = read_entries(root, "define");
  for (const Node& unknown : root.entries("unknowns")) source.unknowns.push_back(read_unknown(unknown));
  source.smoothness = read_entries(root, "smoothness");
  return source;
}

void require_known(const problem::Problem& problem, const Exact& exact, problem::Id expression,
                   const problem::Text& where) {
  for (const problem::Id id : expression::reachable(problem.graph, {&expression, 1})) {
    const expression::Node& node = problem.graph[id];
    if (node.op == Op::kUnknown && !exact.unknowns[node.index]) {
      refuse(where,
             fmt::format("this needs the true value of the unknown '{}'", problem.unknowns[node.index].name),
             "give it a truth, as in { start = 1, truth = 0.5 }");
    }
    if (node.op == Op::kRead && !exact.components[node.index]) {
      refuse(where,
             fmt::format("synthetic observations need the exact solution for '{}'",
                         problem.field_of(node.index).name),
             "add it to [exact], or read the observations from a file");
    }
  }
}

Exact read_exact(const Node& root, const Reader& reader, std::vector<std::string>& warnings) {
  const problem::Problem& problem = reader.language.problem();
  Exact exact;
  for (const Node& unknown : root.entries("unknowns")) {
    const Node* truth = unknown.find("truth");
    exact.unknowns.push_back(truth != nullptr ? std::optional(reader.number(*truth)) : std::nullopt);
  }
  exact.components.resize(problem.components());
  if (const Node* table = root.find("exact"))
    table->allow_only(names_of(problem.fields), "[exact], which names fields");
  for (const Node& entry : root.entries("exact")) {
    const problem::Field& field = problem.fields[index_of(problem.fields, entry.name())];
    const problem::Value formula = reader.language.formula(entry.as_text());
    const std::array parts{formula.real, formula.imaginary};
    for (int part = 0; part < field.components(); ++part) {
      check_axes(problem, field, parts[part], entry.text);
      require_known(problem, exact, parts[part], entry.text);
      exact.components[field.first_component + part] = parts[part];
    }
    if (!field.complex && !problem.graph.is_zero(formula.imaginary)) {
      warnings.push_back(problem::describe(
          entry.text, {},
          fmt::format("the field '{}' is real, so only the real part of this is used", field.name)));
    }
  }
  exact.graph = problem.graph;
  return exact;
}

}  // namespace nlpinn::input
