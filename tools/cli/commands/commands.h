// The commands. Each throws if it fails.
#pragma once

#include "request.h"

namespace nearstone::cli {

void run_build(const Request& request);
void run_create(const Request& request);
void run_add(const Request& request);
void run_update(const Request& request);
void run_delete(const Request& request);
void run_search(const Request& request);
void run_box(const Request& request);
void run_join(const Request& request);
void run_dedup(const Request& request);
void run_get(const Request& request);
void run_info(const Request& request);
void run_recall(const Request& request);
void run_dump(const Request& request);
void run_compact(const Request& request);
void run_verify(const Request& request);
void run_backup(const Request& request);
void run_export(const Request& request);
void run_merge(const Request& request);

}  // namespace nearstone::cli
