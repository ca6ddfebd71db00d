// Gathers the hits of a batch, which come in any order and from many threads, into Results.
#pragma once

#include <memory>
#include <vector>

#include "lib/query/engine.h"
#include "nearstone/results.h"

namespace nearstone::query {

// The columns of some results.
struct Form {
  Form(const storage::Meta& settings, const Question& question)
      : meta(&settings), in_box(question.batch.maxima.has_value()), shown(&question.shown) {}

  // The most that a hit takes with all that goes with it.
  [[nodiscard]] std::size_t memory() const {
    return neighbour_memory(*meta, in_box) + shown->memory();
  }
  // With room for so many hits, whose columns are yet to be filled. They must not outlive `spares`.
  [[nodiscard]] Results make(std::size_t queries, std::size_t hits,
                             storage::Spares* spares = nullptr) const;

  const storage::Meta* meta;
  bool in_box;
  const Shown* shown;
};

// Those to show, one for each hit.
void read_attributes(const Engine& engine, const Shown& shown, std::span<const Neighbour> hits,
                     Attributes* out);
// Cuts off the hits from `count` on.
void shorten(Results& results, std::size_t count);

class Answers {
 public:
  // It keeps both references.
  Answers(Engine& engine, const Question& question);

  void add(std::size_t query, std::size_t worker, Collector& collector);
  // Once every query has been added.
  Results finish();

 private:
  // A worker's hits, in the order in which it found them.
  struct alignas(64) Store {
    std::vector<std::unique_ptr<Results>> chunks;
    std::size_t used = 0;  // Of the last chunk.
    std::size_t room = 0;
  };
  struct Place {
    Results* chunk;
    std::size_t first;
  };

  Place make_place(Store& store, std::size_t count) const;

  Engine* engine_;
  const storage::Meta* meta_;
  Form form_;
  std::size_t queries_;
  // If each answer should have so many hits, they go straight to their rows of `results_`. Until
  // finish(), its offsets hold the counts.
  std::size_t width_ = 0;
  Results results_;
  std::vector<Store> stores_;
  std::vector<Place> places_;
};

}  // namespace nearstone::query
