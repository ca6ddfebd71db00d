// Asks an index, and judges its answers by brute force.
#pragma once

#include <array>

#include "tests/stress/model.h"
#include "tests/stress/trial.h"

namespace nearstone::stress {

enum class Question : std::uint8_t {
  nearest,
  approximate,
  radius,
  count,
  like,
  batch,
  box,
  get,
  size,
  matches,  // Their number.
  items,    // An export of all of them.
  join,
};

// Those that take no longer than a scan.
inline constexpr std::array quick_questions{
    Question::nearest, Question::approximate, Question::radius, Question::count, Question::like,
    Question::batch,   Question::box,         Question::get,    Question::size,  Question::matches};

// Holds an answer, and throws a Fault unless that is right for the model.
using Answer = std::function<void(const Model&)>;

// Each asks with a single call, so the answer is that of one state. `recent` only suggests queries.
// A third of those that take a filter have one, and show attributes.
Answer ask(const Index& index, Question question, const Model& recent, Random& random);
Answer ask_for_items(const Index& index);

// The export and each quick question agree with the model.
void check_answers(const Index& index, const Model& model, Random& random);

}  // namespace nearstone::stress
