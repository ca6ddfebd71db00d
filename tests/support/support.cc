#include "tests/support/support.h"

#include <algorithm>
#include <cmath>
#include <cstdlib>
#include <iomanip>
#include <numbers>
#include <numeric>
#include <sstream>
#include <thread>

namespace nearstone {

std::ostream& operator<<(std::ostream& out, const Hit& hit) {
  out << hit.id << " at " << std::setprecision(17) << hit.distance;
  return hit.attributes.empty() ? out : out << ' ' << hit.attributes;
}

std::ostream& operator<<(std::ostream& out, const Item& item) {
  out << item.id << " (" << std::setprecision(17);
  for (const double value : item.vector) out << ' ' << value;
  for (const Token& token : item.set)
    std::visit([&](const auto& value) { out << ' ' << value; }, token);
  for (const double weight : item.weights) out << ' ' << weight;
  out << item.text.substr(0, 200) << " )";
  return item.attributes.empty() ? out : out << ' ' << item.attributes;
}

namespace test {
namespace {

// Wide enough for the square of any double.
using Real = long double;
using Reals = std::vector<Real>;

Reals sum(Reals a, Real factor, const Reals& b) {
  for (std::size_t i = 0; i < a.size(); ++i) a[i] += factor * b[i];
  return a;
}

Real dot(const Reals& a, const Reals& b) {
  return std::inner_product(a.begin(), a.end(), b.begin(), 0.0L);
}

Real length(const Reals& a) { return std::sqrt(dot(a, a)); }

Real largest(const Reals& a) {
  Real most = 0;
  for (const Real value : a) most = std::max(most, std::abs(value));
  return most;
}

Real norm(const Reals& a, Real p) {
  const Real unit = largest(a);
  if (unit == 0) return 0;
  Real total = 0;
  for (const Real value : a) total += std::exp2(p * std::log2(std::abs(value) / unit));
  return unit * std::exp2(std::log2(total) / p);
}

// Unlike the arc cosine, this keeps its precision near 0 and near pi.
Real angle(const Reals& a, const Reals& b) {
  const Real ratio = length(a) / length(b);
  return 2 * std::atan2(length(sum(a, -ratio, b)), length(sum(a, ratio, b)));
}

Reals on_globe(const Reals& degrees) {
  const Real latitude = degrees[0] * std::numbers::pi_v<Real> / 180;
  const Real longitude = degrees[1] * std::numbers::pi_v<Real> / 180;
  return {std::cos(latitude) * std::cos(longitude), std::cos(latitude) * std::sin(longitude),
          std::sin(latitude)};
}

template <class Answer>
ResultsCallback append_to(std::vector<Answer>& answers,
                          Answer (Results::*answer_to)(std::size_t) const) {
  return [&answers, answer_to, caller = std::this_thread::get_id()](std::size_t first,
                                                                    const Results& part) {
    REQUIRE(std::this_thread::get_id() == caller);
    const bool goes_on = first + 1 == answers.size() && part.size() == 1;
    REQUIRE((first == answers.size() || goes_on));
    answers.resize(first + part.size());
    for (std::size_t i = 0; i < part.size(); ++i)
      std::ranges::move((part.*answer_to)(i), std::back_inserter(answers[first + i]));
  };
}

}  // namespace

std::ostream& operator<<(std::ostream& out, const Measure& measure) {
  out << measure.metric;
  return measure.p ? out << " p=" << *measure.p : out;
}

TempFolder::TempFolder() {
  std::string name = std::filesystem::temp_directory_path() / "nearstone-test-XXXXXX";
  if (mkdtemp(name.data()) == nullptr) throw std::runtime_error("cannot make " + name);
  path_ = name;
}

TempFolder::~TempFolder() { std::filesystem::remove_all(path_); }

TempIndex::TempIndex(Matrix rows, const Settings& settings, const std::vector<Id>& ids,
                     const BuildOptions& options, std::span<const Attributes> attributes) {
  Builder builder(index(), settings, options);
  builder.add(rows, ids, attributes);
  summary = builder.finish();
  reopen();
}

TempIndex::TempIndex(const Items& items, const Settings& settings) {
  Builder builder(index(), settings);
  for (const Item& item : items) builder.add(item.id, item.vector, item.attributes);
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

void check_words(const Error& error, const std::string& words) {
  const std::string message = error.what();
  CAPTURE(message, words);
  CHECK(message.find(words) != std::string::npos);
}

void check_error(const std::function<void()>& call, Errc code, const std::string& words) {
  const Error error = error_of(call);
  CAPTURE(error.what());
  CHECK(error.code() == code);
  check_words(error, words);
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

double true_distance(Measure measure, std::span<const double> a, std::span<const double> b) {
  const Reals x(a.begin(), a.end());
  const Reals y(b.begin(), b.end());
  switch (measure.metric) {
    case Metric::euclidean: return static_cast<double>(length(sum(x, -1, y)));
    case Metric::manhattan: return static_cast<double>(norm(sum(x, -1, y), 1));
    case Metric::chebyshev: return static_cast<double>(largest(sum(x, -1, y)));
    case Metric::minkowski: return static_cast<double>(norm(sum(x, -1, y), measure.p.value()));
    case Metric::dot: return static_cast<double>(-dot(x, y));
    case Metric::cosine: return static_cast<double>(1 - std::cos(angle(x, y)));
    case Metric::angular: return static_cast<double>(angle(x, y));
    default: return static_cast<double>(earth_radius * angle(on_globe(x), on_globe(y)));
  }
}

double true_distance(Metric metric, const float* a, const float* b, std::size_t dimensions) {
  return true_distance({metric}, Doubles(a, a + dimensions), Doubles(b, b + dimensions));
}

Hits brute_force(Metric metric, Matrix items, Vector query, std::size_t k) {
  std::vector<std::pair<double, std::size_t>> all;
  all.reserve(items.rows);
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

std::vector<Attributes> attributes_of(const Items& items) {
  std::vector<Attributes> all;
  all.reserve(items.size());
  for (const Item& item : items) all.push_back(item.attributes);
  return all;
}

std::vector<Hits> hits_of(const Results& results) {
  std::vector<Hits> answers;
  append_to(answers, &Results::hits)(0, results);
  return answers;
}

std::vector<Items> items_of(const Results& results) {
  std::vector<Items> answers;
  append_to(answers, &Results::items)(0, results);
  return answers;
}

std::vector<Hits> streamed_hits(const Index& index, Matrix queries, const SearchOptions& options) {
  std::vector<Hits> answers;
  index.search(queries, options, append_to(answers, &Results::hits));
  return answers;
}

Hits streamed_hits_like(const Index& index, const Id& id, const SearchOptions& options) {
  std::vector<Hits> answers;
  index.search_like(id, options, append_to(answers, &Results::hits));
  REQUIRE(answers.size() == 1);
  return answers[0];
}

std::vector<Items> streamed_items(const Index& index, Matrix min, Matrix max,
                                  const BoxOptions& options) {
  std::vector<Items> answers;
  index.box(min, max, options, append_to(answers, &Results::items));
  return answers;
}

double recall_of(const Results& found, const Results& truth) {
  double hits = 0;
  for (std::size_t query = 0; query < truth.size(); ++query) {
    for (const Hit& hit : found.hits(query))
      hits += hit.distance <= truth.distances[truth.offsets[query + 1] - 1] ? 1 : 0;
  }
  return hits / static_cast<double>(truth.offsets.back());
}

Stats cost_of(const Index& index, const std::function<void()>& call) {
  const Stats before = index.stats();
  call();
  const Stats after = index.stats();
  return {after.queries - before.queries, after.pages_read - before.pages_read,
          after.bytes_read - before.bytes_read, after.distances - before.distances};
}

std::string dump_of(const Index& index) {
  std::ostringstream text;
  CHECK(index.dump(text));
  return text.str();
}

}  // namespace test
}  // namespace nearstone

// These take the place of libc's. No test here cuts the power, as those of tests/stress do, and
// waiting for the disk would take most of their time.
extern "C" [[gnu::visibility("default")]] int fsync(int /*file*/) { return 0; }
extern "C" [[gnu::visibility("default")]] int fdatasync(int /*file*/) { return 0; }
