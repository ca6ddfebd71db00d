#include "tests/stress/questions.h"

#include <algorithm>
#include <limits>
#include <set>

namespace nearstone::stress {
namespace {

using Hits = std::vector<Hit>;
using Counts = std::function<bool(const Id&)>;

constexpr double infinity = std::numeric_limits<double>::infinity();

bool comes_before(const Hit& a, const Hit& b) {
  return std::tie(a.distance, a.id) < std::tie(b.distance, b.id);
}

// A filter, or none.
struct Sieve {
  [[nodiscard]] bool keeps(const Change& item) const {
    return !filter || filter->keeps(*item.attributes);
  }
  [[nodiscard]] Where where() const { return filter ? filter->where : Where(); }
  [[nodiscard]] std::vector<std::string> show() const { return {filter ? 1U : 0U, "*"}; }
  [[nodiscard]] SearchOptions on(SearchOptions options) const {
    options.where = where();
    options.show = show();
    return options;
  }

  std::shared_ptr<const test::Filter> filter;
};

// Hits are live, in order and at their true distances, and they match. An exact search leaves out
// no match that `counts` and that comes before its last hit. Nor does a filtered one that
// finds fewer than k.
void judge(const Model& model, const Numbers& query, const SearchOptions& options,
           const Sieve& sieve, const Hits& hits, const Counts& counts = {}) {
  const Space& space = model.space();
  const double radius = options.radius.value_or(infinity);
  require(hits.size() <= options.k.value_or(model.size()), "{} hits are too many", hits.size());
  std::set<Id> found;
  for (std::size_t i = 0; i < hits.size(); ++i) {
    const auto& [id, distance, attributes] = hits[i];
    const Change* item = model.find(id);
    require(item != nullptr && (!counts || counts(id)), "found {}, which is not there",
            id.to_string());
    require(sieve.keeps(*item), "found {}, which does not match", id.to_string());
    require(attributes == (options.show.empty() ? Attributes() : *item->attributes),
            "{} came with wrong attributes", id.to_string());
    const double truth = space.distance(query, *item->point);
    require(std::abs(distance - truth) <= space.margin(truth) && distance <= radius,
            "found {} at {}; it lies at {}, and the radius is {}", id.to_string(), distance, truth,
            radius);
    require(found.insert(id).second && (i == 0 || comes_before(hits[i - 1], hits[i])),
            "found {} twice or out of order", id.to_string());
  }
  const bool is_full = hits.size() == options.k;
  if (!options.exact && (!sieve.filter || options.radius || is_full)) return;
  const double reach = is_full ? hits.back().distance : radius;
  const double margin = space.margin(std::min(reach, 1e9));
  for (const Change& item : model.items()) {
    const Id& id = item.id;
    const double truth = space.distance(query, *item.point);
    if (truth > reach - margin || (counts && !counts(id)) || !sieve.keeps(item)) continue;
    if (is_full && truth == reach && id > hits.back().id) continue;
    if (!found.contains(id)) {
      throw Fault(fmt::format("a search with {} hits up to {} missed {} at {}", hits.size(), reach,
                              id.to_string(), truth));
    }
  }
}

class Asker {
 public:
  Asker(const Index& index, const Model& recent, Random& random)
      : index_(index), recent_(recent), space_(recent.space()), random_(random) {}

  Answer search(const SearchOptions& wanted, bool has_radius) {
    const Point query = some_point();
    const Sieve sieve = some_sieve();
    SearchOptions options = sieve.on(wanted);
    if (has_radius) options.radius = some_radius(*query);
    if (!has_radius || random_.one_in(4)) options.k = random_.skewed(100);
    return [=, hits = index_.search(Rows(space_, query).first(), options)](const Model& model) {
      judge(model, *query, options, sieve, hits);
    };
  }

  Answer count() {
    const Point query = some_point();
    const double radius = some_radius(*query);
    const Sieve sieve = some_sieve();
    const std::uint64_t count = index_.count(
        Rows(space_, query).first(), {.radius = radius, .exact = true, .where = sieve.where()});
    return [=](const Model& model) {
      const double margin = model.space().margin(radius);
      std::uint64_t least = 0;
      std::uint64_t most = 0;
      for (const Change& item : model.items()) {
        const double truth = model.space().distance(*query, *item.point);
        if (truth > radius + margin || !sieve.keeps(item)) continue;
        least += truth <= radius - margin;
        ++most;
      }
      require(least <= count && count <= most, "counted {} within {}, not {}", count, radius, most);
    };
  }

  Answer like() {
    const Id id = some_id();
    const Sieve sieve = some_sieve();
    const SearchOptions options = sieve.on({.k = random_.skewed(30), .exact = !random_.one_in(3)});
    std::optional<Hits> hits;
    try {
      hits = index_.search_like(id, options);
    } catch (const Error& error) {
      if (error.code() != Errc::not_found) throw;
    }
    return [=](const Model& model) {
      const Change* item = model.find(id);
      require(hits.has_value() == (item != nullptr),
              "search_like is wrong about whether {} is there", id.to_string());
      if (hits)
        judge(model, *item->point, options, sieve, *hits,
              [&](const Id& other) { return other != id; });
    };
  }

  Answer batch() {
    std::vector<Point> queries(1 + random_.skewed(12));
    for (Point& query : queries) query = some_point();
    const Sieve sieve = some_sieve();
    const SearchOptions options = sieve.on({.k = random_.skewed(30), .exact = random_.one_in(2)});
    const Results results = index_.search(Rows(space_, queries).matrix(), options);
    return [=](const Model& model) {
      require(results.size() == queries.size(), "a batch has {} answers", results.size());
      for (std::size_t i = 0; i < queries.size(); ++i)
        judge(model, *queries[i], options, sieve, results.hits(i));
    };
  }

  Answer box() {
    if (!is_dense(*space_.settings.type)) return get();
    Numbers min = *some_point();
    Numbers max = min;
    for (int corners = 0; corners < 2; ++corners) {
      const Point corner = near(min);
      for (std::size_t axis = 0; axis < min.size(); ++axis) {
        min[axis] = std::min(min[axis], (*corner)[axis]);
        max[axis] = std::max(max[axis], (*corner)[axis]);
      }
    }
    const Sieve sieve = some_sieve();
    const auto items = index_.box(space_.item({}, min).vector, space_.item({}, max).vector,
                                  {sieve.where(), sieve.show()});
    return [=](const Model& model) {
      std::vector<Item> inside;
      for (const Change& item : model.items()) {
        if (std::ranges::equal(min, *item.point, std::less_equal()) &&
            std::ranges::equal(*item.point, max, std::less_equal()) && sieve.keeps(item))
          inside.push_back(sieve.filter ? item.item(model.space())
                                        : model.space().item(item.id, *item.point));
      }
      std::ranges::sort(inside, {}, &Item::id);
      require(items == inside, "a box gave {} items that are not the {} inside it", items.size(),
              inside.size());
    };
  }

  Answer get() {
    const Id id = some_id();
    return [id, item = index_.get(id)](const Model& model) {
      const Change* stored = model.find(id);
      require(stored != nullptr ? item == stored->item(model.space()) : !item,
              "get is wrong about {}", id.to_string());
    };
  }

  Answer size() {
    return [size = index_.size()](const Model& model) {
      require(size == model.size(), "the size is {}, not {}", size, model.size());
    };
  }

  Answer matches() {
    const test::Filter filter = test::draw_filter(random_);
    return [filter, count = index_.count_where(filter.where)](const Model& model) {
      const std::uint64_t truth = std::ranges::count_if(
          model.items(), [&](const Change& item) { return filter.keeps(*item.attributes); });
      require(count == truth, "counted {} matches, not {}, of {}", count, truth,
              *filter.where.text);
    };
  }

  // Every pair is checked, and the pairs of up to about 200 items must be complete.
  Answer join() {
    constexpr std::size_t most_for_exact = 2500;
    SearchOptions options{.exact = recent_.size() <= most_for_exact ||
                                   index_.info().kind == Kind::kdtree};
    if (random_.one_in(2) || recent_.size() > most_for_exact) {
      options.k = random_.skewed(4);
    } else {
      options.radius = some_radius(*some_point());
    }
    const Sieve sieve = some_sieve();
    options.where = sieve.where();
    std::map<Id, Hits> hits;
    for (const Pair& pair : index_.join(options))
      hits[pair.left].push_back({pair.right, pair.distance});
    return [=](const Model& model) {
      for (const auto& [left, pairs] : hits) {
        require(model.find(left) != nullptr && sieve.keeps(*model.find(left)),
                "joined {}, which is not there or does not match", left.to_string());
      }
      for (std::size_t i = 0; i < model.size(); ++i) {
        const Change& left = model.items()[i];
        if (!sieve.keeps(left)) continue;
        SearchOptions own = options;
        own.exact = options.exact && i % (1 + model.size() / 200) == 0;
        const auto pairs = hits.find(left.id);
        judge(model, *left.point, own, sieve, pairs == hits.end() ? Hits() : pairs->second,
              [&](const Id& right) { return options.k ? right != left.id : right > left.id; });
      }
    };
  }

 private:
  Sieve some_sieve() {
    return {random_.one_in(3) ? std::make_shared<test::Filter>(test::draw_filter(random_))
                              : nullptr};
  }

  Id some_id() {
    return recent_.size() == 0 || random_.one_in(4) ? space_.id(random_.below(8000))
                                                    : random_.pick(recent_.items()).id;
  }

  Point some_point() {
    return recent_.size() == 0 || random_.one_in(2) ? space_.point(random_.skewed(200) - 1, random_)
                                                    : random_.pick(recent_.items()).point;
  }

  // The nearest of a few stored points.
  Point near(const Numbers& query) {
    Point best = some_point();
    for (std::size_t i = 0; i < std::min<std::size_t>(recent_.size(), 40); ++i) {
      const Point& other = random_.pick(recent_.items()).point;
      if (space_.distance(query, *other) < space_.distance(query, *best)) best = other;
    }
    return best;
  }

  // An item lies just on the bound.
  double some_radius(const Numbers& query) { return space_.distance(query, *near(query)); }

  const Index& index_;
  const Model& recent_;
  const Space& space_;
  Random& random_;
};

}  // namespace

Answer ask(const Index& index, Question question, const Model& recent, Random& random) {
  Asker asker(index, recent, random);
  switch (question) {
    case Question::nearest: return asker.search({.exact = true}, false);
    case Question::approximate: return asker.search({.recall = 0.9}, random.one_in(4));
    case Question::radius: return asker.search({.exact = true}, true);
    case Question::count: return asker.count();
    case Question::like: return asker.like();
    case Question::batch: return asker.batch();
    case Question::box: return asker.box();
    case Question::get: return asker.get();
    case Question::size: return asker.size();
    case Question::matches: return asker.matches();
    case Question::join: return asker.join();
    default: return ask_for_items(index);
  }
}

Answer ask_for_items(const Index& index) {
  std::uint64_t count = 0;
  std::uint64_t fingerprint = 0;
  ItemReader reader = index.export_items();
  for (auto part = reader.next(); !part.empty(); part = reader.next()) {
    count += part.size();
    for (const Item& item : part) fingerprint += fingerprint_of(item);
  }
  return [=](const Model& model) {
    require(fingerprint == model.fingerprint(), "the {} items exported are not the {} expected",
            count, model.size());
  };
}

void check_answers(const Index& index, const Model& model, Random& random) {
  ask_for_items(index)(model);
  for (const Question question : quick_questions) ask(index, question, model, random)(model);
}

}  // namespace nearstone::stress
