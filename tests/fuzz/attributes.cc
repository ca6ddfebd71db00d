// Filters, and the records of attributes that they are applied to.

#include "lib/attributes/encoder.h"
#include "lib/attributes/filter.h"
#include "lib/attributes/keys.h"
#include "nearstone/nearstone.h"
#include "tests/fuzz/target.h"
#include "tests/support/conditions.h"

namespace nearstone::fuzz {
namespace {

using attributes::Cell;

// The same attributes as records, and in an index.
struct Sample {
  Sample() {
    test::Dice dice(1);
    Builder builder("attributes.ns", {}, {.threads = 1, .force = true});
    for (std::uint64_t id = 0; id < 40; ++id) {
      Attributes row = test::draw_attributes(dice);
      row.add("never", null);
      builder.add(id, std::array{0.0}, row);
      stored.emplace_back(encoder.encode(row, false));
    }
    builder.finish();
    index = Index::open("attributes.ns", {.threads = 1});
  }

  [[nodiscard]] const storage::Schema& schema() const { return *encoder.schema(); }

  attributes::Encoder encoder{std::make_shared<storage::Schema>()};
  std::vector<std::string> stored;
  std::optional<Index> index;
};

const Sample& sample() {
  static const Sample one;
  return one;
}

// An input is the text, this byte, and for each parameter a byte for its length and so many cells.
constexpr char end_of_text = '\xff';

Where where_in(Bytes input) {
  Where where(input.substr(0, input.find(end_of_text)));
  input.remove_prefix(where.text->size());
  for (take_byte(input); !input.empty();) {
    std::vector<Value> values(take_byte(input) % 16);
    for (Value& value : values) {
      if (const auto cell = Cell::take(input)) value = cell->value();
    }
    where.parameters.emplace_back(values);
  }
  return where;
}

Seeds filter_seeds() {
  Seeds all{"never IS NULL OR never < -1e3", "NOT (n = ‘1’ && `n` IN ())"};
  test::Dice dice(1);
  while (all.size() < 200) {
    const Where where = test::Filter(test::draw_condition(dice, dice.below(3)), dice).where;
    std::string& seed = all.emplace_back(*where.text + end_of_text);
    for (const Parameter& parameter : where.parameters) {
      seed += static_cast<char>(parameter.values.size());
      for (const Value& value : parameter.values) attributes::append_cell(value, seed);
    }
  }
  sample();
  return all;
}

// The postings agree with the records, or the filter is refused.
void run_filter(Bytes input) {
  const Where where = where_in(input);
  attributes::Filter filter;
  try {
    filter = attributes::parse_filter(where, sample().schema(), false);
  } catch (const Error& error) {
    require(error.code() == Errc::invalid_argument);
    // The message is one line, which cannot drive a terminal.
    require(std::ranges::none_of(Bytes(error.what()),
                                 [](unsigned char c) { return c < ' ' || c == 127; }));
    return;
  }
  const std::uint64_t count =
      std::ranges::count_if(sample().stored, [&](Bytes record) { return filter.matches(record); });
  require(sample().index->count_where(where) == count);
}

// One that passes as sound can be shown, updated and posted.
void run_record(Bytes record) {
  const storage::Schema& schema = sample().schema();
  if (!attributes::is_sound(record, schema)) return;
  const Attributes shown = attributes::select_all(record, schema);
  Attributes copy;
  for (const auto& [name, value] : shown.entries()) copy.add(name, value);
  require(copy == shown);

  const Bytes other = sample().stored[record.size() % sample().stored.size()];
  const std::string merged = attributes::updated(other, record);
  require(attributes::is_sound(merged, schema));
  require(attributes::select_all(merged, schema) ==
          test::updated(attributes::select_all(other, schema), shown));

  attributes::for_each_field(record, [](storage::FieldNumber /*number*/, Cell cell) {
    std::vector<storage::Posting> postings;
    attributes::add_postings(cell, 0, true, postings);
    attributes::settle(postings);
    require(storage::is_sound_posting_page(
        storage::edit_postings(storage::vacant_page, postings).value()));
  });
}

}  // namespace

constexpr Target filters{"filters", filter_seeds, run_filter};
constexpr Target records{"records", [] { return sample().stored; }, run_record};

}  // namespace nearstone::fuzz
