// Takes in the changes of a batch or the rows of a bulk load: checks them, gives them ids, and
// keeps them in order.
#pragma once

#include <filesystem>
#include <functional>
#include <optional>
#include <span>
#include <string>

#include "lib/attributes/encoder.h"
#include "lib/metric/values.h"
#include "lib/query/workers.h"
#include "lib/write/change.h"
#include "lib/write/plan.h"
#include "nearstone/write_batch.h"
#include "storage/meta.h"
#include "storage/sorter.h"
#include "storage/spool.h"

namespace nearstone::write {

// What is left once all changes are made.
struct Survivors {
  storage::Spool items;
  storage::Spool
      attributes;  // Those of each as they are stored, by id, if the schema has any field.
};

class Input {
 public:
  using Tick = std::function<void()>;  // Called now and then.

  struct Room {
    std::filesystem::path folder;  // For what does not fit.
    std::size_t memory;            // The whole budget, which sets the limits of a row.
    std::size_t buffer;            // The part of it for the records.
    std::size_t threads;
  };

  // It carries on the ids and the schema of `earlier`.
  Input(Settings settings, Room room, const storage::Meta& earlier = {});

  // These throw if a row or id is refused, and change nothing.
  void check(Matrix rows, std::span<const Id> ids, std::span<const Attributes> attributes,
             const Tick& tick) const;
  void check_update(std::span<const Id> ids, std::span<const Attributes> attributes) const;
  void check_removal(std::span<const Id> ids) const;
  // Of what has passed those.
  void add(Matrix rows, std::span<const Id> ids, std::span<const Attributes> attributes,
           const Tick& tick);
  void update(std::span<const Id> ids, std::span<const Attributes> attributes);
  void remove(std::span<const Id> ids);
  void remove_key(storage::Bytes key);
  void add_names(const storage::Schema& from) { encoder_.add_names(from); }
  void set_mapping(std::string mapping) { settings_.mapping = std::move(mapping); }
  // Lets the records have more memory.
  void set_buffer(std::size_t bytes) { records_.set_memory(bytes); }

  // The items of an existing index follow all the changes, but count as older. Of two with one id,
  // the later wins; `may_repeat` says whether this one's id may have been among them.
  void add_stored(storage::Bytes key, Vector value, storage::Bytes attributes,
                  const storage::Meta& from, bool may_repeat);

  [[nodiscard]] const std::string& mapping() const { return settings_.mapping; }
  [[nodiscard]] std::uint64_t rows() const { return rows_; }
  [[nodiscard]] std::uint64_t removals() const { return removals_; }
  [[nodiscard]] std::uint64_t updates() const { return updates_; }
  [[nodiscard]] std::uint64_t changes() const { return rows_ + updates_ + removals_; }
  [[nodiscard]] const std::shared_ptr<const storage::Schema>& schema() const {
    return encoder_.schema();
  }
  [[nodiscard]] std::uint64_t bytes() const { return records_.bytes() + edits_.bytes(); }
  [[nodiscard]] std::optional<std::uint64_t> highest_id() const { return highest_id_; }
  [[nodiscard]] std::optional<std::uint64_t> first_new_id() const { return first_new_id_; }
  // The settings, with what was left out of them taken from the rows.
  [[nodiscard]] storage::Meta meta() const;

  // Hands out the changes in their order, in pieces of about so many bytes.
  void for_each_piece(const storage::Meta& shape, std::size_t bytes,
                      const std::function<void(std::span<const Change>)>& visit);
  Survivors finish(const Plan& plan, WriteSummary& summary, const Tick& tick);

  // Gets each id that two stored items have, during finish().
  std::function<void(storage::Bytes key)> on_clash;

 private:
  [[nodiscard]] Settings settings_with(Matrix rows, std::span<const Id> ids) const;
  void check_ids(std::size_t count, std::span<const Id> ids, IdType type) const;
  void append(storage::Bytes value, storage::Bytes key);
  void check_attributes(std::size_t count, std::span<const Attributes> attributes,
                        std::uint64_t first_row) const;
  void check_id_types(std::span<const Id> ids, std::string_view verb) const;
  void note(Change::Kind kind, storage::Bytes key, storage::Bytes attributes);
  storage::Spool without(storage::Sorter& rows, const Plan& plan, const Tick& tick);

  Settings settings_;
  Room room_;
  storage::Spool records_;
  storage::Spool edits_;  // Updates, removals, and the attributes of records, in their order.
  attributes::Encoder encoder_;
  std::uint64_t updates_ = 0;
  std::uint64_t removals_ = 0;
  std::uint64_t rows_ = 0;  // Without the stored ones.
  std::optional<std::uint64_t> highest_id_;
  std::optional<std::uint64_t> first_new_id_;
  std::size_t longest_id_ = 0;
  // While ids ascend, none is repeated.
  std::string last_text_;
  bool are_distinct_ = true;
  std::optional<metric::Converter> converter_;  // For stored items.
  std::vector<char> aligned_;
};

}  // namespace nearstone::write
