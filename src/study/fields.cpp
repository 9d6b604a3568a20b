#include "nlpinn/study/fields.hpp"

#include <algorithm>

namespace nlpinn::study {

std::vector<problem::Id> read_fields(expression::Graph& graph, std::span<const problem::Axis> axes,
                                     std::span<const problem::Field> fields) {
  std::vector<problem::Id> components;
  for (const auto& field : fields) {
    const std::vector<problem::Id> point = current_point(graph, axes, field);
    for (int k = 0; k < field.components(); ++k) {
      components.push_back(graph.read(field.first_component + k, {}, point));
    }
  }
  return components;
}

residual::Probe probe_fields(const residual::Model& model, std::span<const problem::Axis> axes,
                             std::span<const problem::Field> fields, int threads) {
  expression::Graph graph;
  const std::vector<problem::Id> components = read_fields(graph, axes, fields);
  return {model, graph, components, threads};
}

}  // namespace nlpinn::study
