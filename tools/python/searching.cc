// The queries of an open index: `search`, `box` and `count`.
#include "searching.h"

#include <nanobind/stl/optional.h>

#include <algorithm>
#include <functional>
#include <memory>
#include <vector>

#include "arguments.h"
#include "arrays.h"
#include "attribute_values.h"
#include "queries.h"
#include "result.h"

namespace nearstone::python {
namespace {

using namespace nb::literals;

// Keeps the index open, so that close() lets all the pieces of a batch finish.
struct Searched {
  Searched(const Handle& handle, const std::vector<std::string>& names)
      : index(handle.lease()), layout(index.layout()), show(names) {}

  // Asked for after the search, so that it knows every attribute that the hits have.
  [[nodiscard]] Answering answering() const {
    if (show.empty()) return {layout.id_type, nullptr};
    return {layout.id_type, std::make_shared<const Shown>(Shown{show, index.attributes()})};
  }

  template <class Kind, class... Parts>
  [[nodiscard]] nb::object answer(Parts... parts) const {
    return nb::cast(Kind(answering(), std::move(parts)...));
  }

  IndexLease index;
  Layout layout;
  const std::vector<std::string>& show;
};

// How the caller wants the answer.
struct Reply {
  Reply(bool count_only, nb::handle receiver) : count(count_only), receive(receiver) {
    if (count && streamed()) throw Error(Errc::invalid_argument, "give count or receive, not both");
  }

  [[nodiscard]] bool streamed() const { return !receive.is_none(); }

  // Hands each part to `receive` as a `Kind` of result, made with `more`.
  template <class Kind, class... More>
  [[nodiscard]] ResultsCallback stream(const Searched& searched, std::uint64_t first_row,
                                       More... more) const {
    return [=, this, &searched](std::size_t first_query, const Results& part) {
      with_gil([&] { receive(first_row + first_query, searched.answer<Kind>(part, more...)); });
    };
  }

  bool count;
  nb::handle receive;
};

nb::object search_like(const Searched& searched, const Id& id, const SearchOptions& options,
                       const Reply& reply) {
  if (reply.count) {
    return nb::int_(
        searched.index.use([&](const Index& index) { return index.count_like(id, options); }));
  }
  if (reply.streamed()) {
    const ResultsCallback receive = reply.stream<Result>(searched, 0);
    searched.index.use([&](const Index& index) { index.search_like(id, options, receive); });
    return nb::none();
  }
  const auto find = [&](const Index& index) { return index.search_like(id, options); };
  return searched.answer<Result>(searched.index.use(find));
}

nb::object search_one(const Searched& searched, Vector query, const SearchOptions& options,
                      bool count) {
  if (count) {
    return nb::int_(
        searched.index.use([&](const Index& index) { return index.count(query, options); }));
  }
  const auto find = [&](const Index& index) { return index.search(query, options); };
  return searched.answer<Result>(searched.index.use(find));
}

nb::object search_batch(const Searched& searched, const Queries& queries,
                        const SearchOptions& options) {
  std::vector<Results> pieces;
  queries.for_each_piece([&](Matrix rows, std::uint64_t /*first_row*/) {
    pieces.push_back(
        searched.index.use([&](const Index& index) { return index.search(rows, options); }));
  });
  Results all = joined(pieces);
  std::optional<std::size_t> width;
  if (!options.radius && !options.similarity) {
    width = std::min(options.k.value_or(default_k), searched.index.use(std::mem_fn(&Index::size)));
    // Items may have been deleted since they were found.
    for (std::size_t query = 0; query < all.size(); ++query) {
      width = std::max(*width, all.offsets[query + 1] - all.offsets[query]);
    }
  }
  return searched.answer<Result>(std::move(all), width);
}

nb::object count_batch(const Searched& searched, const Queries& queries,
                       const SearchOptions& options) {
  std::vector<std::uint64_t> all;
  queries.for_each_piece([&](Matrix rows, std::uint64_t /*first_row*/) {
    const auto counts =
        searched.index.use([&](const Index& index) { return index.count(rows, options); });
    all.insert(all.end(), counts.begin(), counts.end());
  });
  return array_of<std::int64_t>(all);
}

nb::object stream_batch(const Searched& searched, const Queries& queries,
                        const SearchOptions& options, const Reply& reply) {
  queries.for_each_piece([&](Matrix rows, std::uint64_t first_row) {
    const ResultsCallback parts = reply.stream<Result>(searched, first_row);
    searched.index.use([&](const Index& index) { index.search(rows, options, parts); });
  });
  return nb::none();
}

nb::object search(const Handle& handle, nb::handle source, std::optional<std::int64_t> k,
                  std::optional<double> radius, std::optional<double> similarity,
                  std::optional<double> recall, bool exact, std::optional<std::int64_t> probes,
                  nb::handle like, nb::handle where, nb::handle show, bool count,
                  nb::handle receive, nb::handle progress, const nb::kwargs& columns) {
  if (source.is_none() == like.is_none()) {
    throw Error(Errc::invalid_argument, "search takes either queries or like=ID");
  }
  SearchOptions options =
      to_search_options(k, radius, similarity, recall, exact, probes, where, progress);
  options.show = to_names("show", show);
  const Reply reply(count, receive);
  const Searched searched(handle, options.show);
  const Tables tables{&handle, columns};
  if (!like.is_none()) {
    tables.refuse_options();
    return search_like(searched, to_id(like), options, reply);
  }

  const Queries queries = Queries::in_pieces(source, searched.layout, tables);
  if (queries.single() && !reply.streamed()) {
    return search_one(searched, queries.rows().row(0), options, count);
  }
  if (reply.streamed()) return stream_batch(searched, queries, options, reply);
  return count ? count_batch(searched, queries, options) : search_batch(searched, queries, options);
}

nb::object search_boxes(const Searched& searched, Matrix min, Matrix max, bool single,
                        const Reply& reply, const BoxOptions& options) {
  if (reply.count) {
    const auto counts =
        searched.index.use([&](const Index& index) { return index.count_box(min, max, options); });
    return single ? nb::cast(counts.front()) : array_of<std::int64_t>(counts);
  }
  if (reply.streamed()) {
    const ResultsCallback parts = reply.stream<BoxResult>(searched, 0, min.dimensions);
    searched.index.use([&](const Index& index) { index.box(min, max, options, parts); });
    return nb::none();
  }
  // Columns even for one box, since the library's items each allocate their vector.
  const auto find = [&](const Index& index) { return index.box(min, max, options); };
  return searched.answer<BoxResult>(searched.index.use(find), min.dimensions);
}

nb::object box(const Handle& handle, nb::handle min_source, nb::handle max_source, nb::handle where,
               nb::handle show, bool count, nb::handle receive, nb::handle progress) {
  // Bounds are numbers whatever the index holds; the library says if it has no boxes.
  const Queries min = Queries::whole(min_source, {}, {&handle});
  const Queries max = Queries::whole(max_source, {}, {&handle});
  if (min.single() != max.single()) {
    throw Error(Errc::invalid_argument,
                "min and max must both be one vector, or both have a row for each box");
  }
  const BoxOptions options{to_where(where), to_names("show", show), watch(progress)};
  const Searched searched(handle, options.show);
  nb::object answer;
  min.for_each_piece([&](Matrix rows, std::uint64_t /*first_row*/) {
    answer = search_boxes(searched, rows, max.rows(), min.single(), {count, receive}, options);
  });
  return answer;
}

std::uint64_t count_items(const Handle& handle, nb::handle filter) {
  const Where where = to_where(filter);
  return handle.use(
      [&](const Index& index) { return where.text ? index.count_where(where) : index.size(); });
}

}  // namespace

void bind_searching(nb::class_<Handle>& type) {
  type.def("search", &search, "queries"_a = nb::none(), "k"_a = nb::none(), nb::kw_only(),
           "radius"_a = nb::none(), "similarity"_a = nb::none(), "recall"_a = nb::none(),
           "exact"_a = false, "probes"_a = nb::none(), "like"_a = nb::none(),
           "where"_a = nb::none(), "show"_a = nb::none(), "count"_a = false,
           "receive"_a = nb::none(), "progress"_a = nb::none(), "columns"_a,
           "The neighbours of one value, of each in a batch, or of the item `like`.")
      .def("box", &box, "min"_a, "max"_a, nb::kw_only(), "where"_a = nb::none(),
           "show"_a = nb::none(), "count"_a = false, "receive"_a = nb::none(),
           "progress"_a = nb::none(),
           "The items from `min` to `max` inclusive: one box, or one for each row.")
      .def("count", &count_items, "where"_a = nb::none(), "The number of items that match.");
}

}  // namespace nearstone::python
