#include <algorithm>
#include <cmath>
#include <limits>

#include "nlpinn/expression/transform.hpp"

namespace nlpinn::expression {
namespace {

constexpr int kVersion = 1;
constexpr std::int64_t kOrderBase = 256;
constexpr std::int64_t kLargestOrders = (std::int64_t{1} << (8 * kMaxAxes)) - 1;
constexpr int kLargestFamilyIndex = 64;  // of a polygamma or Mittag-Leffler derivative

void require(bool condition) {
  if (!condition) throw GraphError("the stored expressions are damaged");
}

class Reader {
 public:
  explicit Reader(std::span<const double> data) : data_(data) {}

  double number() {
    require(!data_.empty());
    const double value = data_.front();
    data_ = data_.subspan(1);
    return value;
  }

  std::int64_t whole(std::int64_t largest) {
    const double value = number();
    require(value >= 0 && value <= static_cast<double>(largest) && value == std::floor(value));
    return static_cast<std::int64_t>(value);
  }

  /// A number of things that follow, each at least one entry long.
  std::size_t count() { return whole(std::ssize(data_)); }

  Id earlier(const std::vector<Id>& ids) { return ids[whole(std::ssize(ids) - 1)]; }

  [[nodiscard]] bool finished() const { return data_.empty(); }

 private:
  std::span<const double> data_;
};

bool has_valid_arguments(const Node& node) {
  const std::size_t count = node.args.size();
  switch (node.op) {
    case Op::kConstant:
    case Op::kVariable:
    case Op::kUnknown:
    case Op::kInput:
      return count == 0;
    case Op::kRead:
      return count <= kMaxAxes && total_order(node.orders) <= kMaxDerivativeOrder &&
             std::all_of(node.orders.begin() + count, node.orders.end(), std::logical_not());
    case Op::kAdd:
    case Op::kSubtract:
    case Op::kMultiply:
    case Op::kDivide:
    case Op::kPower:
    case Op::kMin:
    case Op::kMax:
    case Op::kAtan2:
      return count == 2;
    case Op::kPolygamma:
      return count == 1 && node.index <= kLargestFamilyIndex;
    case Op::kMittagLeffler:
      return count == 3 && node.index <= kLargestFamilyIndex;
    case Op::kChebyshev:
      return count >= 2;
    case Op::kIntegral:
      return count == 1 && node.index >= kMaxAxes;
    case Op::kCaputo:
      return count == 2 && node.index >= kMaxAxes;
    default:
      return count == 1;
  }
}

Node read_node(Reader& reader, const std::vector<Id>& ids) {
  Node node;
  node.op = static_cast<Op>(reader.whole(static_cast<int>(Op::kCaputo)));
  node.index = static_cast<std::int32_t>(reader.whole(std::numeric_limits<std::int32_t>::max()));
  std::int64_t digits = reader.whole(kLargestOrders);
  for (std::uint8_t& order : node.orders) {
    order = digits % kOrderBase;
    digits /= kOrderBase;
  }
  node.value = reader.number();
  node.args.resize(reader.count());
  for (Id& arg : node.args) arg = reader.earlier(ids);
  require(has_valid_arguments(node));
  return node;
}

}  // namespace

std::vector<double> serialize(const Graph& graph, std::span<const Id> roots) {
  const std::vector<Id> ids = reachable(graph, roots);
  std::vector<double> data;
  const auto write = [&](auto... values) { (data.push_back(static_cast<double>(values)), ...); };
  const auto write_position = [&](Id id) { write(std::ranges::lower_bound(ids, id) - ids.begin()); };
  write(kVersion, ids.size(), roots.size());
  for (const Id id : ids) {
    const Node& node = graph[id];
    std::int64_t digits = 0;
    for (int axis = kMaxAxes - 1; axis >= 0; --axis) digits = (digits * kOrderBase) + node.orders[axis];
    write(static_cast<int>(node.op), node.index, digits, node.value, node.args.size());
    std::ranges::for_each(node.args, write_position);
  }
  std::ranges::for_each(roots, write_position);
  return data;
}

std::vector<Id> deserialize(Graph& graph, std::span<const double> data) {
  Reader reader(data);
  if (reader.number() != kVersion)
    throw GraphError("the stored expressions are damaged, or from a newer version");
  const std::size_t count = reader.count();
  std::vector<Id> roots(reader.count());
  std::vector<Id> ids;
  std::unordered_map<int, int> bound_variables;
  while (ids.size() < count) {
    Node node = read_node(reader, ids);
    if ((node.op == Op::kVariable || is_memory(node.op)) && node.index >= kMaxAxes) {
      const auto [entry, is_new] = bound_variables.try_emplace(node.index);
      if (is_new) entry->second = graph.new_bound_variable();
      node.index = entry->second;
    }
    ids.push_back(graph.make(std::move(node)));
  }
  for (Id& root : roots) root = reader.earlier(ids);
  require(reader.finished());
  return roots;
}

}  // namespace nlpinn::expression
