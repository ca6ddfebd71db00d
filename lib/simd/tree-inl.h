// Walks a kdtree depth first, and in each node nearest first. Part of kernels.cc.

HWY_BEFORE_NAMESPACE();
namespace nearstone::simd::HWY_NAMESPACE {

using Frame = TreeWalk::Frame;
inline constexpr std::int32_t entry_bits = Frame::entry_bits;

// Items so short are asked for with their block, which saves waiting for those that are measured.
inline constexpr std::size_t short_item = 32;

HWY_INLINE hn::Mask<Floats> entries_below(std::size_t count, std::size_t entry) {
  return hn::RebindMask(floats,
                        hn::Lt(count_from(entry), hn::Set(ints, static_cast<std::int32_t>(count))));
}

// Bit i stands for entry i of a block.
HWY_INLINE hn::Mask<Floats> entries_among(std::uint16_t bits, std::size_t entry) {
  const auto own = hn::Shl(hn::Set(ints, 1), count_from(entry));
  return hn::RebindMask(floats, hn::TestBit(hn::Set(ints, bits), own));
}

HWY_INLINE void store_keys(Frame& frame, std::size_t entry, FloatVector keys,
                           hn::Mask<Floats> open) {
  const auto bits = hn::Max(hn::BitCast(ints, keys), hn::Zero(ints));
  const auto tagged = hn::Or(hn::AndNot(hn::Set(ints, entry_bits), bits), count_from(entry));
  hn::Store(hn::IfThenElse(hn::RebindMask(ints, open), tagged, hn::Set(ints, Frame::closed)), ints,
            &frame.keys[entry]);
}

HWY_INLINE IntVector least_keys(const Frame& frame) {
  auto least = hn::Load(ints, frame.keys.data());
  for (std::size_t i = lanes; i < node_width; i += lanes) {
    least = hn::Min(least, hn::Load(ints, &frame.keys[i]));
  }
  return least;
}

// Closes the entry with the least key, and returns that.
HWY_INLINE std::int32_t take_nearest(Frame& frame) {
  const auto least = hn::MinOfLanes(ints, least_keys(frame));
  for (std::size_t i = 0; i < node_width; i += lanes) {
    const auto keys = hn::Load(ints, &frame.keys[i]);
    hn::Store(hn::IfThenElse(hn::Eq(keys, least), hn::Set(ints, Frame::closed), keys), ints,
              &frame.keys[i]);
  }
  return hn::GetLane(least);
}

// That of a closed entry is NaN.
HWY_INLINE float as_float(std::int32_t key) { return std::bit_cast<float>(key & ~entry_bits); }

HWY_INLINE Step next_step(TreeWalk& walk) {
  for (const auto most = hn::Set(ints, walk.last_open_key()); walk.depth > 0; --walk.depth) {
    Frame& frame = walk.frames[walk.depth - 1];
    if (hn::AllTrue(ints, hn::Gt(least_keys(frame), most))) continue;
    const std::int32_t key = take_nearest(frame);
    return {frame.children[key & entry_bits], walk.pages[walk.depth - 1], as_float(key)};
  }
  return {};
}

inline Step next(TreeWalk& walk) { return next_step(walk); }

// Gives keys to the entries that have items and are not counted at once.
template <class Measure>
HWY_INLINE void open_node(TreeWalk& walk, const Measure& measure, std::size_t node,
                          const std::uint32_t* counts, Frame& frame) {
  for (std::size_t entry = 0; entry < node_width; entry += lanes) {
    const auto sizes = hn::LoadU(words, counts + entry);
    auto open = hn::RebindMask(floats, hn::Ne(sizes, hn::Zero(words)));
    if (walk.covers > 0) {
      const auto covered = measure.covers(node, entry);
      walk.covered += total(words, hn::IfThenElseZero(hn::RebindMask(words, covered), sizes));
      open = hn::AndNot(covered, open);
    }
    store_keys(frame, entry, measure.of_boxes(node, entry), open);
  }
}

// Of equal items, those with the k lowest ids come first.
inline void close_needless(Frame& frame, const std::uint32_t* counts, std::size_t k) {
  std::uint64_t before = 0;
  for (std::size_t entry = 0; entry < node_width; before += counts[entry++]) {
    if (before >= k) frame.keys[entry] = Frame::closed;
  }
}

template <class Measure>
Step descend(TreeWalk& walk, const storage::SubtreePage& subtree, std::uint32_t page,
             std::uint32_t node) {
  const Measure measure(walk, subtree);
  while (walk.depth < max_tree_depth) {
    walk.pages[walk.depth] = page;
    Frame& frame = walk.frames[walk.depth++];
    const std::uint32_t* counts = &subtree.counts[node * node_width];
    std::memcpy(frame.children.data(), &subtree.children[node * node_width], sizeof frame.children);
    open_node(walk, measure, node, counts, frame);
    if (subtree.all_equal[node] != 0 && !walk.is_filtered) close_needless(frame, counts, walk.k);
    const Step step = next_step(walk);
    if (step.child.kind() != storage::Child::node || step.page != page) return step;
    node = step.child.number();
  }
  walk.too_deep = true;
  return {};
}

template <class Measure>
HWY_INLINE void open_leaf(TreeWalk& walk, const Measure& measure, const storage::LeafPage& leaf,
                          Frame& frame) {
  alignas(64) std::uint32_t counts[node_width];
  for (std::size_t entry = 0; entry < node_width; entry += lanes) {
    const auto left = hn::Sub(hn::Set(ints, leaf.items.count), hn::ShiftLeft<4>(count_from(entry)));
    const auto sizes = hn::Min(hn::Max(left, hn::Zero(ints)), hn::Set(ints, node_width));
    hn::Store(hn::BitCast(words, sizes), words, counts + entry);
  }
  for (std::size_t block = 0; walk.is_filtered && block < node_width; ++block)
    counts[block] = std::popcount(walk.matching_in(block));
  open_node(walk, measure, 0, counts, frame);
  if (leaf.all_equal) close_needless(frame, counts, walk.k);
}

template <class Measure>
void measure_blocks(TreeWalk& walk, const storage::LeafPage& leaf, Frame& frame) {
  open_leaf(walk, Measure(walk, leaf), leaf, frame);
}

template <class Measure>
void scan(TreeWalk& walk, const storage::LeafPage& leaf, std::int32_t first) {
  const Measure measure(walk, leaf);
  Frame frame;
  open_leaf(walk, measure, leaf, frame);
  // The next block is chosen without the limit, so that this need not wait for the last one.
  for (std::int32_t key = take_nearest(frame); as_float(key) <= walk.box_limit();
       key = take_nearest(frame)) {
    const std::size_t start = (key & entry_bits) * node_width;
    const float* block = &leaf.points[start * measure.dimensions()];
    if (leaf.items.ends == nullptr && leaf.items.stride <= short_item) {
      storage::prefetch(leaf.items.data + start * leaf.items.stride,
                        node_width * leaf.items.stride);
    }
    const std::size_t before = walk.candidates;
    std::size_t count = before;
    for (std::size_t entry = 0; entry < node_width; entry += lanes) {
      const auto lowest = measure.lowest(block, entry);
      auto passes = hn::And(hn::Le(lowest, hn::Set(floats, walk.limit)),
                            entries_below(leaf.items.count, start + entry));
      if (walk.is_filtered)
        passes = hn::And(passes, entries_among(walk.matching_in(key & entry_bits), entry));
      if (hn::AllFalse(floats, passes)) continue;
      const auto highest = measure.highest(block, entry);
      if (walk.k == 1) {
        const auto nearest = hn::IfThenElse(passes, highest, hn::Set(floats, walk.limit));
        walk.lower_limit(hn::GetLane(hn::MinOfLanes(floats, nearest)));
        passes = hn::And(passes, hn::Le(lowest, hn::Set(floats, walk.limit)));
      }
      const auto places = count_from(first + start + entry);
      hn::StoreU(compress(floats, lowest, passes), floats, walk.lowest + count);
      hn::StoreU(compress(floats, highest, passes), floats, walk.highest + count);
      hn::StoreU(compress(ints, places, hn::RebindMask(ints, passes)), ints, walk.places + count);
      count += hn::CountTrue(floats, passes);
    }
    walk.candidates = count;
    if (walk.k > 1 && walk.k <= few && count > before) {
      insert_each(walk.nearest.data(), walk.highest + before, count - before);
      walk.lower_limit(walk.nearest[walk.k - 1]);
    }
  }
}

template <Gauge gauge, std::size_t fixed = 0>
constexpr TreeKernels tree_kernels{descend<Measure<gauge, fixed>>, scan<Measure<gauge, fixed>>,
                                   next, measure_blocks<Measure<gauge, fixed>>};

inline const TreeKernels* tree(Gauge gauge, std::size_t dimensions) {
  switch (gauge) {
    case Gauge::squares:
      if (dimensions == 2) return &tree_kernels<Gauge::squares, 2>;
      return dimensions == 3 ? &tree_kernels<Gauge::squares, 3> : &tree_kernels<Gauge::squares>;
    case Gauge::sum: return &tree_kernels<Gauge::sum>;
    case Gauge::largest: return &tree_kernels<Gauge::largest>;
    case Gauge::power: return &tree_kernels<Gauge::power>;
    default: return &tree_kernels<Gauge::extents>;
  }
}

}  // namespace nearstone::simd::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();
