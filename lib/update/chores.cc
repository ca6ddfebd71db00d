// Upkeep of the learned family, after SPFresh (Xu et al., 2023). Around a new centre, some items
// are nearer to another than to their own. Those of its own bucket are all measured; of the buckets
// around it, only those whose sketches say that they may be.
#include <algorithm>
#include <bit>
#include <deque>
#include <set>

#include "lib/lsh/filer.h"
#include "lib/update/bucket_editor.h"

namespace nearstone::update {
namespace {

using storage::Bytes;
using storage::Column;

constexpr std::size_t buckets_around = 32;
constexpr float sketch_deviations = 0.5F;

// The buckets around one, which comes first.
struct Surroundings {
  std::vector<std::uint32_t> buckets;
  std::vector<lsh::Point> centres;
  // The items that may move, and the places of their buckets among those.
  std::vector<std::uint32_t> rows;
  std::vector<std::uint32_t> homes;
};

class Mover {
 public:
  explicit Mover(Edit& edit)
      : edit_(&edit),
        meta_(&edit.engine.meta()),
        filer_(*meta_),
        point_(lsh::Space(*meta_)),
        bytes_(simd::rounded_bytes(meta_->padded_dimensions)),
        tables_(simd::table_bytes(meta_->padded_dimensions)) {}

  void settle(std::uint32_t number, bool dissolves) {
    // Since the chore was noted, the bucket may have gone or grown.
    if (dissolved_.contains(number) ||
        edit_->transaction.at(storage::List::cell_parents, number) == storage::nowhere)
      return;
    const std::string page = edit_->transaction.read(Column::buckets, number);
    const storage::BucketPage bucket = storage::view_bucket(page.data());
    if (dissolves && (!is_thin(*meta_, bucket.count) || changes_.contains(number))) return;
    const Surroundings around = look_around(number, bucket, dissolves);
    if (around.buckets.size() == 1) return;
    if (dissolves) dissolved_.insert(number);
    move_to_nearest(around, dissolves);
  }

  void finish() { edit_buckets(*edit_, changes_); }

 private:
  Surroundings look_around(std::uint32_t number, const storage::BucketPage& bucket,
                           bool dissolves) {
    Surroundings around;
    const query::Engine::Lease lease = edit_->engine.lease();
    around.buckets = filer_.buckets_around(lease->reader, bucket.centre, buckets_around);
    std::erase_if(around.buckets, [&](std::uint32_t other) {
      return other == number || dissolved_.contains(other);
    });
    around.buckets.insert(around.buckets.begin(), number);
    point_.start_filing(bucket.centre);
    lease->reader.read_each(Column::buckets, around.buckets, [&](std::size_t i, Bytes page) {
      const storage::BucketPage other = storage::view_bucket(page.data());
      around.centres.emplace_back(other.centre.begin(), other.centre.end());
      for (std::size_t entry = 0; i == 0 && entry < other.count; ++entry)
        around.rows.push_back(other.rows[entry]);
      if (i > 0 && !dissolves) add_doubtful(other, around.rows);
      around.homes.resize(around.rows.size(), i);
    });
    return around;
  }

  // An entry's estimate is its offset plus what it would lose by moving, or half that under dot.
  void add_doubtful(const storage::BucketPage& bucket, std::vector<std::uint32_t>& rows) {
    const lsh::Frame frame = point_.frame(bucket.centre.data(), bytes_.data());
    if (frame.base == 0) return;
    point_.kernels().make_tables(bytes_.data(), bucket.centre.size(), tables_.data());
    const std::size_t count =
        point_.kernels().scan_sketches(bucket,
                                       {tables_.data(),
                                        frame.base / lsh::distance_gain(*meta_),
                                        frame.step,
                                        sketch_deviations * lsh::sketch_error * frame.length,
                                        0,
                                        INFINITY,
                                        {}},
                                       {entries_.data(), lowest_.data(), highest_.data()});
    for (std::size_t i = 0; i < count; ++i) {
      if (lowest_[i] < std::bit_cast<float>(std::uint32_t{bucket.offsets[entries_[i]]} << 16))
        rows.push_back(bucket.rows[entries_[i]]);
    }
  }

  void move_to_nearest(const Surroundings& around, bool dissolves) {
    const std::size_t padded = meta_->padded_dimensions;
    scorer_.reset(around.buckets.size(), padded);
    for (std::size_t i = dissolves ? 1 : 0; i < around.buckets.size(); ++i)
      scorer_.set_centre(i, around.centres[i].data(), around.centres[0].data());
    std::vector<float> points(simd::row_group * padded);
    std::vector<float> scores(simd::row_group * scorer_.stride());
    std::array<std::string, simd::row_group> items;
    read_items(*edit_, around.rows, [&](std::size_t last, Bytes item) {
      const std::size_t count = last % simd::row_group + 1;
      items.at(count - 1) = item;
      std::ranges::copy(filer_.point_of(item.data()), &points[(count - 1) * padded]);
      if (count < simd::row_group && last + 1 < around.rows.size()) return;
      scorer_.score(points.data(), count, scores.data());
      for (std::size_t i = 0, at = last + 1 - count; i < count; ++i, ++at) {
        const float* own = &scores[i * scorer_.stride()];
        const std::size_t best = point_.kernels().find_least(own, scorer_.stride());
        if (own[best] < own[around.homes[at]] && moved_.insert(around.rows[at]).second) {
          changes_[around.buckets[around.homes[at]]].removed.push_back(around.rows[at]);
          changes_[around.buckets[best]].added.push_back(
              {around.rows[at], items_.emplace_back(items.at(i))});
        }
      }
    });
  }

  Edit* edit_;
  const storage::Meta* meta_;
  lsh::Filer filer_;
  lsh::QueryPoint point_;
  lsh::Scorer scorer_;
  std::vector<std::int8_t> bytes_;
  std::vector<std::uint8_t> tables_;
  std::array<std::uint16_t, storage::max_page_entries + 1> entries_{};
  std::array<float, storage::max_page_entries + 1> lowest_{};
  std::array<float, storage::max_page_entries + 1> highest_{};

  std::set<std::uint32_t> dissolved_;
  std::set<std::uint32_t> moved_;
  std::deque<std::string> items_;
  BucketChanges changes_;
};

}  // namespace

void do_chores(Edit& edit, const Chores& chores) {
  Mover mover(edit);
  for (const std::uint32_t bucket : chores.thin) mover.settle(bucket, true);
  for (const std::uint32_t bucket : chores.moved) mover.settle(bucket, false);
  mover.finish();
}

}  // namespace nearstone::update
