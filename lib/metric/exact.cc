#include "lib/metric/exact.h"

#include <algorithm>
#include <cmath>

#include "lib/metric/elements.h"
#include "lib/metric/sphere.h"
#include "lib/metric/values.h"
#include "lib/sets/hashed_set.h"

namespace nearstone::metric {
namespace {

// For so few dimensions, a plain loop is done before a kernel is under way.
constexpr std::size_t short_vector = 8;

template <class Value>
struct Gaps {
  double operator[](std::size_t d) const { return std::abs(element<Value>(value, d) - query[d]); }

  template <class Term>
  [[nodiscard]] double sum(Term term) const {
    double total = 0;
    for (std::size_t d = 0; d < query.size(); ++d) total += term((*this)[d]);
    return total;
  }

  [[nodiscard]] bool is_short() const { return query.size() <= short_vector; }

  [[nodiscard]] double manhattan() const {
    return is_short() ? sum(std::identity())
                      : kernels->gaps(query.data(), value, query.size()).with_query;
  }

  [[nodiscard]] double largest() const {
    if (!is_short()) return kernels->largest_gap(query.data(), value, query.size());
    double gap = 0;
    for (std::size_t d = 0; d < query.size(); ++d) gap = std::max(gap, (*this)[d]);
    return gap;
  }

  // Scaling by a power of two rounds nothing.
  [[nodiscard, gnu::noinline]] double scaled_euclidean() const {
    const double unit = largest();
    if (unit == 0 || !std::isfinite(unit)) return unit;
    const int exponent = std::ilogb(unit);
    const double squares =
        sum([&](double gap) { return std::pow(std::scalbn(gap, -exponent), 2); });
    return std::scalbn(std::sqrt(squares), exponent);
  }

  [[nodiscard]] double minkowski(double p) const {
    const double unit = largest();
    if (unit == 0 || !std::isfinite(unit)) return unit;
    // Under a small exponent even a share that underflows counts, and only a float64 has such.
    const auto power_of = [&](double gap) {
      return gap / unit > 1e-300 || p >= 1 ? std::pow(gap / unit, p)
                                           : std::pow(gap, p) / std::pow(unit, p);
    };
    const double powers = is_short() || std::is_same_v<Value, double>
                              ? sum(power_of)
                              : kernels->powers(query.data(), value, query.size(), unit, p);
    const double factor = std::pow(powers, 1 / p);
    return std::isfinite(factor) ? unit * factor : std::exp(std::log(unit) + std::log(powers) / p);
  }

  std::span<const double> query;
  const void* value;
  const simd::ValueKernels* kernels;
};

}  // namespace

void ExactDistance::start(Vector query) {
  tokens_ = query.bytes();
  if (!is_dense(stored_)) return;
  widen(query, query_);
  if (!ignores_length(metric_)) return;
  // Summed as a stored value's is, so that an item's cosine with itself is exactly 1.
  const auto squared_length = simd::kernels().of(ValueType::float64).squared_length;
  squared_length_ = squared_length(query_.data(), query_.size());
  if (is_moderate(squared_length_)) return;
  rescale(query_);
  squared_length_ = squared_length(query_.data(), query_.size());
}

void ExactDistance::to(std::span<const storage::Bytes> items, double* distances) const {
  if (is_dense(stored_))
    return visit_type(stored_, [&](auto zero) { measure<decltype(zero)>(items, distances); });
  for (const storage::Bytes item : items) *distances++ = by_tokens(item);
}

double ExactDistance::by_tokens(storage::Bytes item) const {
  if (is_document(stored_))
    return sets::distance({tokens_, metric_}, {storage::document_in(item), metric_});
  const auto [different, either] = count_bits_(tokens_.data(), item.data(), tokens_.size());
  const auto apart = static_cast<double>(different);
  return metric_ == Metric::hamming ? apart : sets::share_apart(apart, static_cast<double>(either));
}

template <class Value>
void ExactDistance::measure(std::span<const storage::Bytes> items, double* distances) const {
  const auto each = [&](auto distance) {
    const std::span<const double> query = query_;
    for (const storage::Bytes item : items)
      *distances++ = distance(Gaps<Value>{query, item.data(), kernels_});
  };
  switch (metric_) {
    case Metric::euclidean:
      return visit_dimensions(query_.size(), [&](auto dimensions) {
        each([&](Gaps<Value> gaps) {
          gaps.query = gaps.query.first(dimensions);
          const double squares =
              dimensions <= short_vector
                  ? gaps.sum([](double gap) { return gap * gap; })
                  : kernels_->squared_distance(gaps.query.data(), gaps.value, dimensions);
          return is_moderate(squares) ? std::sqrt(squares) : gaps.scaled_euclidean();
        });
      });
    case Metric::manhattan: return each([](Gaps<Value> gaps) { return gaps.manhattan(); });
    case Metric::chebyshev: return each([](Gaps<Value> gaps) { return gaps.largest(); });
    case Metric::minkowski: return each([&](Gaps<Value> gaps) { return gaps.minkowski(p_); });
    case Metric::weighted_jaccard:
      return each([&](Gaps<Value> gaps) {
        const auto [apart, either] = kernels_->gaps(query_.data(), gaps.value, query_.size());
        return sets::share_apart(apart, either);
      });
    case Metric::haversine:
      return each([&](Gaps<Value> gaps) {
        return great_circle({query_[0], query_[1]},
                            {element<Value>(gaps.value, 0), element<Value>(gaps.value, 1)});
      });
    case Metric::dot:
      return each([&](Gaps<Value> gaps) {  // Never -0.
        return 0 - kernels_->products(query_.data(), gaps.value, query_.size()).with_query;
      });
    default: return each([&](Gaps<Value> gaps) { return by_direction(gaps.value); });
  }
}

double ExactDistance::by_direction(const void* value) const {
  simd::Products products = kernels_->products(query_.data(), value, query_.size());
  std::vector<double> wide;
  if (!is_moderate(products.with_itself)) {
    widen({value, stored_, query_.size()}, wide);
    rescale(wide);
    products =
        simd::kernels().of(ValueType::float64).products(query_.data(), wide.data(), wide.size());
  }
  const double cosine = std::clamp(
      products.with_query / std::sqrt(products.with_itself * squared_length_), -1.0, 1.0);
  if (metric_ == Metric::cosine) return 1 - cosine;
  if (std::abs(cosine) < 0.9999) return std::acos(cosine);
  std::vector<double> query = query_;
  widen({value, stored_, query_.size()}, wide);
  make_unit(query);
  make_unit(wide);
  return angle_between_units(query, wide);
}

}  // namespace nearstone::metric
