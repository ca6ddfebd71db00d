// The calls that change items: `add`, `update`, `delete` and batches of them.
#include "writing.h"

#include <nanobind/stl/optional.h>
#include <nanobind/stl/unique_ptr.h>

#include <memory>
#include <span>
#include <vector>

#include "additions.h"
#include "arguments.h"
#include "attribute_values.h"

namespace nearstone::python {
namespace {

using namespace nb::literals;

// The ids of one `delete`, a piece at a time.
class Removals {
 public:
  explicit Removals(nb::handle ids) {
    if (is_scalar(ids)) {
      piece_.push_back(to_id(ids));
    } else {
      remaining_ = nb::iter(ids);
      advance();
    }
  }

  [[nodiscard]] bool is_last_piece() const { return !remaining_; }
  [[nodiscard]] std::span<const Id> piece() const { return piece_; }

  void advance() {
    first_row_ += piece_.size();
    piece_.clear();
    while (remaining_ && piece_.size() < piece_rows) {
      if (const nb::object id = nb::steal(PyIter_Next(remaining_.ptr()))) {
        piece_.push_back(to_id(id, first_row_ + piece_.size()));
      } else if (PyErr_Occurred()) {
        throw nb::python_error();
      } else {
        remaining_.reset();
      }
    }
    // An endless iterator written in C would never give Python the chance.
    if (PyErr_CheckSignals() != 0) throw nb::python_error();
  }

 private:
  nb::object remaining_;
  std::vector<Id> piece_;
  std::uint64_t first_row_ = 0;
};

// Empty if `delete` was given ids.
Where filter_to_delete(nb::handle ids, nb::handle where) {
  if (ids.is_none() == where.is_none()) {
    throw Error(Errc::invalid_argument, "delete takes either ids or where=");
  }
  return to_where(where);
}

class Batch {
 public:
  Batch(Handle& handle, nb::handle progress)
      : handle_(nb::find(handle)),
        progress_(nb::borrow(progress)),
        batch_(begin(handle, handle.lease_to_write())) {}

  [[nodiscard]] Layout layout() const { return layout_; }
  [[nodiscard]] std::optional<WriteSummary> summary() const { return summary_; }
  [[nodiscard]] Tables tables(nb::handle options) const {
    return {nb::inst_ptr<Handle>(handle_), options, mapping_};
  }

  void add(const Additions& additions) {
    all_or_nothing([&](const auto& take) {
      additions.for_each(rows_, [&](Matrix rows, auto ids, auto attributes) {
        take([&](WriteBatch& batch) { batch.add(rows, ids, attributes); });
        rows_ += rows.rows;
      });
      if (std::string mapping = additions.new_mapping(); !mapping.empty()) {
        take([&](WriteBatch& batch) { batch.set_mapping(mapping); });
        mapping_ = std::move(mapping);
      }
    });
  }

  void update(const Updates& updates) {
    all_or_nothing([&](const auto& take) {
      updates.for_each(updates_, [&](std::span<const Id> ids, auto attributes) {
        take([&](WriteBatch& batch) { batch.update(ids, attributes); });
        updates_ += ids.size();
      });
    });
  }

  void remove(const Where& where) {
    all_or_nothing(
        [&](const auto& take) { take([&](WriteBatch& batch) { batch.remove_where(where); }); });
  }

  void remove(Removals removals) {
    all_or_nothing([&](const auto& take) {
      for (;; removals.advance()) {
        take([&](WriteBatch& batch) { batch.remove(removals.piece()); });
        if (removals.is_last_piece()) return;
      }
    });
  }

  WriteSummary commit() {
    require_idle();
    state_ = State::busy;
    try {
      summary_ = batch_.lease().use(std::mem_fn(&WriteBatch::commit));
    } catch (...) {
      end(State::failed);
      throw;
    }
    end(State::ended);
    return *summary_;
  }

  void discard() { end(State::ended); }

  void leave(bool failed) {
    if (failed || state_ == State::ended) return discard();
    try {
      commit();
    } catch (...) {
      discard();
      throw;
    }
  }

 private:
  enum class State : std::uint8_t { idle, busy, ended, failed };

  Dependent<WriteBatch> begin(Handle& handle, const IndexLease& index) {
    const ProgressCallback watcher = watch(progress_);
    auto batch =
        handle.adopt("batch", index.use([&](Index& open) { return open.batch(watcher); }), index);
    layout_ = index.layout();
    return batch;
  }

  // Pieces that the library has taken cannot be taken back, so a call that fails after one of them
  // ends the batch. Else a caller who caught the error would commit a part of the call.
  template <class Call>
  void all_or_nothing(const Call& call) {
    require_idle();
    state_ = State::busy;
    bool has_taken = false;
    try {
      call([&](const auto& change) {
        if (state_ != State::busy) require_idle();
        batch_.lease().use(change);
        has_taken = true;
      });
    } catch (...) {
      has_taken ? end(State::failed) : rest();
      throw;
    }
    rest();
  }

  void rest() {
    if (state_ == State::busy) state_ = State::idle;
  }

  void end(State state) {
    state_ = state;
    batch_.end();
  }

  void require_idle() const {
    if (state_ == State::idle) return;
    throw Error(Errc::invalid_argument,
                state_ == State::busy    ? "the batch is in another call; make one call at a time"
                : state_ == State::ended ? "the batch has ended; begin another with index.batch()"
                                         : "the batch was discarded when a call failed part of the "
                                           "way through; begin another with index.batch()");
  }

  nb::object handle_;
  nb::object progress_;
  Layout layout_;  // Nothing else can write meanwhile.
  Dependent<WriteBatch> batch_;
  State state_ = State::idle;
  // The library counts each over the whole batch.
  std::uint64_t rows_ = 0;
  std::uint64_t updates_ = 0;
  std::string mapping_;
  std::optional<WriteSummary> summary_;
};

// What is at hand as one piece needs no Batch, and so releases the GIL only once.
WriteSummary add(Handle& handle, nb::handle values, nb::handle ids, nb::handle attributes,
                 nb::handle progress, const nb::kwargs& columns) {
  const Layout layout = handle.lease_to_write().layout();
  const Additions additions(values, ids, attributes, layout, {&handle, columns});
  if (!additions.is_whole()) {
    Batch batch(handle, progress);
    batch.add(additions);
    return batch.commit();
  }
  const ProgressCallback watcher = watch(progress);
  WriteSummary summary;
  additions.for_each(0, [&](const auto&... piece) {
    summary = handle.use([&](Index& index) { return index.add(piece..., watcher); });
  });
  return summary;
}

WriteSummary update(Handle& handle, nb::handle ids, nb::handle attributes, nb::handle progress,
                    const nb::kwargs& columns) {
  const Updates updates(ids, attributes, {&handle, columns});
  if (!updates.is_whole()) {
    Batch batch(handle, progress);
    batch.update(updates);
    return batch.commit();
  }
  const ProgressCallback watcher = watch(progress);
  WriteSummary summary;
  updates.for_each(0, [&](const auto&... piece) {
    summary =
        handle.lease_to_write().use([&](Index& index) { return index.update(piece..., watcher); });
  });
  return summary;
}

WriteSummary remove(Handle& handle, nb::handle ids, nb::handle filter, nb::handle progress) {
  const ProgressCallback watcher = watch(progress);
  if (const Where where = filter_to_delete(ids, filter); where.text) {
    return handle.lease_to_write().use(
        [&](Index& index) { return index.remove_where(where, watcher); });
  }
  Removals removals(ids);
  if (!removals.is_last_piece()) {
    Batch batch(handle, progress);
    batch.remove(std::move(removals));
    return batch.commit();
  }
  return handle.lease_to_write().use(
      [&](Index& index) { return index.remove(removals.piece(), watcher); });
}

void sync_writes(const Handle& handle) {
  const IndexLease index = handle.lease();
  if (!handle.has_yet_to_lock()) index.use(std::mem_fn(&Index::sync));
}

void bind_summary(nb::module_& module) {
  nb::class_<WriteSummary>(module, "WriteSummary", "What a write did.")
      .def_ro("added", &WriteSummary::added, "Rows whose id was not there.")
      .def_ro("replaced", &WriteSummary::replaced, "Rows whose id was there already.")
      .def_ro("removed", &WriteSummary::removed, "Deleted ids that were there.")
      .def_ro("updated", &WriteSummary::updated, "Ids whose attributes were updated.")
      .def_ro("count", &WriteSummary::count, "Items in the index afterwards.")
      .def_ro("first_new_id", &WriteSummary::first_new_id,
              "The id that the first row without one was given, or None.")
      .def("__repr__", [](const WriteSummary& summary) {
        return nb::str(
                   "WriteSummary(added={}, replaced={}, removed={}, updated={}, count={}, "
                   "first_new_id={})")
            .format(summary.added, summary.replaced, summary.removed, summary.updated,
                    summary.count, summary.first_new_id);
      });
}

void bind_batch(nb::module_& module) {
  nb::class_<Batch>(module, "Batch", "Changes that reach the index together or not at all.")
      .def(
          "add",
          [](Batch& batch, nb::handle values, nb::handle ids, nb::handle attributes,
             const nb::kwargs& columns) {
            batch.add({values, ids, attributes, batch.layout(), batch.tables(columns)});
          },
          "values"_a.none(), "ids"_a = nb::none(), "attributes"_a = nb::none(), "columns"_a,
          "As Index.add.")
      .def(
          "update",
          [](Batch& batch, nb::handle ids, nb::handle attributes, const nb::kwargs& columns) {
            batch.update({ids, attributes, batch.tables(columns)});
          },
          "ids"_a = nb::none(), "attributes"_a = nb::none(), "columns"_a, "As Index.update.")
      .def(
          "delete",
          [](Batch& batch, nb::handle ids, nb::handle filter) {
            const Where where = filter_to_delete(ids, filter);
            where.text ? batch.remove(where) : batch.remove(Removals(ids));
          },
          "ids"_a = nb::none(), nb::kw_only(), "where"_a = nb::none(),
          "As Index.delete. One with `where` must come before the batch's adds and updates.")
      .def("commit", &Batch::commit, "Makes the changes, as leaving a `with` block does.")
      .def("discard", &Batch::discard, "Drops the changes, as an exception in a `with` block does.")
      .def_prop_ro("summary", &Batch::summary, "What the batch did, or None before its commit.")
      .def("__enter__", [](nb::handle self) { return self; })
      .def(
          "__exit__",
          [](Batch& batch, nb::handle error_type, const nb::args& /*rest*/) {
            batch.leave(!error_type.is_none());
          },
          "error_type"_a.none(), "rest"_a);
}

}  // namespace

void bind_writing(nb::module_& module, nb::class_<Handle>& type) {
  bind_summary(module);
  bind_batch(module);
  type.def("add", &add, "values"_a.none(), "ids"_a = nb::none(), "attributes"_a = nb::none(),
           nb::kw_only(), "progress"_a = nb::none(), "columns"_a,
           "Inserts or replaces one value, or rows in any form that `build` takes: all or none.")
      .def("update", &update, "ids"_a = nb::none(), "attributes"_a = nb::none(), nb::kw_only(),
           "progress"_a = nb::none(), "columns"_a,
           "Changes only the attributes that are given, by id or from a table: all or none.")
      .def("delete", &remove, "ids"_a = nb::none(), nb::kw_only(), "where"_a = nb::none(),
           "progress"_a = nb::none(),
           "Deletes the items with these ids, or those that match. An absent id is no error.")
      .def(
          "batch",
          [](Handle& handle, nb::handle progress) {
            return std::make_unique<Batch>(handle, progress);
          },
          nb::kw_only(), "progress"_a = nb::none(), "Begins one atomic write of several calls.")
      .def("sync", &sync_writes, "With `sync` off, puts the writes so far on disk.");
}

}  // namespace nearstone::python
