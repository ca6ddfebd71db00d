// nearstone: an embedded, persistent similarity-search index. This header brings in the whole API.
#pragma once

#include "nearstone/attributes.h"
#include "nearstone/builder.h"
#include "nearstone/error.h"
#include "nearstone/index.h"
#include "nearstone/maintenance.h"
#include "nearstone/options.h"
#include "nearstone/results.h"
#include "nearstone/sets.h"
#include "nearstone/values.h"
#include "nearstone/write_batch.h"
