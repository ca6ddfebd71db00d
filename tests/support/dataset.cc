#include "tests/support/dataset.h"

#include <cctype>
#include <cmath>
#include <iomanip>
#include <sstream>
#include <unordered_map>

namespace nearstone {

std::ostream& operator<<(std::ostream& out, const Pair& pair) {
  return out << pair.left << " and " << Hit{pair.right, pair.distance};
}

std::ostream& operator<<(std::ostream& out, const Duplicate& duplicate) {
  return out << duplicate.id << " for " << Hit{duplicate.kept, duplicate.distance};
}

std::ostream& operator<<(std::ostream& out, const Settings& settings) {
  const auto show = [&](const char* name, const auto& value) {
    if (value) out << name << *value << ' ';
  };
  show("", settings.kind);
  show("", settings.family);
  show("", settings.metric);
  show("p=", settings.p);
  show("", settings.type);
  show("", settings.shingle);
  show("dimensions=", settings.dimensions);
  show("tables=", settings.tables);
  show("hashes=", settings.hashes);
  show("bin_width=", settings.bin_width);
  return out;
}

namespace test {
namespace {

std::size_t number_of(const Token& token) {
  static std::unordered_map<Token, std::size_t> numbers;
  return numbers.try_emplace(token, numbers.size()).first->second;
}

std::vector<Token> shingles_of(std::string text, const Shingle& shingle) {
  const bool by_words = shingle.unit == Shingle::Unit::words;
  for (char& c : text)
    c = by_words && std::isalnum(c) == 0 && c != '_' ? ' ' : static_cast<char>(std::tolower(c));
  std::vector<std::string> units;
  std::istringstream words(text);
  for (std::string word; words >> word;) {
    if (by_words) {
      units.push_back(word + ' ');
      continue;
    }
    if (!units.empty()) units.emplace_back(" ");
    for (const char c : word) units.emplace_back(1, c);
  }
  const std::size_t length = std::min(shingle.length, units.size());
  std::vector<Token> shingles;
  for (std::size_t first = 0; length > 0 && first + length <= units.size(); ++first) {
    std::string joined;
    for (const std::string& unit : std::span(units).subspan(first, length)) joined += unit;
    shingles.emplace_back(std::move(joined));
  }
  return shingles;
}

bool is_of_bags(Metric metric) { return metric >= Metric::hamming; }

}  // namespace

std::string packed(std::span<const double> bits) {
  std::string bytes((bits.size() + 7) / 8, '\0');
  for (std::size_t i = 0; i < bits.size(); ++i) {
    if (bits[i] != 0) bytes[i / 8] = static_cast<char>(bytes[i / 8] | 0x80 >> i % 8);
  }
  return bytes;
}

Dataset::Dataset(Settings space, Items all) : settings(std::move(space)), items(std::move(all)) {
  std::vector<std::size_t> ends;
  for (const Item& item : items) {
    rows_[item.id] = ends.size();
    if (is_of_bags(*settings.metric)) bags_.push_back(bag_of(item));
    if (is_dense(*settings.type)) {
      numbers_.insert(numbers_.end(), item.vector.begin(), item.vector.end());
    } else {
      bytes_ += bytes_of(item);
    }
    ends.push_back(bytes_.size());
  }
  std::size_t start = 0;
  for (const std::size_t end : ends) {
    documents_.push_back(std::string_view(bytes_).substr(start, end - start));
    start = end;
  }
}

Dataset::Bag Dataset::bag_of(const Item& item) const {
  std::map<std::size_t, double> weights;
  for (std::size_t axis = 0; axis < item.vector.size(); ++axis) {
    if (item.vector[axis] != 0) weights[axis] = item.vector[axis];
  }
  for (std::size_t i = 0; i < item.set.size(); ++i)
    weights[number_of(item.set[i])] += item.weights.empty() ? 1 : item.weights[i];
  for (const Token& shingle : shingles_of(item.text, settings.shingle.value_or(Shingle{})))
    ++weights[number_of(shingle)];
  Bag bag(weights.begin(), weights.end());
  if (settings.metric != Metric::weighted_jaccard) {
    for (auto& [token, weight] : bag) weight = 1;
  }
  return bag;
}

std::string Dataset::bytes_of(const Item& item) const {
  if (settings.type == ValueType::bits) return packed(item.vector);
  if (settings.type == ValueType::text) return item.text;
  Set set;
  WeightedSet weighted;
  for (std::size_t i = 0; i < item.set.size(); ++i) {
    std::visit(
        [&](const auto& token) {
          item.weights.empty() ? set.add(token) : weighted.add(token, item.weights[i]);
        },
        item.set[i]);
  }
  return std::string(item.weights.empty() ? set.bytes() : weighted.bytes());
}

Matrix Dataset::matrix() const {
  if (is_document(*settings.type)) return Matrix(documents_, *settings.type);
  if (settings.type == ValueType::bits)
    return {bytes_.data(), ValueType::bits, size(), settings.dimensions.value()};
  return {numbers_.data(), ValueType::float64, size(), settings.dimensions.value()};
}

TempIndex Dataset::index(const BuildOptions& options) const {
  return TempIndex(matrix(), settings, ids_of(items), options, attributes_of(items));
}

std::size_t Dataset::row_of(const Id& id) const {
  const auto found = rows_.find(id);
  if (found == rows_.end()) FAIL("no item has the id " << id);
  return found->second;
}

double Dataset::distance(std::size_t row, const Dataset& other, std::size_t other_row) const {
  if (!is_of_bags(*settings.metric)) {
    return true_distance({*settings.metric, settings.p}, items[row].vector,
                         other.items[other_row].vector);
  }
  const Bag& a = bags_[row];
  const Bag& b = other.bags_[other_row];
  long double apart = 0;
  long double together = 0;
  for (std::size_t i = 0, j = 0; i < a.size() || j < b.size();) {
    const bool in_a = j == b.size() || (i < a.size() && a[i].first <= b[j].first);
    const bool in_b = i == a.size() || (j < b.size() && b[j].first <= a[i].first);
    const long double x = in_a ? a[i++].second : 0;
    const long double y = in_b ? b[j++].second : 0;
    apart += std::abs(x - y);
    together += std::max(x, y);
  }
  if (settings.metric == Metric::hamming || together == 0) return static_cast<double>(apart);
  // A ratio of counts has one right double, which two roundings could miss.
  if (settings.metric == Metric::jaccard)
    return static_cast<double>(apart) / static_cast<double>(together);
  return static_cast<double>(apart / together);
}

void Dataset::check_hits(const Hits& hits, const Dataset& queries, std::size_t query) const {
  for (std::size_t i = 0; i < hits.size(); ++i) {
    const double truth = distance(row_of(hits[i].id), queries, query);
    if (!is_close(*settings.metric, hits[i].distance, truth))
      FAIL("query " << query << " found " << hits[i] << ", not at " << std::setprecision(17)
                    << truth);
    if (i > 0 && !comes_before(hits[i - 1], hits[i]))
      FAIL("query " << query << " found " << hits[i - 1] << " before " << hits[i]);
  }
}

Hits Dataset::complete_answer(const Index& index, const Dataset& queries, std::size_t query) const {
  Hits hits = index.search(queries[query], {.k = size() + 1, .exact = true});
  REQUIRE(hits.size() == rows_.size());
  check_hits(hits, queries, query);
  return hits;
}

}  // namespace test
}  // namespace nearstone
