#pragma once

#include "model/api/entry_point.h"
#include "model/plugin/document.h"
