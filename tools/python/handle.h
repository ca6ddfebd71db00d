// An open index as Python holds it: the native base of nearstone.Index.
#pragma once

#include <nanobind/nanobind.h>

#include <filesystem>
#include <memory>

#include "gil.h"
#include "nearstone/index.h"
#include "queries.h"

namespace nearstone::python {

class Handle {
 public:
  Handle(const std::filesystem::path& folder, const OpenOptions& options);

  // Calls that are under way keep the index open, and the last of them closes it.
  void close();

  // Keeps the index open. The GIL guards `index_` itself.
  [[nodiscard]] std::shared_ptr<const Index> hold() const {
    if (!index_) throw Error(Errc::invalid_argument, "the index is closed; open it again");
    return index_;
  }

  // Runs `work(index)` without the GIL.
  template <class Work>
  auto use(const Work& work) const {
    const std::shared_ptr<const Index> index = hold();
    return without_gil([&] { return work(*index); });
  }

  [[nodiscard]] IdType id_type() const { return id_type_; }
  [[nodiscard]] Layout layout() const { return layout_; }

 private:
  std::shared_ptr<const Index> index_;
  IdType id_type_ = IdType::uint64;
  Layout layout_;
};

void bind_handle(nb::module_& module);

}  // namespace nearstone::python
