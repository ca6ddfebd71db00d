// Holds each kernel to a plain loop, on every instruction set that this processor has.
#include "lib/simd/kernels.h"

#include <algorithm>
#include <bit>
#include <cmath>
#include <map>
#include <numeric>

#include "lib/metric/values.h"
#include "tests/support/judge.h"
#include "tests/support/targets.h"

namespace nearstone::test {
namespace {

double dot(std::span<const float> a, const float* b) {
  return std::inner_product(a.begin(), a.end(), b, 0.0);
}

int byte_at(const std::vector<std::int8_t>& bytes, std::size_t padded, std::size_t d) {
  return bytes[d < padded / 2 ? d : bytes.size() / 2 + d - padded / 2];
}

int level_at(const std::uint8_t* code, std::size_t padded, std::size_t d) {
  return d < padded / 2 ? code[d] & 15 : code[d - padded / 2] >> 4;
}

std::vector<std::int8_t> rounded(const simd::Kernels& kernels, std::size_t padded, Random& random) {
  std::vector<std::int8_t> bytes(simd::rounded_bytes(padded));
  kernels.round_difference(normal_values(padded, random).data(), Floats(padded).data(), padded,
                           bytes.data());
  return bytes;
}

// `x` is what `value` holds.
void check_gaps(const simd::ValueKernels& kernels, const void* value, const Doubles& x,
                Random& random) {
  Doubles query = x;
  double greater = 0;
  for (std::size_t d = 0; d < x.size(); ++d) {
    if (random() % 3 > 0 || d + 1 == x.size())
      query[d] += normal(random) * std::exp(3 * normal(random));
    greater += std::max(query[d], x[d]);
  }
  const simd::Products sums = kernels.gaps(query.data(), value, x.size());
  REQUIRE(sums.with_query == Approx(true_distance({Metric::manhattan}, query, x)).epsilon(1e-13));
  REQUIRE(sums.with_itself == Approx(greater).epsilon(1e-12));
  const double unit = kernels.largest_gap(query.data(), value, x.size());
  REQUIRE(unit == Approx(true_distance({Metric::chebyshev}, query, x)).epsilon(1e-15));
  for (const double p : {1e-300, 0.5, 1.3, 3.0, 7.5, 200.0, 1e300}) {
    double sum = 0;
    for (std::size_t d = 0; d < x.size(); ++d) sum += std::pow(std::abs(query[d] - x[d]) / unit, p);
    CAPTURE(p);
    REQUIRE(kernels.powers(query.data(), value, x.size(), unit, p) == Approx(sum).epsilon(1e-13));
  }
}

TEST_CASE("value kernels read every type at every length") {
  const auto type = GENERATE(ValueType::float32, ValueType::float16, ValueType::uint8,
                             ValueType::int8, ValueType::float64);
  on_every_target([&](const simd::Kernels& kernels, Random& random) {
    for (std::size_t dimensions = 1; dimensions <= 70; ++dimensions) {
      // One element more, to start out of line. The mask keeps the exponents of floats finite.
      auto stored = random_bytes((dimensions + 1) * size_of(type), random);
      if (size_of(type) > 1)
        std::ranges::for_each(stored, [](std::uint8_t& byte) { byte &= 0xbf; });
      const void* value = &stored[size_of(type)];
      std::vector<double> x;
      metric::widen({value, type, dimensions}, x);
      std::vector<double> query = x;
      query.back() += 2;
      const simd::ValueKernels& of_type = kernels.of(type);
      REQUIRE(of_type.squared_distance(query.data(), value, dimensions) ==
              Approx(4).epsilon(1e-14));

      REQUIRE(of_type.squared_length(value, dimensions) ==
              of_type.products(x.data(), value, dimensions).with_query);
      const simd::Products products = of_type.products(query.data(), value, dimensions);
      REQUIRE(products.with_query ==
              Approx(std::inner_product(x.begin(), x.end(), query.begin(), 0.0)));
      REQUIRE(products.with_itself ==
              Approx(std::inner_product(x.begin(), x.end(), x.begin(), 0.0)));

      check_gaps(of_type, value, x, random);

      Floats point(dimensions + 1, 7);
      const float squared = of_type.to_point(value, dimensions, 2, query.data(), 4, point.data());
      for (std::size_t d = 0; d < dimensions; ++d)
        REQUIRE(point[d] == static_cast<float>((2 * x[d] - query[d]) * 4));
      REQUIRE(point.back() == 7);
      REQUIRE(squared == Approx(dot(point, point.data()) - 49).margin(1e-5));
    }
  });
}

TEST_CASE("a rotation keeps products, spreads any coordinate, and is the same on every target") {
  const std::size_t padded = GENERATE(64, 96, 224, 800, 1056);
  Floats first_result;
  on_every_target([&](const simd::Kernels& kernels, Random& random) {
    std::vector<std::int8_t> signs(4 * padded);
    for (std::int8_t& sign : signs) sign = random() % 2 == 0 ? 1 : -1;
    Floats a = normal_values(padded, random);
    Floats b = normal_values(padded, random);
    const double before = dot(a, b.data());
    kernels.rotate(a.data(), padded, signs.data(), 4);
    kernels.rotate(b.data(), padded, signs.data(), 4);
    CHECK(kernels.dot(a.data(), b.data(), padded) == Approx(before).margin(1e-3));
    if (first_result.empty()) first_result = a;
    CHECK(true_distance(Metric::euclidean, a.data(), first_result.data(), padded) < 1e-4);
    for (const std::size_t d : {std::size_t{0}, padded / 2, padded - 1}) {
      Floats axis(padded);
      axis[d] = std::sqrt(static_cast<float>(padded));
      kernels.rotate(axis.data(), padded, signs.data(), 4);
      CHECK(std::abs(std::ranges::max(axis, {}, [](float x) { return std::abs(x); })) < 5);
    }
  });
}

TEST_CASE("codes, sketches and rounded bytes stand for their residual") {
  const std::size_t padded = GENERATE(64, 96, 416);
  on_every_target([&](const simd::Kernels& kernels, Random& random) {
    const Floats centre = normal_values(padded, random);
    const Floats point = normal_values(padded, random);
    Floats residual(padded);
    std::ranges::transform(point, centre, residual.begin(), std::minus());
    std::vector<std::uint8_t> sketch(padded / 8);
    std::vector<std::uint8_t> code(padded / 2);
    std::vector<std::int8_t> bytes(simd::rounded_bytes(padded));
    const auto encoded =
        kernels.encode(point.data(), centre.data(), padded, sketch.data(), code.data());
    const auto frame = kernels.round_difference(point.data(), centre.data(), padded, bytes.data());
    const double squared = dot(residual, residual.data());
    const double step = 0.335 * std::sqrt(squared / static_cast<double>(padded));
    double with_sketch = 0;
    double with_code = 0;
    for (std::size_t d = 0; d < padded; ++d) {
      const double r = point[d] - centre[d];
      const double level = level_at(code.data(), padded, d) - 7.5;
      REQUIRE(level == Approx(std::clamp(r / step, -7.5, 7.5)).margin(0.501));
      REQUIRE((sketch[d / 8] >> d % 8 & 1) == (r > 0 ? 1 : 0));
      REQUIRE(byte_at(bytes, padded, d) ==
              Approx(std::clamp(r / frame.step, -128.0, 127.0)).margin(0.501));
      with_sketch += std::abs(r);
      with_code += level * r;
    }
    CHECK(encoded.squared_length == Approx(squared));
    CHECK(encoded.with_sketch == Approx(with_sketch));
    CHECK(encoded.with_code == Approx(with_code));
    CHECK(frame.squared_length == Approx(squared));
    CHECK(frame.sum == std::accumulate(bytes.begin(), bytes.end(), 0));
    kernels.accumulate(residual.data(), centre.data(), padded);
    CHECK(true_distance(Metric::euclidean, residual.data(), point.data(), padded) < 1e-5);
  });
}

TEST_CASE("codes are multiplied exactly, in a row or scattered") {
  const std::size_t padded = GENERATE(64, 96, 800, 16384);
  const std::size_t count = GENERATE(1, 6, 8);
  on_every_target([&](const simd::Kernels& kernels, Random& random) {
    const auto codes = random_bytes(storage::code_bytes(count, padded), random);
    const auto bytes = rounded(kernels, padded, random);
    std::vector<std::int32_t> expected(count);
    std::vector<const std::uint8_t*> starts;
    for (std::size_t i = 0; i < count; ++i) {
      starts.push_back(&codes[i * padded / 2]);
      for (std::size_t d = 0; d < padded; ++d)
        expected[i] += level_at(starts[i], padded, d) * byte_at(bytes, padded, d);
    }
    std::vector<std::int32_t> sums(8);
    kernels.multiply_codes(codes.data(), bytes.data(), count, padded, sums.data());
    CHECK(std::vector(sums.begin(), sums.begin() + count) == expected);
    sums.assign(8, 0);
    kernels.multiply_scattered_codes(starts.data(), std::vector(count, bytes.data()).data(), count,
                                     padded, sums.data());
    CHECK(std::vector(sums.begin(), sums.begin() + count) == expected);
  });
}

TEST_CASE("a scan passes exactly the sketches that a plain loop passes") {
  const std::size_t padded = GENERATE(64, 96, 8192, 16384);
  const std::uint32_t count = GENERATE(1, 17, 64, 105);
  on_every_target([&](const simd::Kernels& kernels, Random& random) {
    const auto bytes = rounded(kernels, padded, random);
    auto sketches = random_bytes(storage::sketch_bytes(count, padded), random);
    const auto run_of = [&](std::size_t entry, std::size_t d) -> std::uint8_t& {
      const std::size_t block = entry / 64 * 64;
      const std::size_t width = std::min<std::size_t>(64, storage::padded_entries(count) - block);
      return sketches[block * padded / 8 + d / 8 * width + entry % 64];
    };
    // The first entry agrees with the query in every bit, which gives the largest sum.
    for (std::size_t d = 0; d < padded; ++d) {
      run_of(0, d) =
          (run_of(0, d) & ~(1 << d % 8)) | (byte_at(bytes, padded, d) >= 0 ? 1 << d % 8 : 0);
    }
    std::vector<std::uint16_t> offsets(storage::padded_factors(count));
    std::vector<std::uint16_t> gains(offsets.size());
    std::map<std::uint32_t, std::pair<float, float>> expected;
    for (std::uint32_t entry = 0; entry < count; ++entry) {
      const auto offset = static_cast<float>(random() % 100);
      const auto gain = static_cast<float>(1 + random() % 4);
      offsets[entry] = std::bit_cast<std::uint32_t>(offset) >> 16;
      gains[entry] = std::bit_cast<std::uint32_t>(gain) >> 16;
      float product = 0;
      for (std::size_t d = 0; d < padded; ++d) {
        const float level = static_cast<float>(byte_at(bytes, padded, d) >> 4) + 0.5F;
        product += (run_of(entry, d) >> d % 8 & 1) != 0 ? level : -level;
      }
      const float estimate = 5 + offset - gain * 2 * product;
      if (estimate - gain * 3 <= 50) expected[entry] = {estimate - gain * 3, estimate + gain};
    }
    std::vector<std::uint8_t> tables(simd::table_bytes(padded));
    kernels.make_tables(bytes.data(), padded, tables.data());
    const Floats centre(padded);
    std::vector<std::uint16_t> entries(count + 1);
    Floats lowest(count + 1);
    Floats highest(count + 1);
    const std::size_t found = kernels.scan_sketches(
        {{}, count, false, centre, offsets, gains, sketches},
        {tables.data(), 5, 0.125, 3, 1, 50, {}}, {entries.data(), lowest.data(), highest.data()});
    std::map<std::uint32_t, std::pair<float, float>> actual;
    for (std::size_t i = 0; i < found; ++i) actual[entries[i]] = {lowest[i], highest[i]};
    CHECK(found == expected.size());
    CHECK(actual == expected);
  });
}

TEST_CASE("rows are scored against every column") {
  const std::size_t columns = GENERATE(16, 32, 80);
  on_every_target([&](const simd::Kernels& kernels, Random& random) {
    constexpr std::size_t padded = 64;
    constexpr std::size_t width = simd::panel_width;
    const Floats rows = normal_values(2 * simd::row_group * padded, random);
    const Floats panels = normal_values(storage::round_up(columns, width) * padded, random);
    const Floats biases = normal_values(columns, random);
    Floats scores(2 * simd::row_group * columns);
    kernels.score_rows(rows.data(), 7, padded, panels.data(), biases.data(), columns,
                       scores.data());
    for (std::size_t i = 0; i < 7 * columns; ++i) {
      const std::size_t column = i % columns;
      double expected = biases[column];
      for (std::size_t d = 0; d < padded; ++d) {
        expected -= rows[i / columns * padded + d] *
                    panels[(column / width * padded + d) * width + column % width];
      }
      REQUIRE(scores[i] == Approx(expected).margin(1e-4));
    }
  });
}

TEST_CASE("tagged keys are taken in order, each once") {
  on_every_target([&](const simd::Kernels& kernels, Random& random) {
    Floats keys(20 * simd::key_block, INFINITY);
    std::multimap<float, std::uint32_t> expected;
    for (std::uint32_t place = 0; place < keys.size() - 7; ++place) {
      keys[place] = simd::tag_key(static_cast<float>(random() % 50) - 20, place);
      expected.emplace(keys[place], place);
    }
    Floats minima(32, INFINITY);
    for (std::size_t block = 0; block < 20; ++block) {
      minima[block] = kernels.least(&keys[block * simd::key_block], simd::key_block);
    }
    for (const auto& [key, place] : expected) {
      const simd::Least least = kernels.take_least(keys.data(), minima.data(), minima.size());
      REQUIRE((least.key == key && least.place == place));
    }
  });
}

TEST_CASE("the least values are found, the first of equals winning") {
  const std::size_t count = GENERATE(16, 48, 208);
  on_every_target([&](const simd::Kernels& kernels, Random& random) {
    Floats values(count);
    std::vector<std::int32_t> expected;
    for (std::size_t i = 0; i < count; ++i) {
      values[i] = random() % 4 == 0 ? INFINITY : static_cast<float>(random() % 9) - 4;
      if (values[i] <= -1) expected.push_back(static_cast<std::int32_t>(i));
    }
    const auto lowest = std::ranges::min_element(values);
    CHECK(kernels.least(values.data(), count) == *lowest);
    CHECK(kernels.find_least(values.data(), count) ==
          static_cast<std::size_t>(lowest - values.begin()));
    std::vector<std::int32_t> places(count + 16);
    places.resize(kernels.find_at_most(values.data(), count, -1, places.data()));
    CHECK(places == expected);

    Floats all = values;
    std::ranges::sort(all);
    for (std::size_t k = 1; k <= simd::few; ++k) {
      Floats sorted(simd::few, INFINITY);
      kernels.keep_least(sorted.data(), k, values.data(), 5);
      CHECK(kernels.keep_least(sorted.data(), k, &values[5], count - 5) == all[k - 1]);
      CHECK(std::equal(sorted.begin(), sorted.begin() + k, all.begin()));
    }
  });
}

TEST_CASE("a cut at any rank puts the least keys first, and keeps the order of each side") {
  on_every_target([](const simd::Kernels& kernels, Random& random) {
    for (int trial = 0; trial < 300; ++trial) {
      const std::size_t count = 1 + random() % (trial % 10 == 0 ? 5000 : 100);
      const std::size_t variety = trial % 3 == 0 ? 4 : 100'000;
      Floats keys(count);
      for (float& key : keys) key = static_cast<float>(random() % variety) - 2;
      if (trial % 4 == 0) std::ranges::sort(keys);
      const std::size_t rank = random() % count;
      std::vector<std::uint32_t> order(count);
      std::iota(order.begin(), order.end(), 0);
      auto expected = order;
      std::ranges::stable_sort(expected, {}, [&](std::uint32_t i) { return keys[i]; });

      Floats scratch(count);
      const simd::Ranked ranked = kernels.value_at_rank(keys.data(), count, rank, scratch.data());
      REQUIRE(ranked.value == keys[expected[rank]]);
      REQUIRE(ranked.below == std::size_t(std::ranges::count_if(
                                  keys, [&](float key) { return key < ranked.value; })));
      REQUIRE(ranked.ties == std::size_t(std::ranges::count(keys, ranked.value)));

      std::vector<std::uint32_t> spare(count);
      kernels.cut_at_rank(keys.data(), order.data(), count, rank, ranked, spare.data());
      std::ranges::sort(std::span(expected).first(rank));
      std::ranges::sort(std::span(expected).subspan(rank));
      REQUIRE(order == expected);
    }
  });
}

TEST_CASE("a short sort takes any count of any distinct numbers") {
  on_every_target([](const simd::Kernels& kernels, Random& random) {
    for (std::size_t count = 1; count <= simd::short_sort; ++count) {
      std::array<std::uint32_t, simd::short_sort> numbers{};
      for (std::size_t i = 0; i < count; ++i) numbers.at(i) = random() << 8 | i;
      auto expected = numbers;
      std::ranges::sort(std::span(expected).first(count));
      kernels.sort_short(numbers.data(), count);
      REQUIRE(numbers == expected);
    }
  });
}

TEST_CASE("a kdtree agrees with brute force on every target") {
  on_every_target([](const simd::Kernels& /*kernels*/, Random& /*random*/) {
    check_against_brute_force({.shape = Shape::grid, .count = 700});
    check_against_brute_force(
        {.shape = Shape::antimeridian, .count = 700, .measure = {Metric::haversine}});
    for (const Measure measure :
         {Measure{Metric::euclidean}, Measure{Metric::manhattan}, Measure{Metric::chebyshev},
          Measure{Metric::minkowski, 0.5}, Measure{Metric::minkowski, 3}}) {
      check_against_brute_force({.count = 400, .dimensions = 5, .measure = measure});
    }
  });
}

}  // namespace
}  // namespace nearstone::test
