#include "nlpinn/expression/tape.hpp"

#include <algorithm>
#include <limits>
#include <string>

#include "nlpinn/expression/transform.hpp"

namespace nlpinn::expression {
namespace {

using Form = Instruction::Form;

constexpr int kNoSlot = -1;

/// A node on its way to a slot. Until it is emitted, its instruction's operands are positions among the
/// values.
struct Value {
  Instruction instruction;
  int slot = kNoSlot;
  int uses = 0;
  int height = 0;
  bool pending = false;  ///< it differs from point to point, and is still to be computed
};

class Scheduler {
 public:
  Scheduler(const Graph& graph, std::span<const Id> inputs, std::span<const Id> outputs, Tape& tape)
      : tape_(tape) {
    for (int k = 0; k < tape.input_count; ++k) input_numbers_.emplace(inputs[k], k);
    ids_ = reachable(graph, outputs, [&](Id id) { return !input_numbers_.contains(id); });
    values_.reserve(ids_.size());
    for (const Id id : ids_) values_.push_back(input_numbers_.contains(id) ? Value() : describe(graph[id]));
    for (const auto& [id, number] : input_numbers_) {
      if (std::ranges::binary_search(ids_, id)) values_[position(id)].slot = tape.first_input() + number;
    }
    for (int k = 0; k < tape.output_count; ++k) {
      Value& value = values_[position(outputs[k])];
      ++value.uses;
      if (value.slot == kNoSlot) value.slot = tape.first_output() + k;
    }
    for (Value& value : values_) fuse(value);
  }

  void schedule_output(Id id, int slot) {
    const int root = position(id);
    schedule(root);
    if (values_[root].slot != slot) {
      tape_.body.push_back({.form = Form::kCopy, .result = slot, .operands = {values_[root].slot}});
    }
  }

 private:
  [[nodiscard]] int position(Id id) const { return std::ranges::lower_bound(ids_, id) - ids_.begin(); }

  Value describe(const Node& node) {
    if (node.op == Op::kVariable || node.op == Op::kInput || node.op == Op::kRead || is_memory(node.op)) {
      throw std::logic_error("a tape has no input for a node of kind " +
                             std::to_string(static_cast<int>(node.op)));
    }
    Value value{.instruction = {.op = node.op, .index = node.index, .operands = {}}};
    for (const Id arg : node.args) {
      value.instruction.operands.push_back(position(arg));
      Value& operand = values_[value.instruction.operands.back()];
      ++operand.uses;
      value.height = std::max(value.height, operand.height + 1);
      value.pending = value.pending || operand.slot == kNoSlot;  // only scalars have slots so far
    }
    if (value.pending) return value;

    value.slot = tape_.first_input();
    tape_.constants.push_back(node.op == Op::kConstant ? node.value
                                                       : std::numeric_limits<double>::quiet_NaN());
    if (node.op == Op::kUnknown) tape_.unknowns.emplace_back(value.slot, node.index);
    if (!node.args.empty()) tape_.prologue.push_back(placed(value));
    return value;
  }

  /// Takes into a sum a product that nothing else uses. Of two it takes the shallower, so that nothing of
  /// that product waits in a register.
  void fuse(Value& value) {
    Instruction& sum = value.instruction;
    if (!value.pending || (sum.op != Op::kAdd && sum.op != Op::kSubtract)) return;
    const int shallower = values_[sum.operands[1]].height <= values_[sum.operands[0]].height ? 1 : 0;
    for (const int side : {shallower, 1 - shallower}) {
      const Value& product = values_[sum.operands[side]];
      if (!product.pending || product.uses != 1 || product.instruction.op != Op::kMultiply) continue;
      const Form difference = side == 0 ? Form::kMultiplySubtract : Form::kSubtractProduct;
      sum.form = sum.op == Op::kAdd ? Form::kMultiplyAdd : difference;
      sum.operands = {product.instruction.operands[0], product.instruction.operands[1],
                      sum.operands[1 - side]};
      return;
    }
  }

  /// Depth first and the deepest operand first, which keeps few values alive.
  void schedule(int root) {
    std::vector<int> stack{root};
    while (!stack.empty()) {
      Value& value = values_[stack.back()];
      const auto depth = [this](int k) { return values_[k].pending ? values_[k].height : 0; };
      const int deepest =
          value.pending ? std::ranges::max(value.instruction.operands, {}, depth) : stack.back();
      if (values_[deepest].pending) {
        stack.push_back(deepest);
        continue;
      }
      if (value.pending) emit(value);
      stack.pop_back();
    }
  }

  void emit(Value& value) {
    for (const int k : value.instruction.operands) {
      Value& operand = values_[k];
      if (--operand.uses == 0 && operand.slot >= tape_.first_register()) free_.push_back(operand.slot);
    }
    if (value.slot == kNoSlot) {
      if (free_.empty()) free_.push_back(tape_.first_register() + tape_.register_count++);
      value.slot = free_.back();
      free_.pop_back();
    }
    value.pending = false;
    Instruction& instruction = tape_.body.emplace_back(placed(value));
    const bool commutes =
        instruction.form != Form::kPlain || instruction.op == Op::kAdd || instruction.op == Op::kMultiply;
    if (commutes && tape_.is_scalar(instruction.operands[1])) {
      std::swap(instruction.operands[0], instruction.operands[1]);
    }
  }

  [[nodiscard]] Instruction placed(const Value& value) const {
    Instruction instruction = value.instruction;
    instruction.result = value.slot;
    for (int& operand : instruction.operands) operand = values_[operand].slot;
    return instruction;
  }

  Tape& tape_;
  std::unordered_map<Id, int> input_numbers_;
  std::vector<Id> ids_;
  std::vector<Value> values_;
  std::vector<int> free_;
};

}  // namespace

Tape::Tape(const Graph& graph, std::span<const Id> inputs, std::span<const Id> outputs)
    : input_count(static_cast<int>(inputs.size())), output_count(static_cast<int>(outputs.size())) {
  Scheduler scheduler(graph, inputs, outputs, *this);
  for (int k = 0; k < output_count; ++k) scheduler.schedule_output(outputs[k], first_output() + k);
}

std::vector<double> Tape::scalars(std::span<const double> unknown_values) const {
  std::vector<double> values = constants;
  for (const auto& [slot, index] : unknowns) {
    if (index >= std::ssize(unknown_values)) throw std::logic_error("an unknown has no value");
    values[slot] = unknown_values[index];
  }
  std::vector<double> args;
  for (const Instruction& instruction : prologue) {
    args.clear();
    for (const int slot : instruction.operands) args.push_back(values[slot]);
    values[instruction.result] = compute(instruction.op, instruction.index, args);
  }
  return values;
}

}  // namespace nlpinn::expression
