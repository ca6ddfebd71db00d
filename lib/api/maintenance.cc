// The calls that read or rewrite all of an index.
#include "lib/api/handle.h"
#include "lib/api/items.h"
#include "lib/attributes/reading.h"
#include "lib/maintain/backup.h"
#include "lib/maintain/rebuild.h"
#include "lib/maintain/stored_items.h"
#include "lib/maintain/verify.h"
#include "lib/query/ids.h"

namespace nearstone {

using storage::NewGeneration;
using storage::WriterLock;

class ItemReader::Impl {
 public:
  storage::ForkGuard guard;
  storage::Database database;
  storage::Meta meta;
  query::SharedMatches matches;
  std::uint64_t next = 0;
  std::uint64_t count = 0;
};

ItemReader::ItemReader(std::unique_ptr<Impl> impl) : impl_(std::move(impl)) {}

ItemReader::ItemReader(ItemReader&& other) noexcept = default;

ItemReader& ItemReader::operator=(ItemReader&& other) noexcept {
  ItemReader taken(std::move(other));
  impl_.swap(taken.impl_);
  return *this;
}

ItemReader::~ItemReader() { storage::abandon_if_inherited(impl_); }

std::vector<Item> ItemReader::next() {
  impl_->guard.check();
  std::vector<Item> items;
  std::size_t bytes = 0;
  // Nothing moves on unless the whole part is read.
  std::uint64_t next = impl_->next;
  const storage::Schema& schema = *impl_->meta.schema;
  attributes::RecordReader records(impl_->database, schema);
  maintain::read_items(impl_->database, impl_->meta, next, [&](const maintain::StoredItem& stored) {
    if (impl_->matches && !impl_->matches->contains(number_of(stored.row))) return true;
    Item& item = items.emplace_back(Item{query::id_of(stored.key, impl_->meta.id_type)});
    api::restore(stored.value, item);
    item.attributes = attributes::select_all(records.at(stored.row, stored.key), schema);
    bytes += item.attributes.bytes().size();
    const std::size_t growth = stored.value.type == ValueType::text ? 1 : sizeof(double);
    return (bytes += sizeof(Item) + stored.key.size() + growth * stored.value.dimensions) <
           storage::mib;
  });
  impl_->next = next;
  impl_->count += items.size();
  if (items.empty() &&
      impl_->count != (impl_->matches ? impl_->matches->count() : impl_->meta.count))
    impl_->database.throw_damaged("some of its items are missing");
  return items;
}

ItemReader Index::export_items(const Where& where) const {
  const auto version = impl_->version();
  return ItemReader(std::make_unique<ItemReader::Impl>(
      ItemReader::Impl{{}, version->database(), version->meta(), version->match(where)}));
}

std::uint64_t Index::backup(const std::filesystem::path& folder, bool force,
                            const ProgressCallback& progress) const {
  const storage::Database database = impl_->version()->database();
  WriterLock lock(folder, force ? WriterLock::Mode::replace : WriterLock::Mode::create);
  NewGeneration copy(lock);
  maintain::copy_entries(database, copy.path(), impl_->options.memory, progress);
  copy.publish();
  return storage::Listing(copy.path()).bytes;
}

Verdict Index::verify(const ProgressCallback& progress) const {
  const storage::Database database = impl_->version()->database();
  return maintain::verify(database, impl_->options.memory, progress);
}

Verdict verify(const std::filesystem::path& folder, const OpenOptions& options,
               const ProgressCallback& progress) {
  return maintain::verify(folder, options, progress);
}

CompactSummary compact(const std::filesystem::path& folder, const CompactOptions& options,
                       const OpenOptions& resources) {
  storage::require_memory(resources.memory, 0);
  WriterLock lock(folder, WriterLock::Mode::rescue);
  NewGeneration next(lock);
  CompactSummary summary = maintain::compact(
      lock, next, options,
      {resources.memory, resources.threads, resources.direct_io, false, options.progress});
  next.publish();
  return summary;
}

BuildSummary merge(const std::filesystem::path& folder,
                   std::span<const std::filesystem::path> sources, const MergeOptions& options,
                   const BuildOptions& resources) {
  name_of(options.on_clash);
  storage::require_memory(resources.memory, 0);
  WriterLock lock(folder, resources.force ? WriterLock::Mode::replace : WriterLock::Mode::create);
  NewGeneration next(lock);
  const BuildSummary summary = maintain::merge(sources, next.path(), options, resources);
  next.publish();
  return summary;
}

}  // namespace nearstone
