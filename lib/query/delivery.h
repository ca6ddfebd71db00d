// The forms in which a batch's answers reach the caller.
#pragma once

#include "lib/query/engine.h"
#include "nearstone/results.h"

namespace nearstone::query {

// Of a batch of one.
std::vector<Hit> hits_of(Engine& engine, const Question& question,
                         const ProgressCallback& progress);

Results results_of(Engine& engine, const Question& question, const ProgressCallback& progress);
std::vector<std::uint64_t> counts_of(Engine& engine, Question question,
                                     const ProgressCallback& progress);

// In parts that fit the engine's memory for answers.
void stream(Engine& engine, const Question& question, const ResultsCallback& receive,
            const ProgressCallback& progress);

}  // namespace nearstone::query
