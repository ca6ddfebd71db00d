#include "tests/support/support.h"

#include <algorithm>
#include <cmath>
#include <cstdlib>
#include <numbers>
#include <numeric>

namespace nearstone {

std::ostream& operator<<(std::ostream& out, const Hit& hit) {
  return out << hit.id << " at " << hit.distance;
}

namespace test {

TempFolder::TempFolder() {
  std::string name = std::filesystem::temp_directory_path() / "nearstone-test-XXXXXX";
  if (mkdtemp(name.data()) == nullptr) throw std::runtime_error("cannot make " + name);
  path_ = name;
}

TempFolder::~TempFolder() { std::filesystem::remove_all(path_); }

TempIndex::TempIndex(Matrix rows, const Settings& settings, const std::vector<Id>& ids,
                     const BuildOptions& options) {
  Builder builder(index(), settings, options);
  builder.add(rows, ids);
  summary = builder.finish();
  reopen();
}

TempIndex::TempIndex(const std::vector<Item>& items, const Settings& settings) {
  Builder builder(index(), settings);
  for (const Item& item : items) builder.add(item.id, item.vector);
  summary = builder.finish();
  reopen();
}

Error error_of(const std::function<void()>& call) {
  try {
    call();
  } catch (const Error& error) {
    return error;
  }
  throw std::logic_error("the call threw no nearstone::Error");
}

void check_error(const std::function<void()>& call, Errc code, const std::string& words) {
  const Error error = error_of(call);
  const std::string message = error.what();
  CAPTURE(message, words);
  CHECK(error.code() == code);
  CHECK(message.find(words) != std::string::npos);
}

double uniform(Random& random) { return (static_cast<double>(random() >> 11) + 0.5) / 0x1p53; }

double normal(Random& random) {
  const double radius = std::sqrt(-2 * std::log(uniform(random)));
  return radius * std::cos(2 * std::numbers::pi * uniform(random));
}

Floats normal_values(std::size_t count, Random& random) {
  Floats values(count);
  for (float& value : values) value = static_cast<float>(normal(random));
  return values;
}

Floats clustered(std::size_t count, std::size_t dimensions, std::uint64_t seed) {
  constexpr std::size_t clusters = 30;
  const std::size_t latent = std::min<std::size_t>(dimensions, 12);
  Random shape(dimensions);
  const Floats centres = normal_values(clusters * latent, shape);
  const Floats embedding = normal_values(dimensions * latent, shape);
  Random random(~seed);
  Floats values(count * dimensions);
  for (std::size_t row = 0; row < count; ++row) {
    Floats point = normal_values(latent, random);
    const float* centre = &centres[random() % clusters * latent];
    for (std::size_t i = 0; i < latent; ++i) point[i] += 1.5F * centre[i];
    for (std::size_t d = 0; d < dimensions; ++d) {
      values[row * dimensions + d] =
          std::inner_product(point.begin(), point.end(), &embedding[d * latent], uniform(random));
    }
  }
  return values;
}

double true_distance(Metric metric, const float* a, const float* b, std::size_t dimensions) {
  long double apart = 0;
  long double ab = 0;
  long double aa = 0;
  long double bb = 0;
  for (std::size_t i = 0; i < dimensions; ++i) {
    const long double x = a[i];
    const long double y = b[i];
    apart += (x - y) * (x - y);
    ab += x * y;
    aa += x * x;
    bb += y * y;
  }
  if (metric == Metric::euclidean) return static_cast<double>(std::sqrt(apart));
  if (metric == Metric::dot) return static_cast<double>(-ab);
  const long double cosine = std::clamp(ab / std::sqrt(aa * bb), -1.0L, 1.0L);
  return static_cast<double>(metric == Metric::cosine ? 1 - cosine : std::acos(cosine));
}

Hits brute_force(Metric metric, Matrix items, Vector query, std::size_t k) {
  std::vector<std::pair<double, std::size_t>> all;
  for (std::size_t row = 0; row < items.rows; ++row) {
    all.emplace_back(true_distance(metric, static_cast<const float*>(items.row(row).data),
                                   static_cast<const float*>(query.data), items.dimensions),
                     row);
  }
  std::sort(all.begin(), all.end());
  Hits hits;
  for (std::size_t i = 0; i < std::min(k, all.size()); ++i)
    hits.push_back({all[i].second, all[i].first});
  return hits;
}

std::vector<Id> ids_of(const Hits& hits) {
  std::vector<Id> ids;
  for (const Hit& hit : hits) ids.push_back(hit.id);
  return ids;
}

double recall_of(const std::vector<Hits>& found, const std::vector<Hits>& truth) {
  double hits = 0;
  double expected = 0;
  for (std::size_t query = 0; query < truth.size(); ++query) {
    expected += static_cast<double>(truth[query].size());
    for (const Hit& hit : found[query])
      hits += hit.distance <= truth[query].back().distance ? 1 : 0;
  }
  return hits / expected;
}

}  // namespace test
}  // namespace nearstone
